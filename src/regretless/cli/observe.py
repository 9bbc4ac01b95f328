"""`regretless observe`: results from elsewhere, for a stored learner."""

from typing import Annotated, Any

import regretless as rg
from regretless.cli import options as shared
from regretless.cli.stored import Name, Where, arm_named
from regretless.errors import InputError


def observe(
    store: Where,
    name: Name,
    file: shared.File,
    action: Annotated[str | None, shared.column("The arm that was chosen.")] = None,
    outcome: Annotated[str | None, shared.column("What came of it.")] = None,
    probability: Annotated[str | None, shared.column("Its chance, if that is known.")] = None,
    features: shared.Features = None,
    unanswered: shared.Unanswered = None,
    failed: shared.Failed = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    header: shared.Header = None,
    sheet: shared.SheetName = None,
    missing: shared.Missing = None,
    json: shared.Json = False,
) -> None:
    """Learn from a table of past arms or knobs, and their outcomes: every row, or none."""
    from regretless.cli.printing import column_notes, print_json, print_notes

    table = shared.read(file, separator, decimal, header, sheet, missing)
    with rg.Store(store) as opened:
        learner = opened.open(name)
        columns: dict[str, Any] = {"action": action, "outcome": outcome, "probability": probability}
        gaps: dict[str, Any] = {"unanswered": unanswered, "failed": failed}
        current = learner.current()
        if knobs := current.action_space.knobs:
            if action or probability or features:
                raise InputError("--action, --probability and --features go with arms, not knobs")
            past = rg.read_trials(table, knobs, outcome=outcome, **gaps)
        else:
            gaps["features"] = shared.listed(features, table)
            past = rg.read_results(table, arm_named(current).values(), **columns | gaps)
        learner.observe_many(
            past.actions, past.outcomes, past.contexts, probabilities=past.probabilities
        )
        notes = [*column_notes(table, past.columns), *past.notes]
        if json:
            print_json({"observed": len(past.actions), "rounds": learner.rounds, "notes": notes})
        else:
            print_notes([*notes, f"{name} has learned from {len(past.actions):,} results."])
