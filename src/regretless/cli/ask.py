"""`regretless ask`: a decision from a stored learner."""

from json import dumps
from typing import Annotated, Any

import typer

import regretless as rg
from regretless.cli import options as shared
from regretless.cli.stored import Name, Where, arm_named, numbers


def ask(
    store: Where,
    name: Name,
    available: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Choose among these.")
    ] = None,
    forecasts: Annotated[
        str | None, typer.Option(metavar="A=1,B=2", help="For a Combiner.")
    ] = None,
    series: Annotated[str | None, typer.Option(help="Which series those are of.")] = None,
    horizon: Annotated[int | None, typer.Option(help="How many periods ahead they are.")] = None,
    json: shared.Json = False,
) -> None:
    """Make a decision. Prints the ticket's id, then the action, separated by tabs."""
    from regretless._text import finite, shown
    from regretless.cli.printing import print_json

    with rg.Store(store) as opened:
        learner, given = opened.open(name), dict[str, Any]()
        if available:
            known = arm_named(learner.current())
            given["available"] = [known.get(arm, arm) for arm in shared.listed(available)]
        if forecasts:
            given["forecasts"] = numbers("--forecasts", forecasts)
        given |= {k: v for k, v in {"series": series, "horizon": horizon}.items() if v is not None}
        ticket = learner.ask(**given)
    action, intervals = finite(ticket.action, str), getattr(ticket, "intervals", {})
    if json:
        decision = {"id": ticket.id, "action": action, "probability": ticket.probability}
        print_json(decision | ({"intervals": intervals} if intervals else {}))
        return
    if isinstance(action, dict):
        action = [f"{k}={v if isinstance(v, str) else dumps(v)}" for k, v in action.items()]
    cells = list(action) if isinstance(action, list | tuple) else [action]
    cells += [end for ends in intervals.values() for end in ends]
    print(ticket.id, *(shown(str(cell)) for cell in cells), sep="\t")
