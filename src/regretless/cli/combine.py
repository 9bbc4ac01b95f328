"""`regretless combine`: one forecast from many."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import regretless as rg
from regretless.cli import options as shared
from regretless.errors import InputError, TableError

if TYPE_CHECKING:
    from regretless.tables import Sheet


def combine(
    file: shared.File,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="What came true.")] = None,
    target_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="A file that holds the target.")
    ] = None,
    method: Annotated[str, typer.Option(help="auto, mlpol, boa or mean.")] = "auto",
    loss: Annotated[
        str, typer.Option(help="square, absolute, percentage, pinball or log.")
    ] = "square",
    quantile: Annotated[float | None, typer.Option(help="Of the pinball loss.")] = None,
    delay: Annotated[int, typer.Option(help="Targets arrive this many rows late.")] = 0,
    block: Annotated[int, typer.Option(help="Targets arrive this many rows at a time.")] = 1,
    prior: Annotated[
        str | None, typer.Option(metavar="A=2,B=1", help="Weights to start from.")
    ] = None,
    convex: Annotated[bool, typer.Option("--convex", help="Forbid negative weights.")] = False,
    columns: shared.Columns = None,
    ignore: shared.Ignore = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    header: shared.Header = None,
    sheet: shared.SheetName = None,
    output: shared.Output = None,
    report: shared.Report = None,
    json: shared.Json = False,
) -> None:
    """Combine a table of forecasts: a row a period, a column an expert."""
    import numpy as np

    from regretless.cli import printing

    if target is None and target_file is None:
        raise InputError("say what came true, with --target COLUMN or --target-file FILE")
    shared.check_targets(output, report, sources=[file, target_file])
    table = rg.read_table(file, separator=separator, decimal=decimal, header=header, sheet=sheet)
    source = rg.read_table(target_file, decimal=decimal) if target_file else table
    candidates = source.choose([target] if target else [])
    if len(candidates) > 1:
        raise TableError(f"{source.source} has several columns of numbers: pick one with --target")
    targets, left_out = source.numbers(candidates, gaps=True)[:, 0], shared.listed(ignore, table)
    if source is not table:
        targets = _matched(table, source, targets)
    names = table.choose(shared.listed(columns, table), left_out + candidates * (source is table))
    options: dict[str, Any] = {"block": block, "quantile": quantile, "convex": convex}
    if prior:
        given = {table.names[table.find(k)]: v for k, v in shared.pairs("--prior", prior).items()}
        options["prior"] = rg.Combiner(names, prior=given).issued
    forecasts = table.numbers(names, gaps=True)
    result = rg.combine(forecasts, targets, method.lower(), loss.lower(), delay, **options)
    result.names = list(names)

    notes = [*printing.column_notes(table, names, *candidates), f"The target is {candidates[0]}."]
    if result.best_expert is not None:
        notes.append(f"The best expert in hindsight is {result.best_expert}.")
    known = np.flatnonzero(~np.isnan(targets))
    coming = range(known[-1] + 1 if len(known) else 0, len(targets))
    labels = (table.labels if output or coming else None) or range(1, len(targets) + 1)
    upcoming = [(str(labels[row]), float(result.predictions[row])) for row in coming]
    latest = dict(zip(names, result.weights[-1].tolist(), strict=True))
    if output:
        headings = [
            table.label_name or "row",
            candidates[0],
            "forecast",
            *(f"weight {n}" for n in names),
        ]
        printing.save(output, headings, labels, targets, result.predictions, result.weights)
    if report:
        result.report(report, notes)
    if json:
        figures: dict[str, Any] = {
            "rounds": result.rounds,
            "scored": result.scored,
            "rmse": result.rmse,
            "loss": result.loss,
        }
        figures |= {
            "mean_loss": result.mean_loss,
            "scores": result.scores,
            "best_expert": result.best_expert,
        }
        printing.print_json(
            figures | {"columns": names, "weights": latest, "upcoming": upcoming, "notes": notes}
        )
        return
    printing.print_notes(notes)
    score = "RMSE" if result.loss == "square" else f"mean {result.loss} loss"
    printing.print_table(["", score], result.scores.items())
    printing.print_largest(["expert", "latest weight"], latest)
    if upcoming:
        printing.print_table(["to come", "forecast"], upcoming[:48])


def _matched(table: "Sheet", source: "Sheet", targets: Any) -> Any:
    """Targets from their own file, by label if both files have labels, and else by position."""
    import numpy as np

    mine, theirs = table.labels, source.labels
    if mine and theirs and mine != theirs:
        by_label = dict(zip(theirs, targets, strict=True))
        if len(by_label) < len(theirs) or not set(mine) & set(theirs):
            raise TableError(f"the labels in {source.source} do not match those in {table.source}")
        return np.array([by_label.get(label, np.nan) for label in mine])
    if table.reversed != source.reversed:
        raise TableError("one file runs from newest to oldest, and the other has no dates to match")
    if len(targets) > len(table) or (len(targets) < len(table) and source.has_holes):
        raise TableError(
            f"{source.source} has {len(targets):,} targets for {len(table):,} rows of forecasts; "
            "write NA for a target that is missing"
        )
    return np.append(targets, np.full(len(table) - len(targets), np.nan))
