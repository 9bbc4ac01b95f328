"""Combines a whole table of forecasts."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from regretless import _checks
from regretless._jit import Array
from regretless.core.frames import as_table, column_for
from regretless.core.labels import name_key
from regretless.core.table import Table
from regretless.errors import TableError
from regretless.forecasting.combination import Combination
from regretless.forecasting.combiner import Combiner
from regretless.forecasting.schedule import schedule
from regretless.forecasting.walk import Walk

_INTERVAL = re.compile(r".+-(lo|hi)-[\d.]+")  # as forecasting libraries name an interval's ends
_EXPERTS = "model", "method", "expert", "forecaster"
_FAR = 10  # times the best expert's error


def combine(
    forecasts: Any,
    target: Any,
    method: str = "auto",
    loss: str = "square",
    delay: int = 0,
    *,
    block: int = 1,
    series: Any = None,
    time: Any = None,
    cutoff: Hashable = None,
    columns: Sequence[Hashable] = (),
    ignore: Sequence[Hashable] = (),
    all_weights: bool = True,
    **options: Any,
) -> Combination:
    """Combine a table of forecasts in order of time, using only what was known at the time.

    Parameters
    ----------
    forecasts
        An array, frame or `Table` with a column for each expert. NaN marks a missing forecast.
    target
        What came true: a column's name, a sequence, or a table with the same keys. A row where it
        is NaN is forecast and teaches nothing, so the last rows can be those still to come.
    delay, block
        Targets arrive `delay` rows late, and `block` rows at a time. In a table with series or
        cutoffs, these count periods.
    series, time, cutoff
        The columns that say which series a row is of, for what time it is, and the last time whose
        target was known. Each is looked for if not given. `series` and `time` may be lists.
    columns, ignore
        The experts' columns, or those to leave out. By default, all but the labels are experts.
    all_weights
        If False, only the last row's weights are kept, which saves a table's worth of memory.
    method, loss, options
        As for `Combiner`, which has the options `level`, `quantile`, `prior`, `convex` and
        `gradient`.

    Examples
    --------
    >>> combine([[1000, 1100], [1000, 1100]], [1050, None]).predictions
    array([1050., 1050.])
    """
    delay, block = _checks.count("delay", delay, 0), _checks.count("block", block)
    table = as_table("forecasts", forecasts).keyed(series, time, cutoff)
    columns, ignore = table.listed(columns), table.listed(ignore)
    truth = table.names[table.find(target)] if isinstance(target, str) else None
    names = _expert_columns(table, columns, [*ignore, *([] if truth is None else [truth])])
    values = table.numbers(names, gaps=True, own=True)
    if truth is None:
        targets = column_for(table, "target", target)
    else:
        targets = table.numbers([truth], gaps=True)[:, 0].copy()

    combiner = Combiner(names if table.named else len(names), method=method, loss=loss, **options)
    combiner.loss.check(values, False, lambda row, column: table.place(row, names[column]))
    combiner.loss.check(
        targets[:, None],
        True,
        lambda row, _: table.place(row, truth) + ", the target" * (truth is None),
    )
    if not len(columns):
        _refuse_strays(table, names, values, targets)

    plan, slots = schedule(table.keys, values, delay, block), np.zeros(len(values), np.intp)
    named = table.keys.series
    combiner.expect(named.values if named else (), int(plan.horizons.max()) + 1)
    walk = Walk(combiner, values, targets, named.codes + 1 if named else slots, plan, all_weights)
    walk.play_all(len(values))
    settings = {"method": method, "loss": loss, "delay": delay, "block": block, **options}
    return Combination(table, names, truth, walk, settings)


def _expert_columns(
    table: Table, only: Sequence[Hashable], ignore: Sequence[Hashable]
) -> list[Any]:
    """The names of the columns that hold forecasts."""
    for column in table.keys.columns.get("series", ()):
        if name_key(name := table.names[column]) in _EXPERTS and not len(only):
            raise TableError(
                f"{table.source}: the column {name!r} names the experts, and each needs a column "
                "of its own: pivot the table"
            )
    ends = [name for name in table.names if _INTERVAL.fullmatch(str(name)) and name not in only]
    return table.choose(only, [*ignore, *ends], empty=True)


def _refuse_strays(table: Table, names: list[Any], values: Array, targets: Array) -> None:
    """Refuse a column of whole numbers, such as an id, that is nowhere near the target."""
    known = np.flatnonzero(~np.isnan(targets))
    rows = known[:: 1 + len(known) // 200]
    sample = values[rows]
    sample = sample[:, (enough := np.flatnonzero(np.isfinite(sample).sum(axis=0) >= 4))]
    whole = np.flatnonzero(~(np.abs(sample - sample.round()) > 0).any(axis=0))
    if not len(whole):
        return
    errors = np.nanmedian(np.abs(sample - targets[rows, None]), axis=0)
    low, high, level = targets[known].min(), targets[known].max(), np.median(np.abs(targets[rows]))
    for column in whole:
        own = sample[np.isfinite(sample[:, column]), column]
        outside = low < high and ((own < low) | (own > high)).mean() > 0.75
        if outside and errors[column] > max(_FAR * errors.min(), level / 2):
            raise TableError(
                f"{table.source}: column {names[enough[column]]!r} cannot be a forecast of this "
                f"target: it is near {np.median(own):g}, and the target lies from {low:g} to "
                f"{high:g}. Leave it out with ignore, or list the experts as columns"
            )
