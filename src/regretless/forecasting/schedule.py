"""When each row of a table is forecast, and when its target becomes known."""

from typing import NamedTuple

import numpy as np

from regretless._jit import Array
from regretless.core.columns import Indices
from regretless.core.keys import Keys, places_within, ranks


class Schedule(NamedTuple):
    """The order of events. A turn is a row's place among the forecasts.

    Attributes
    ----------
    rows
        The row of each turn.
    arrivals
        The turns, in the order in which their targets arrive.
    due
        For each turn, how many targets have arrived before it.
    horizons
        For each row, its place from 0 among those that are forecast together.
    """

    rows: Indices
    arrivals: Indices
    due: Indices
    horizons: Indices


def schedule(keys: Keys, forecasts: Array, delay: int, block: int) -> Schedule:
    """Plan a table whose rows are in order of time. No row sees a target of its own time.

    `delay` and `block` count rows, or in a table with series or cutoffs, periods.
    """
    count = len(forecasts)
    turns = np.arange(count)
    series = np.zeros(count, np.intp) if keys.series is None else keys.series.codes

    def late(known: Indices) -> Indices:
        return np.asarray(np.maximum(known - delay, 0) // block * block)

    if keys.time is None and keys.series is None:
        return Schedule(turns, turns, late(turns), turns % block)
    times, periods = ranks(places_within(series) if keys.time is None else keys.time.values)
    if keys.cutoff is not None:
        known = late(np.minimum(np.searchsorted(times, keys.cutoff, "right"), periods))
    elif keys.series is None:
        known = periods[late(np.searchsorted(periods, periods))]
    else:
        known = np.minimum(late(periods), _own_periods(series, periods, delay))

    cells = periods * (series.max() + 1) + series
    arrivals = np.argsort(cells, kind="stable")
    if not np.diff(cells[arrivals]).all():  # even so, the order of the file must not matter
        arrivals = np.lexsort((np.nansum(forecasts, axis=1), known, cells))
    rows = arrivals[np.argsort(known[arrivals], kind="stable")]
    turn_of = np.empty_like(turns)
    turn_of[rows] = turns
    horizons = np.empty_like(turns)
    if keys.cutoff is not None:
        windows = ranks(keys.cutoff)[1] * (series.max() + 1) + series
        horizons[arrivals] = places_within(windows[arrivals])
    else:
        horizons[arrivals] = (turns if keys.series is None else periods[arrivals]) % block
    due = np.searchsorted(periods[arrivals], known[rows])
    return Schedule(rows, turn_of[arrivals], due, horizons)


def _own_periods(series: Indices, periods: Indices, delay: int) -> Indices:
    """For each row, the period of the row of its series that is `delay` before it."""
    if not delay:
        return periods
    order, own = np.argsort(series, kind="stable"), np.empty_like(periods)
    steps = np.minimum(places_within(series)[order], delay)
    own[order] = periods[order[np.arange(len(order)) - steps]]
    return own
