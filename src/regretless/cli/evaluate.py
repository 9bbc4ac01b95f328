"""`regretless evaluate`: what another policy would have got."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import typer

import regretless as rg
from regretless.cli import options as shared
from regretless.errors import InputError, TableError, suggest

if TYPE_CHECKING:
    from regretless.tables import Sheet

_USUAL = {
    "outcome": ("outcome", "loss", "reward", "click", "cost"),
    "probability": ("probability", "propensity", "propensity_score", "pscore"),
    "action": ("action", "arm", "item_id", "item"),
}


def _column(help_: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COLUMN", help=help_)


def evaluate(
    file: shared.File,
    outcome: Annotated[str | None, _column("What came of each decision.")] = None,
    probability: Annotated[
        str | None, _column("The chance of the action taken.", "--probability", "--propensity")
    ] = None,
    action: Annotated[str | None, _column("The action taken.")] = None,
    target: Annotated[str | None, _column("Target: its chance of the action taken.")] = None,
    always: Annotated[
        str | None, typer.Option(metavar="ACTION", help="Target: this action.")
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="Target: a table of actions and chances.")
    ] = None,
    by: Annotated[str | None, _column("Whose value picks the policy table's column.")] = None,
    actions: Annotated[
        int | None,
        typer.Option(min=1, help="Target: uniform over this many. [default: those seen]"),
    ] = None,
    confidence: Annotated[float, typer.Option(help="Of the interval.")] = 0.95,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    header: shared.Header = None,
    sheet: shared.SheetName = None,
    json: shared.Json = False,
) -> None:
    """Estimate from a log what another policy would have got: by default, choosing uniformly."""
    import numpy as np

    from regretless.cli.printing import column_notes, print_json, print_notes, print_table
    from regretless.tasks.evaluate import check_log

    if sum(choice is not None for choice in (target, always, policy, actions)) > 1:
        raise InputError("give only one of --target, --always, --policy and --actions")
    if by and not policy:
        raise InputError("--by goes with --policy")
    log = rg.read_table(file, separator=separator, decimal=decimal, header=header, sheet=sheet)
    used = [_named(log, "outcome", outcome), _named(log, "probability", probability)]
    outcomes, logged = log.numbers(used[:1])[:, 0], log.numbers(used[1:], gaps=True)[:, 0]
    if target:
        used.append(log.names[log.find(target)])
        chances, about = log.numbers(used[2:])[:, 0], f"the column {used[2]}"
    elif actions:
        chances, about = np.full(len(log), 1 / actions), f"uniform over {actions:,} actions"
    else:
        used.append(_named(log, "action", action))
        taken = _labels(log, used[2])
        if policy:
            used += [log.names[log.find(by)]] if by else []
            chances, about = _from_policy(log, taken, rg.read_table(policy), by), policy
        elif always is None:
            count = len(set(taken))
            chances = np.full(len(log), 1 / count)
            about = f"uniform over the {count:,} actions seen"
        elif always in taken:
            chances, about = np.array([one == always for one in taken], float), f"always {always}"
        else:
            raise InputError(f"the log has no action {always!r}; {suggest(always, set(taken))}")
    check_log(logged, chances, log.place)
    result = rg.evaluate(outcomes, logged, chances, confidence=confidence)
    notes = [*column_notes(log, used), f"The target policy is {about}."]
    if json:
        extra = {"reliable": result.reliable, "verdict": result.verdict, "columns": used}
        print_json(dataclasses.asdict(result) | extra | {"notes": notes})
        return
    print_notes(notes)
    rows = {
        "logged policy": result.logged,
        "target, importance-weighted (IPS)": result.ips,
        "target, self-normalised": result.snips,
        f"{100 * confidence:g}% interval, from": result.interval[0],
        "to": result.interval[1],
        "effective sample size": result.ess,
    }
    print_table(["", f"mean {used[0]}"], rows.items())
    print_notes([result.verdict])


def _named(log: "Sheet", role: str, given: str | None) -> str:
    """The column that was named, or else the only one with a usual name."""
    found = [given] if given else list(filter(log.has, _USUAL[role]))
    if len(found) != 1:
        raise TableError(f"{log.source}: say which column is the {role}, with --{role}")
    return log.names[log.find(found[0])]


def _labels(sheet: "Sheet", name: str) -> list[str]:
    """A column's text, without a spreadsheet's leading apostrophe or a whole number's `.0`."""
    labels = [text.removeprefix("'") for text in sheet.texts(name)]
    if "" in labels:
        raise TableError(f"{sheet.place(labels.index(''), name)}: the value is missing")
    return [text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text for text in labels]


def _from_policy(log: "Sheet", taken: list[str], policy: "Sheet", by: str | None) -> Any:
    """The policy's chance of each logged action. Its first column names the actions."""
    import numpy as np

    rows = {name: row for row, name in enumerate(_labels(policy, policy.names[0]))}
    names = policy.choose(ignore=policy.names[:1])
    table = policy.numbers(names)
    if len(rows) < len(table) or np.abs(table.sum(axis=0) - 1).max() > 0.01:
        raise TableError(
            f"{policy.source}: each action needs one row, and each column must sum to 1"
        )
    if by is None and len(names) > 1:
        raise TableError(
            f"{policy.source} has several columns: say with --by what picks among them"
        )
    keys = _labels(log, by) if by else [names[0]] * len(log)
    wanted = {key: key if policy.has(key) else f"{by}_{key}" for key in set(keys)}
    columns = {key: policy.numbers([name])[:, 0] for key, name in wanted.items()}
    for row in (row for row, one in enumerate(taken) if one not in rows):
        raise TableError(
            f"{log.place(row)}: {policy.source} has no row for the action {taken[row]!r}"
        )
    return np.array([columns[key][rows[one]] for one, key in zip(taken, keys, strict=True)])
