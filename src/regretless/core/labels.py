"""The usual names of the columns that say which row is which, and how to know them as numbers."""

import re

import numpy as np

from regretless._values import Floats
from regretless.core.times import DAY, from_numbers, is_whole

# Names as `name_key` spells them. Of two that are both there, the first is taken.
SERIES = "uniqueid", "series", "seriesid", "itemid", "ticker", "symbol", "asset", "permno", "id"
SURE_SERIES = "uniqueid", "ticker", "symbol"  # even if each has one row
DATES = "ds", "targetenddate", "targetdate", "validtime", "timestamp", "datetime", "date", "datum"
CUTOFFS = (
    *("cutoff", "cutoffdate", "origin", "forecastorigin", "forecastdate", "issuedate", "issued"),
    *("issuetime", "asof", "asofdate", "referencedate", "vintage"),
)
HORIZONS = "horizon", "lead", "leadtime", "stepsahead", "h"
YEARS = "year", "jahr", "année", "annee", "año"
MONTHS, DAYS = ("month", "monat", "quarter"), ("day", "tag")
COUNTS = "t", "time", "period", "step", "round", "yearmonth", "yyyymm"
CYCLES = {"quarter": 4, "month": 12, "monat": 12, "week": 53, "day": 31, "tag": 31}  # by their tops
CYCLES |= {"hour": 24, "heure": 24, "stunde": 24, "minute": 60}
TIMES = {*DATES, *CUTOFFS, *YEARS, *COUNTS, *CYCLES}
_OTHERS = "#", "no", "no.", "nr", "index", "level0", "row", "fold", "window", "weekday", "dayofweek"
_COUNTED = {*SERIES, *TIMES, *HORIZONS, *_OTHERS, ""}
_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z](Id|ID)$|^(?i:id)[\W_]")


def name_key(name: object) -> str:
    """A column's name without its case and spacing. pandas' word for no name is none."""
    return re.sub(r"^unnamed:\d+$", "", re.sub(r"[\s_-]+", "", str(name)).casefold())


def is_nameless(name: object) -> bool:
    """Whether it is a first column that was given no name."""
    return name_key(name) in ("", "0", "column1")


def may_be_label(name: object) -> bool:
    """Whether a column of numbers with this name is worth a look."""
    key = name_key(name)
    return key in _COUNTED or "id" in key or is_nameless(name)


def is_label(name: object, numbers: Floats) -> bool:
    """Whether a column of numbers is an id, a count of the rows or a time, and so not data.

    The name alone does not settle it: `week` may be last week's value, and `no` an arm.
    """
    key, numbers = name_key(name), numbers[np.isfinite(numbers)]
    if key in (*DATES, "cutoff"):
        return True
    distinct, counts = np.unique(numbers, return_counts=True)
    steps = np.diff(distinct)
    if not is_whole(distinct):
        return key in ("t", "time") and len(steps) > 2 and bool(steps.max() < 1.05 * steps.min())
    if _ID.search(str(name)) or key in SERIES:
        return True
    if key in ("0", "column1"):
        return len(steps) > 2 and counts.max() == 1 and are_dates(distinct)
    if key not in _COUNTED and not key.endswith("id"):
        return False
    if len(steps) and (np.diff(numbers) >= 0).all():
        return True
    if key not in _COUNTED or distinct.tolist() in ([0], [0, 1]):
        return False
    if key in YEARS:
        return bool(distinct[0] >= 1000 and distinct[-1] <= 2999)
    small = key in (*CYCLES, *HORIZONS, "fold", "weekday", "dayofweek")
    if small and distinct[0] >= 0 and distinct[-1] <= CYCLES.get(key, 60):
        return True
    if not len(steps) or (key == "" and counts.max() == 1):
        return key == "" or key in HORIZONS or key in CUTOFFS
    even = np.mean(steps == steps.min()) > 0.6 and counts.max() <= 1.5 * np.median(counts)
    return bool(even) or are_dates(distinct)


def are_dates(distinct: Floats) -> bool:
    """Whether they spell dates, which mostly follow one another by a step of the calendar."""
    times = from_numbers(distinct)
    days = np.diff(times.values) / DAY
    if not times.dated:
        return False
    if distinct[0] >= 3e8:  # Unix time, which nothing else is as large and as close together as
        return bool(distinct[-1] < 1.5 * distinct[0] and np.ptp(days) <= 3 * days.min())
    return bool(np.isin(days, (1, 3, 7, 28, 29, 30, 31, 90, 91, 92, 365, 366)).mean() > 0.75)
