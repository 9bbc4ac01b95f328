"""Finds which columns of a table are its keys: as the user says, by name, or by their values."""

import functools
from collections.abc import Hashable, Iterable
from typing import Any
from unicodedata import normalize

import numpy as np

from regretless._values import Floats
from regretless.core import labels
from regretless.core.columns import Coded, Columns
from regretless.core.keys import Keys, joined, ranks
from regretless.core.labels import name_key
from regretless.core.times import Times, from_datetimes, from_numbers, from_texts, is_whole
from regretless.errors import TableError

_MANY = 0.05  # when this share of rows repeat a time, a column that tells them apart is a series
_FEW = 0.01  # and it must leave no more than this share, as a change of the clocks does
_LEADING = 6  # only the first columns are tried by their values
_NO_TIMES = Times(np.empty(0))


def find_keys(table: Columns, series: Any, time: Any, cutoff: Hashable) -> Keys:
    """The keys in the order given. Any that is None is looked for."""
    if not table.named and series is None and time is None and cutoff is None:
        return Keys({"series": [], "time": [], "cutoff": []})
    search = _Search(table)
    for role, names in {"series": series, "time": time, "cutoff": cutoff}.items():
        if hasattr(names, "dtype") and len(names) == len(table):
            raise TableError(f"{role} must be the name of a column of the table")
        for name in table.listed(names):
            search.assign(role, table.find(name))
    if series is None:
        search.series_by_name()
    if cutoff is None:
        search.cutoff_by_name_or_values()
    search.code_series()
    if (times := search.with_cutoff(search.main_time())) is not None:
        times = search.refined(times)
        if series is None:
            search.series_by_values(times)
        search.respell_series(times)
        if time is not None or search.cutoff is not None or search.is_an_order(times):
            return Keys(search.roles, search.settled(times), search.series, search.cutoff)
    return Keys(search.roles | {"time": []}, None, search.series)


def _times_in(table: Columns, column: int, wanted: bool) -> Times:
    """A column as times, or `_NO_TIMES`. Numbers need a time's name, unless they are `wanted`."""
    key, numbers = name_key(table.names[column]), table.column(column)
    if table.numeric[column] and np.isinf(numbers).mean() <= 0.5:
        times = from_numbers(numbers)
        if wanted or key in labels.TIMES:
            return times._replace(cyclic=not times.dated and key in labels.CYCLES)
        return (
            times if labels.is_nameless(key) and labels.are_dates(np.unique(numbers)) else _NO_TIMES
        )
    coded = table.coded(column)
    is_moment = isinstance(coded.values, np.ndarray) and coded.values.dtype.kind == "M"
    found = from_datetimes(coded.values) if is_moment else from_texts(coded.spelt())
    return _NO_TIMES if found is None else found.take(coded.codes)


class _Search:
    def __init__(self, table: Columns) -> None:
        self.table, self.names = table, list(map(name_key, table.names))
        self.free = list(table.labels)  # the labels that have no role yet
        self.roles: dict[str, list[int]] = {"series": [], "time": [], "cutoff": []}
        self.series: Coded | None = None
        self.cutoff: Floats | None = None
        self.times = functools.cache(lambda i: _times_in(table, i, i not in self.free))

    def assign(self, role: str, column: int) -> int:
        if any(column in columns for columns in self.roles.values()):
            name = self.table.names[column]
            raise TableError(f"{name!r} can be only one of the series, the time and the cutoff")
        self.roles[role].append(column)
        self.free = [other for other in self.free if other != column]
        return column

    def named(self, names: Iterable[str]) -> list[int]:
        """The free labels with these names, in the order of the names."""
        return [i for name in names for i in self.free if self.names[i] == name]

    def dates(self) -> list[int]:
        """The free labels that are whole dates, with those of the usual names first."""
        columns = dict.fromkeys([*self.named(labels.DATES), *self.free])
        return [i for i in columns if self.names[i] not in labels.YEARS and self.times(i).dated]

    def cycles(self) -> list[int]:
        """The free labels that are counts, or parts of a year or a day."""
        columns = [*self.named(labels.CYCLES), *(i for i in self.free if self.times(i).cyclic)]
        columns = [*self.named(labels.COUNTS), *columns]
        return [i for i in dict.fromkeys(columns) if self.times(i) is not _NO_TIMES]

    def fault(self, row: Any, column: int, what: str) -> TableError:
        """The error about a cell, whose text takes the place of {}."""
        coded = self.table.coded(column)
        text = coded.spelt()[coded.codes[row]]
        what = "the value is missing" if text in ("", "NaT") else what.format(repr(text))
        return TableError(f"{self.table.where(int(row), column)}: {what}")

    # The series.

    def series_by_name(self) -> None:
        for column in self.named(labels.SERIES):
            repeats = len(self.table.coded(column).values) < len(self.table)
            if repeats or (self.names[column] in labels.SURE_SERIES and self.dates()):
                self.assign("series", column)
                return

    def code_series(self) -> None:
        columns = [self.table.coded(column) for column in self.roles["series"]]
        for place, own in zip(self.roles["series"], columns, strict=True):
            if "" in (texts := own.spelt()):
                raise self.fault((own.codes == texts.index("")).argmax(), place, "")
        if not columns:
            return
        values, codes = columns[0]
        if len(columns) > 1:
            codes = joined(*(column.codes for column in columns))
            firsts = np.unique(codes, return_index=True)[1]
            values = [tuple(one.values[one.codes[row]] for one in columns) for row in firsts]
        spelt = [(len(text), text) for text in map(str, values)]
        order = sorted(range(len(values)), key=spelt.__getitem__)
        self.series = Coded([values[i] for i in order], np.argsort(order)[codes])

    def repeats(self, times: Times, *more: Any) -> int:
        """How many rows have the same keys as an earlier one."""
        series = self.series and self.series.codes
        return int(len(self.table) - 1 - joined(times.values, series, self.cutoff, *more).max())

    def series_by_values(self, times: Times) -> None:
        """Where many rows still share their keys, what tells them apart is part of the series."""
        table, dates = self.table, self.dates()
        words = [i for i in self.free if i not in dates]
        numbers = [
            i
            for i in range(len(table.names))[:_LEADING]
            if table.numeric[i] and i not in table.labels
        ]
        numbers = [i for i in numbers if is_whole(table.cells.values[:1000, i])]
        if not (words or numbers) or (left := self.repeats(times)) <= _MANY * len(table):
            return
        series, added = self.series and self.series.codes, list[int]()
        together = np.bincount(joined(times.values, series, self.cutoff)).max()
        for column in [*words, *numbers]:
            most = len(table) - 1 if column in words else min(1.5 * together, len(table) / 3)
            if len(table.coded(column).values) > most:
                continue
            codes = (table.coded(i).codes for i in [*added, column])
            if (now := self.repeats(times, *codes)) < left:
                left, added = now, [*added, column]
            if left <= _FEW * len(table):
                for own in added:
                    self.assign("series", own)
                self.code_series()
                return

    def respell_series(self, times: Times) -> None:
        """Names that differ only in case or the like are one series, if they never share a time."""
        if self.series is None:
            return
        values, codes = self.series
        plain = Coded.of([normalize("NFKC", str(one)).casefold().rstrip(".") for one in values])
        merged = plain.codes[codes]
        if len(plain.values) < len(values):
            own = joined(times.values, merged, self.cutoff)
            if len(self.table) - 1 - own.max() == self.repeats(times):
                rarest_first = np.argsort(np.bincount(codes), kind="stable")
                usual = dict(zip(plain.codes[rarest_first], rarest_first, strict=True))
                kept, places = ranks(np.array([usual[code] for code in plain.codes]))
                self.series = Coded([values[i] for i in kept], places[codes])

    # The time.

    def main_time(self) -> Times | None:
        """A date, or a year with its month and day, or else a count."""
        if not self.roles["time"]:
            dates = self.dates()
            varying = [i for i in dates if np.ptp(np.nan_to_num(self.times(i).values))]
            named = self.named((*labels.YEARS, *labels.DATES))
            choices = [*varying, *(i for i in named if i not in dates), *self.cycles(), *dates]
            if not (choices := [i for i in choices if self.times(i) is not _NO_TIMES]):
                return None
            self.assign("time", choices[0])
        column, *finer = self.roles["time"]
        times = self.times(column)
        unread = np.isnan(times.values)
        alone = not (finer or self.roles["cutoff"] or self.series)
        if alone and unread.any() and (np.diff(times.values[~unread]) >= 0).all():
            return None  # those that can be read show that the rows are in order
        times = self.whole(column)
        if self.names[column] in labels.YEARS and times.dated and not finer:
            return self.with_months(times)
        return functools.reduce(Times.refined, map(self.whole, finer), times)

    def whole(self, column: int) -> Times:
        """A column's times, all of which must be readable."""
        times = self.times(column)
        if times is _NO_TIMES or (unread := np.isnan(times.values)).any():
            raise self.fault(
                0 if times is _NO_TIMES else unread.argmax(), column, "{} is not a time"
            )
        return times

    def with_months(self, years: Times) -> Times:
        """Add the columns for the month or quarter, and the day, where there are such."""
        for column in self.named(labels.MONTHS)[:1]:
            months = self.times(column).values
            if len(months) and ((months >= 1) & (months <= 12)).all():
                step = 3 if self.names[column] == "quarter" and self.table.numeric[column] else 1
                self.assign("time", column)
                firsts = years.values.astype("M8[s]").astype("M8[M]")
                moments = (firsts + (step * (months - 1)).astype(int)).astype("M8[D]")
                for day in (i for i in self.named(labels.DAYS)[:1] if self.times(i).cyclic):
                    moments += self.whole(self.assign("time", day)).values.astype(int) - 1
                return from_datetimes(moments)
        return years

    def refined(self, times: Times) -> Times:
        """Where times repeat, add the columns for a clock, an hour or a count."""
        for column in sorted(self.cycles(), key=lambda i: self.names[i] in labels.COUNTS):
            own = self.times(column)
            if np.isfinite(own.values).all() and self.repeats(times, own.values) < self.repeats(
                times
            ):
                self.assign("time", column)
                times = times.refined(own)
        return times

    def is_an_order(self, times: Times) -> bool:
        """Whether times that were found, and not named by the user, can order the rows."""
        values, (column, *finer) = times.values, self.roles["time"]
        falls = np.flatnonzero(np.diff(values) < 0)
        if values.min() == values.max():
            return self.series is not None
        coarse = not times.dated or (self.names[column] in labels.YEARS and not finer)
        if coarse and self.repeats(times):
            return times.dated and len(falls) > 0
        if times.cyclic and self.series is None and len(falls) == 1 and values[-1] < values[0]:
            top = labels.CYCLES.get(self.names[column], 0) * self.table.numeric[column]
            return bool(values[falls[0]] < 0.9 * top)  # else the cycle has begun again
        return True

    def settled(self, times: Times) -> Times:
        """Refuse dates whose order depends on whether the day or the month comes first."""
        if times.other is None or np.array_equal(ranks(times.values)[1], ranks(times.other)[1]):
            return times
        steps = list(map(np.diff, times.readings()))
        ordered = [bool((one >= 0).all() or (one <= 0).all()) for one in steps]
        if ordered[0] != ordered[1]:
            return Times(times.readings()[ordered.index(True)], dated=True)
        what = "{} could have the day or the month first; write dates as 2024-01-31"
        raise self.fault((times.values != times.other).argmax(), self.roles["time"][0], what)

    # The cutoff.

    def cutoff_by_name_or_values(self) -> None:
        """By its values, it is a date that always precedes another, and comes with several."""
        for column in self.named(labels.CUTOFFS):
            if self.times(column) is not _NO_TIMES or self.names[column] == "cutoff":
                self.assign("cutoff", column)
                return
        dates = self.dates()[:_LEADING]
        lates = (
            self.roles["time"][:1] or [i for i in dates if self.names[i] in labels.DATES] or dates
        )
        for early, late in ((early, late) for early in dates for late in lates):
            made, due = self.times(early).values, self.times(late).values
            if (
                len(due)
                and (made < due).all()
                and 1 < len(np.unique(made)) <= joined(made, due).max()
            ):
                self.assign("cutoff", early)
                return

    def with_cutoff(self, times: Times | None) -> Times | None:
        """Set `cutoff`, from its column or from one of horizons. That may give the time, too."""
        horizons = [i for i in self.named(labels.HORIZONS) if self.table.numeric[i]][:1]
        if self.roles["cutoff"] and times is not None:
            return self.beside_cutoff(times)
        ahead = None
        if horizons and (self.roles["cutoff"] or times is not None):
            ahead = np.nan_to_num(self.table.column(horizons[0]), nan=1, posinf=1).astype(int)
            ahead += max(1 - ahead.min(), 0)
        if self.roles["cutoff"]:
            made = self.whole(self.roles["cutoff"][0])
            if ahead is None:
                self.roles["time"], self.roles["cutoff"] = self.roles["cutoff"], []
                return made
            self.assign("time", horizons[0])
            self.cutoff = ranks(made.values)[1].astype(float)
            return Times(self.cutoff + ahead)
        if times is not None and ahead is not None:
            self.assign("cutoff", horizons[0])
            distinct, periods = ranks(times.values)
            back = periods - ahead
            self.cutoff = np.where(back < 0, distinct[0] + back, distinct[np.maximum(back, 0)])
        return times

    def beside_cutoff(self, times: Times) -> Times:
        """Read the two alike, so that no cutoff is later than its time."""
        pair = [self.roles["cutoff"][0], self.roles["time"][0]]
        made = self.whole(pair[0])
        if not (made.dated and times.dated):
            if not self.table.numeric[pair].all():
                raise TableError("the time and the cutoff must both be dates, or both be numbers")
            made, times = (Times(self.table.column(i)) for i in pair)
        readings = [(early, late) for early in made.readings() for late in times.readings()]
        if len(readings) == 4:
            readings = readings[::3]  # both day first, or both month first
        if not (possible := [(early, late) for early, late in readings if (early <= late).all()]):
            what = "the cutoff {} is later than the time that is forecast"
            raise self.fault((made.values > times.values).argmax(), pair[0], what)
        self.cutoff, values = min(possible, key=lambda one: (one[1] - one[0]).max())
        return Times(values, times.dated)
