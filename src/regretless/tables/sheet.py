"""A table that has been read: which columns hold numbers, and what is wrong with the rest."""

import datetime
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.errors import TableError, suggest
from regretless.tables.cells import SPOILT_NUMBER, WORD

Array = NDArray[np.float64]

_COUNTERS = re.compile(
    r"(|unnamed:?0|#|no\.?|nr|id|index|row|round|t|step|period|time|timestamp|date|datum|day|week"
    r"|month|year|jahr|.+id)"
)
_SUMMARIES = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
_DATES = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _newest_first(labels: list[str]) -> bool:
    """Whether the labels are dates that fall, under every spelling that fits them all."""
    verdicts = []
    for spelling in (*_DATES, "%b-%d-%Y", "%B-%d-%Y", "%d-%B-%Y", "%Y%m%d", "%Y-%m", "%b-%Y"):
        try:
            days = [re.sub(r"[T ]\d+:.*", "", label) for label in labels]
            dates = [datetime.datetime.strptime(re.sub(r"[/., ]+", "-", d), spelling) for d in days]
        except ValueError:
            continue
        verdicts.append(dates[0] > dates[-1] and all(a >= b for a, b in pairwise(dates)))
    return bool(verdicts) and all(verdicts)


class Sheet:
    """A table's columns by name. Blank rows are dropped, and rows run from oldest to newest.

    Attributes
    ----------
    names : list of str
        Every column's name.
    notes : list of str
        What was left out or put in order, for the user to see.
    """

    def __init__(
        self,
        source: str,
        names: list[str],
        values: Any,
        fetch: Callable[[int], Any],
        locate: Callable[[int], str],
    ) -> None:
        self.source, self.names, self.notes = source, names, list[str]()
        self._fetch, self._locate = fetch, locate
        self._blank, self._values = np.ma.getmaskarray(values), np.ma.getdata(values)
        np.copyto(self._values, np.nan, where=self._blank)
        self._rows = np.flatnonzero(~self._blank.all(axis=1))  # of the file, in the order used
        self.has_holes = bool(len(self._rows)) and len(self._rows) <= self._rows[-1] - self._rows[0]
        self._texts: dict[int, Any] = {}
        self._drop_footer()
        if not len(self._rows):
            raise TableError("the table has no rows")
        self._numeric = (np.isfinite(self._values) | (self._values == SPOILT_NUMBER)).any(axis=0)
        self._worded = (self._values[self._rows[:1000]] == WORD).any(axis=0) & ~self._numeric
        self._label = next((i for i in range(len(names)) if self._is_label(i)), None)
        self.reversed = False
        if self._label is not None and len(self) > 2:
            sample = self._rows[:: max(1, len(self) // 40)]
            if _newest_first([self._text(self._label, row) for row in sample]):
                self._rows, self.reversed = self._rows[::-1], True
                self.notes.append("The dates run backwards, so rows were taken from the bottom.")

    def __len__(self) -> int:
        return len(self._rows)

    def _text(self, column: int, row: int) -> str:
        if column not in self._texts:
            self._texts[column] = np.ma.filled(self._fetch(column), "")
        return str(self._texts[column][row] or "").strip()

    def _drop_footer(self) -> None:
        while len(self._rows) > 1 and len(self.names) > 1:
            last = self._rows[-1]
            if self._values[last, 0] != WORD:
                return
            text = self._text(0, last)
            remark = self._blank[last, 1:].all() and re.search(r"[^\W\d]{3}|^\W{3}", text)
            if not (remark or _SUMMARIES.fullmatch(text)):
                return
            self.notes.append(f"The last row, {text!r}, was left out as a footer.")
            self._rows, self._values[last] = self._rows[:-1], np.nan

    def _is_label(self, column: int) -> bool:
        """Whether it holds words, or counts rows under a name such as `id` or `year`."""
        if self._worded[column] or not _COUNTERS.fullmatch(_key(self.names[column])):
            return bool(self._worded[column])
        values = self._values[self._rows, column]
        if not (np.isfinite(values).all() and (values == values.round()).all()):
            return False
        steps = np.diff(values)
        return bool((steps >= 0).all() and steps.any()) or bool((steps == -1).all())

    def find(self, name: str) -> int:
        """The position of a column, whatever the case and spacing of its name."""
        found = [i for i, own in enumerate(self.names) if own == name.strip()]
        found = found or [i for i, own in enumerate(self.names) if _key(own) == _key(name)]
        if len(found) > 1:
            raise TableError(f"{self.source}: {len(found)} columns are named {name!r}")
        if not found:
            hint = suggest(name, filter(None, self.names))
            raise TableError(f"{self.source}: there is no column {name!r}; {hint}")
        return found[0]

    def has(self, name: str) -> bool:
        """Whether there is such a column."""
        return _key(name) in map(_key, self.names)

    def choose(self, only: Sequence[str] = (), ignore: Sequence[str] = ()) -> list[str]:
        """The columns named in `only`, or else all that hold numbers; less those in `ignore`."""
        unwanted = set(map(self.find, ignore))
        chosen = [self.find(name) for name in only] or [
            i for i in range(len(self.names)) if self._numeric[i] and not self._is_label(i)
        ]
        chosen = [i for i in dict.fromkeys(chosen) if i not in unwanted]
        if not chosen:
            raise TableError(f"{self.source}: no column of numbers is left to use")
        seen = set()
        for i in chosen:
            self.names[i] = self.names[i] or f"column{i + 1}"
            if self.names[i] in seen:
                raise TableError(f"{self.source}: two columns are named {self.names[i]!r}")
            seen.add(self.names[i])
        return [self.names[i] for i in chosen]

    def numbers(self, names: Sequence[str] | None = None, *, gaps: bool = False) -> Array:
        """The named columns, or else those of `choose`, read-only. With `gaps`, NaN marks one."""
        places = {name: i for i, name in enumerate(self.names)}
        unique = len(places) == len(self.names)
        wanted = self.choose() if names is None else names
        columns = [places[n] if unique and n in places else self.find(n) for n in wanted]
        whole = len(self) == len(self._values) and not self.reversed
        values = self._values if whole else self._values[self._rows]
        together = columns == list(range(columns[0], columns[-1] + 1))  # far quicker to copy
        table = (
            values[:, columns[0] : columns[-1] + 1].copy()
            if together
            else values.take(columns, axis=1)
        )
        faults = np.isinf(table) if gaps else ~np.isfinite(table)
        if faults.any():
            row, column = divmod(int(faults.argmax()), len(columns))
            text = self._text(columns[column], self._rows[row])
            fault = "the value is missing"
            if np.isinf(table[row, column]):
                fault = (
                    f"{text!r} is not a number. Correct it, or leave the column out with --ignore"
                )
            raise TableError(f"{self.place(row, self.names[columns[column]])}: {fault}")
        table.flags.writeable = False
        return table

    def texts(self, name: str) -> list[str]:
        """A column as it was typed."""
        column = self.find(name)
        return [self._text(column, row) for row in self._rows.tolist()]

    @property
    def label_name(self) -> str | None:
        """The name of the first column of dates or labels, if there is one."""
        return None if self._label is None else self.names[self._label] or "label"

    @property
    def labels(self) -> list[str] | None:
        """That column's text."""
        if self._label is None:
            return None
        return [self._text(self._label, row) for row in self._rows.tolist()]

    def place(self, row: int, name: str | None = None) -> str:
        """Where a row, or a cell, is in the file."""
        column = "" if name is None else f", column {name!r}"
        return f"{self.source}: {self._locate(int(self._rows[row]))} (row {row + 1}){column}"
