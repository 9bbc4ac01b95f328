"""A private copy of a text table's rows: UTF-8, one row a line, and no quotation marks."""

import bisect
import csv
import io
import itertools
import re
from pathlib import Path
from typing import TextIO

from regretless.errors import TableError

HIDDEN_SEPARATOR = "\x1d"  # stands for a separator that was within quotation marks
NEVER = "\x1e"  # a character that the copy does not hold
_BATCH = 2**18  # characters
_PADDING = re.compile(r"^ +| +$|(?<= ) +", re.MULTILINE)


def _unclosed() -> str:
    raise csv.Error("the file ends within quotation marks")


class Rows:
    """Copies `head`, then the rest of `stream`. Row i is line `skipped + i + 1` of the original."""

    def __init__(self, path: Path, head: str, stream: TextIO, separator: str, skipped: int) -> None:
        self.path, self.separator, self._skipped = path, separator, skipped
        self.hides_separators = False
        self.count = 0
        self._firsts, self._offsets = list[int](), [0]  # each batch's first row, and first byte
        mark = re.escape(separator)
        cell = rf'(?<![^{mark}\n])"[^"{mark}\n]*+"(?![^{mark}\n])'
        needless_quotes = re.compile(rf'[^"]*+(?:{cell}[^"]*+)*+')
        rest = iter(lambda: stream.read(_BATCH) + stream.readline(), "")
        with path.open("wb") as copy:
            for text in itertools.chain([head], rest):
                if separator == " ":
                    text = _PADDING.sub("", text)
                if '"' in text:
                    simple = needless_quotes.fullmatch(text)
                    text = text.replace('"', "") if simple else self._unquoted(text, stream)
                text = text.replace(NEVER, " ")
                self._firsts.append(self.count)
                self._offsets.append(self._offsets[-1] + copy.write(text.encode()))
                self.count += text.count("\n")

    def _unquoted(self, text: str, stream: TextIO) -> str:
        """The same lines, and more from `stream` if a quoted cell runs on."""
        lines, tidy = io.StringIO(text).readlines(), list[str]()
        supply = itertools.chain(lines, iter(stream.readline, ""), iter(_unclosed, None))
        reader = csv.reader(supply, delimiter=self.separator, skipinitialspace=True)
        self.hides_separators = True
        while len(tidy) < len(lines):
            try:
                cells = [cell.replace(self.separator, HIDDEN_SEPARATOR) for cell in next(reader)]
            except csv.Error:
                line = self.place(self.count + len(tidy))
                raise TableError(f"{line} has a quotation mark that is never closed") from None
            broken = self.separator.join(cells)
            tidy.append(broken.replace("\n", HIDDEN_SEPARATOR if self.separator == " " else " "))
            tidy += [""] * (reader.line_num - len(tidy))  # so that later lines keep their numbers
        return "\n".join([*tidy, ""])

    def _batch(self, number: int) -> list[str]:
        with self.path.open("rb") as stream:
            stream.seek(self._offsets[number])
            return stream.read(self._offsets[number + 1] - stream.tell()).decode().split("\n")

    def texts(self, column: int, rows: list[int]) -> list[str]:
        """Some of a column's cells, as they were typed."""
        found = []
        for after, group in itertools.groupby(rows, lambda row: bisect.bisect(self._firsts, row)):
            lines, first = self._batch(after - 1), self._firsts[after - 1]
            for row in group:
                cells = lines[row - first].split(self.separator, column + 1)
                found.append(cells[column] if column < len(cells) else "")
        return [cell.replace(HIDDEN_SEPARATOR, self.separator).strip() for cell in found]

    def first_longer_than(self, width: int) -> int:
        """The first row that has something after so many cells."""
        with self.path.open(encoding="utf-8") as lines:
            excesses = ("".join(line.split(self.separator)[width:]) for line in lines)
            return next(row for row, excess in enumerate(excesses) if excess.strip(" \n"))

    def place(self, row: int) -> str:
        """Where a row is in the original."""
        return f"line {self._skipped + row + 1}"
