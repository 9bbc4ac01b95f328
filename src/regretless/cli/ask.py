"""`regretless ask`: a decision from a stored learner."""

from typing import Annotated, Any

import typer

import regretless as rg
from regretless.cli import options as shared
from regretless.cli.stored import Name, Where, numbers
from regretless.errors import InputError


def ask(
    store: Where,
    name: Name,
    available: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Choose among these.")
    ] = None,
    forecasts: Annotated[
        str | None, typer.Option(metavar="A=1,B=2", help="For a Combiner.")
    ] = None,
    json: shared.Json = False,
) -> None:
    """Make a decision. Prints the ticket's id, then the action, separated by tabs."""
    import inspect

    from regretless._text import shown
    from regretless.cli.printing import plain, print_json

    with rg.Store(store) as opened:
        learner, given = opened.open(name), dict[str, Any]()
        current = learner.current()
        if available:
            known = {str(arm): arm for arm in current.domain.names or range(current.domain.dim)}
            given["available"] = [known.get(arm, arm) for arm in shared.listed(available)]
        if forecasts:
            given["forecasts"] = numbers("--forecasts", forecasts)
        for option in set(given).difference(inspect.signature(current.ask).parameters):
            raise InputError(f"a {type(current).__name__} takes no --{option}")
        ticket = learner.ask(**given)
    action = plain(ticket.action)
    if json:
        print_json({"id": ticket.id, "action": action, "probability": ticket.probability})
        return
    if isinstance(action, dict):
        action = [f"{name}={value}" for name, value in action.items()]
    cells = action if isinstance(action, list) else [action]
    print(ticket.id, *(shown(str(cell)) for cell in cells), sep="\t")
