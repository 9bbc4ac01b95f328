"""The cells of a text or Parquet file, which DuckDB reads from a private copy."""

import csv
import io
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from regretless._checks import MOST_CELLS
from regretless.core.cells import expression, numbers_in, query, quoted
from regretless.core.columns import Cells, Coded
from regretless.errors import TableError
from regretless.tables.layout import check_width, find_layout

MOST_IN_A_LINE = 2**23  # bytes
_SAMPLE = 2**18  # characters from which the layout is worked out
_NUMERIC = re.compile(r"U?[A-Z]*INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL[(,\d)]*")
_CELL, _NEVER = "\x1f", "\x1e"  # the copy's separator if there were quotes; what it never holds


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves it to its parent
        shutil.rmtree(folder, ignore_errors=True)


class _FileCells(Cells):
    remedy = ". Correct it, give it as --missing, or leave the column out with --ignore"

    def __init__(self) -> None:
        super().__init__()
        self.copy = Path(tempfile.mkdtemp(prefix="regretless-"), "copy")
        weakref.finalize(self, _remove, self.copy.parent, os.getpid())

    def hold(self, cells: Any, width: int) -> None:
        """Keep DuckDB's numbers, in which an empty cell is masked."""
        self.values, empty = np.ma.getdata(cells).reshape(-1, width), np.ma.getmask(cells)
        if empty.any():
            np.copyto(self.values, np.nan, where=empty.reshape(-1, width))
            self.blank = empty.reshape(-1, width).all(axis=1)


class TextCells(_FileCells):
    """The csv module undoes any quoting, and DuckDB splits the lines.

    DuckDB's own columns take time that grows with the square of their number, and it passes over
    a quotation mark that is never closed.
    """

    def __init__(self, text: str, *options: Any) -> None:
        super().__init__()
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        if "\0" in text[:_SAMPLE]:
            raise TableError("it is not text, Parquet or a workbook")
        limit = csv.field_size_limit(MOST_IN_A_LINE)
        try:
            lines = list[str]()
            for piece in _pieces(text, 0):
                if len(lines := lines + io.StringIO(piece).readlines()) > 8:
                    break
            self.layout = layout = find_layout(lines, *options)
            self.names, self.separator = layout.names, layout.separator
            start = sum(map(len, lines[: layout.skipped]))
            _check_size(text.count("\n", start) * len(layout.names))
            plain = text.find('"', start) < 0 and self.separator != " "
            with self.copy.open("w", encoding="utf-8", newline="") as copy:
                copy.writelines(
                    _pieces(text, start) if plain else self._unquoted(_pieces(text, start))
                )
        finally:
            csv.field_size_limit(limit)

    def _unquoted(self, pieces: Iterator[str]) -> Iterator[str]:
        """A line for each row, and an empty one for each line break within a cell."""
        lines = chain(chain.from_iterable(map(io.StringIO, pieces)), ["\n", _NEVER])
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        self.separator, done = _CELL, 0
        try:
            for row in map(_CELL.join, reader):
                if _NEVER not in row:
                    yield row.replace("\n", " ") + "\n" * (reader.line_num - done)
                elif row != _NEVER:
                    raise csv.Error
                done = reader.line_num
        except csv.Error:
            raise TableError(
                f"{self.place(done)} has a quotation mark that is never closed"
            ) from None

    def _query(self, what: str) -> list[Any]:
        lines = f"""read_csv({quoted(str(self.copy))}, auto_detect=false, header=false, quote='',
            escape='', delim='{_NEVER}', columns={{line: 'VARCHAR'}},
            max_line_size={MOST_IN_A_LINE}, buffer_size={4 * MOST_IN_A_LINE})"""
        cells = f"string_split(coalesce(line, ''), {quoted(self.separator)})"
        split = f"SELECT {cells} AS cells FROM {lines}"
        return query(f"WITH lines AS NOT MATERIALIZED ({split}) {what}")

    def read(self, missing: list[str]) -> None:
        """Turn the cells into numbers. Labels repeat, so each distinct one is read only once."""
        width, words = len(self.layout.names), self.layout.words
        stand_in = next((i for i in range(width) if i not in words), 0)
        places = [1 + (stand_in if i in words else i) for i in range(width)]
        fits = f"len(cells) <= {width} OR trim(array_to_string(cells[{width + 1}:], '')) = ''"
        length = f"CASE WHEN {fits} THEN {width} ELSE error('too many cells') END"
        row = f"list_resize(cells, {length})"
        cells = (
            f"SELECT unnest({f'list_select({row}, {places})' if words else row}) AS cell FROM lines"
        )
        value = expression("cell", self.layout.decimal, missing)
        try:
            found = self._query(f"SELECT {value} FROM ({cells})")[0].reshape(-1, width)
        except TableError as error:
            if "CSV" in str(error):  # nothing else can be wrong with the copy
                raise TableError(f"a line is past the limit of {MOST_IN_A_LINE >> 20} MB") from None
            if "too many cells" not in str(error):
                raise
            line = self.place(int(self._query(f"SELECT {fits} FROM lines")[0].argmin()))
            raise TableError(f"{line} has more than the {width} cells of the other rows") from None
        self.values, empty = np.ma.getdata(found), np.ma.getmask(found)
        for column, (texts, codes) in zip(words, self.coded(words), strict=True):
            self.values[:, column] = np.array(
                numbers_in(texts, self.layout.decimal, missing), float
            )[codes]
            if empty.any():
                empty[:, column] = codes == (texts.index("") if "" in texts else -1)
        self.hold(found, width)

    def fetch(self, columns: list[int]) -> list[Coded]:
        cells = ", ".join(f"coalesce(cells[{i + 1}], '') AS c{i}" for i in columns)
        return [Coded.of(one.tolist()) for one in self._query(f"SELECT {cells} FROM lines")]

    def place(self, row: int) -> str:
        return f"line {self.layout.skipped + row + 1}"


class ParquetCells(_FileCells):
    """Columns that are not typed as numbers are read as text is."""

    def __init__(self, content: bytes, missing: list[str]) -> None:
        super().__init__()
        self.copy.write_bytes(content)
        self._file = f"read_parquet({quoted(str(self.copy))}, hive_partitioning=false)"
        names, kinds = query(f"SELECT column_name, column_type FROM (DESCRIBE FROM {self._file})")
        self.names = ["" if name.startswith("__index_level_") else name.strip() for name in names]
        check_width(len(names))
        _check_size(int(query(f"SELECT count(*) FROM {self._file}")[0][0]) * len(names))
        cells = (
            f"#{i}::DOUBLE"
            if _NUMERIC.fullmatch(kind)
            else expression(f"#{i}::VARCHAR", ".", missing)
            for i, kind in enumerate(kinds, 1)
        )
        self.hold(query(f"SELECT unnest([{', '.join(cells)}]) FROM {self._file}")[0], len(names))

    def fetch(self, columns: list[int]) -> list[Coded]:
        cells = ", ".join(f"coalesce(#{i + 1}::VARCHAR, '') AS c{i}" for i in columns)
        return [Coded.of(one.tolist()) for one in query(f"SELECT {cells} FROM {self._file}")]

    def place(self, row: int) -> str:
        return f"row {row + 1}"


def _pieces(text: str, start: int) -> Iterator[str]:
    """Some whole lines at a time, without the characters that the copy reserves."""
    while start < len(text):
        end = text.find("\n", start + _SAMPLE) + 1 or len(text)
        yield text[start:end].replace(_NEVER, " ").replace(_CELL, " ")
        start = end


def _check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise TableError(f"there are more cells than the limit of {MOST_CELLS:,}")
