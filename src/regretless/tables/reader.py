"""Turns a file of any supported kind into a `Sheet`."""

import csv
import datetime
import itertools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from regretless.errors import TableError, suggest
from regretless.tables.cells import expression, quoted
from regretless.tables.layout import MOST_COLUMNS, find_layout
from regretless.tables.sheet import Sheet

MOST_CELLS = 500_000_000
MOST_BYTES = 2**33
_SAMPLE = 2**18  # characters from which the layout is worked out


def read_table(
    source: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> Sheet:
    """Read a table from a text, Parquet or Excel file, or from standard input if `source` is "-".

    The separator, decimal mark and header are found from the file unless they are given.
    """
    name = "standard input" if source == "-" else os.fspath(source)
    separator = "\t" if separator in ("tab", "\\t") else separator
    if decimal not in (None, ".", ",") or len(separator or ",") != 1:
        raise TableError("the decimal mark must be . or , and the separator one character")
    folder = tempfile.TemporaryDirectory(prefix="regretless-")
    path = Path(folder.name, "input")
    try:
        if source != "-" and Path(source).is_file():
            path = Path(source)
        else:
            with (
                path.open("wb") as copy,
                open(
                    sys.stdin.fileno() if source == "-" else source, "rb", closefd=source != "-"
                ) as stream,
            ):
                shutil.copyfileobj(stream, copy)
        if path.stat().st_size > MOST_BYTES:
            raise TableError(f"the file is larger than the limit of {MOST_BYTES >> 30} GB")
        with path.open("rb") as stream:
            signature = stream.read(4)
        if signature == b"PAR1":
            return _from_parquet(name, path, folder)
        if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            path, separator = _workbook_as_text(path, sheet, Path(folder.name, "sheet")), ","
        return _from_text(name, path, folder, separator, decimal, header)
    except TableError as error:
        raise TableError(f"{name}: {error}") from None
    except OSError as error:
        raise TableError(f"{name}: {error.strerror or error}") from None


def _workbook_as_text(path: Path, name: str | None, target: Path) -> Path:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
            sheets = {
                title: book.get_sheet_by_name(title, load_merged_cells=False)
                for title in book.sheet_names
            }
    except CalamineError as error:
        raise TableError(f"it cannot be read as a workbook: {error}") from None
    fitting = [t for t in sheets if (t.casefold() == name.casefold() if name else sheets[t].height)]
    if name and not fitting:
        raise TableError(f"there is no sheet {name!r}; {suggest(name, sheets)}")
    if len(fitting) != 1:
        raise TableError(f"{len(fitting)} sheets hold cells {fitting}; choose one with --sheet")

    def text(cell: Any) -> Any:
        whole = isinstance(cell, float) and cell.is_integer()
        return int(cell) if whole else cell.isoformat() if isinstance(cell, datetime.date) else cell

    with target.open("w", newline="", encoding="utf-8") as copy:
        rows = sheets[fitting[0]].to_python(skip_empty_area=False)
        csv.writer(copy).writerows([text(cell) for cell in row] for row in rows)
    return target


def _encoding(path: Path) -> str:
    import charset_normalizer

    with path.open("rb") as stream:
        start = stream.read(2**22)
    usual = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(start, cp_isolation=usual, threshold=1e9).best()
    return {"utf_8": "utf_8_sig"}.get(name := match.encoding if match else "utf_8", name)


def _from_text(name: str, path: Path, folder: Any, *options: Any) -> Sheet:
    body = Path(folder.name, "body")
    with path.open(encoding=_encoding(path), errors="replace") as stream:
        lines = stream.readlines(_SAMPLE)
        lines += itertools.islice(stream, max(0, 8 - len(lines)))
        if "\0" in "".join(lines[:50]):
            raise TableError("it is not text, Parquet or a workbook")
        layout = find_layout(lines, *options)
        expected = path.stat().st_size * len(lines) // sum(map(len, lines)) * len(layout.names)
        _check_size(expected // 2)
        with body.open("w", encoding="utf-8", newline="\n") as copy:
            rest = itertools.chain(
                lines[layout.skipped :], iter(lambda: stream.read(2**22) + stream.readline(), "")
            )
            if layout.separator == " ":
                rest = (re.sub(r"(?m)^ +| +$|(?<= ) +", "", text) for text in rest)  # type: ignore[assignment]
            copy.writelines(rest)

    def line_of(row: int) -> str:
        with body.open(encoding="utf-8") as stream:
            filled = (number for number, line in enumerate(stream, 1) if line != "\n")
            return f"line {layout.skipped + next(itertools.islice(filled, row, None), 0)}"

    width = len(layout.names) + 1  # a spare column catches rows that are too long
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(width))
    source = f"""read_csv({quoted(str(body))}, auto_detect=false, header=false, quote='"',
        escape='"', delim={quoted(layout.separator)}, null_padding=true, columns={{{columns}}})"""
    cells = ", ".join(f"c{i}" for i in range(width))
    number = expression("cell", layout.decimal)
    numbers = f"SELECT {number} FROM (SELECT unnest([{cells}]) AS cell FROM {source})"
    query = _querier(folder, layout.skipped)
    values = query(numbers)[0].reshape(-1, width)
    for row in np.flatnonzero(~np.ma.getmaskarray(values)[:, -1])[:1]:
        raise TableError(f"{line_of(row)} has more than the {width - 1} cells of the other rows")
    return Sheet(
        name,
        layout.names,
        values[:, :-1],
        lambda i: query(f"SELECT c{i} FROM {source}")[0],
        line_of,
    )


def _from_parquet(name: str, path: Path, folder: Any) -> Sheet:
    query = _querier(folder, 0)
    source = (
        f"read_parquet({quoted(re.sub(r'[][*?]', lambda m: f'[{m[0]}]', str(path.resolve())))})"
    )
    names, kinds = query(f"SELECT column_name, column_type FROM (DESCRIBE FROM {source})")
    if len(names) > MOST_COLUMNS:
        raise TableError(f"there are {len(names):,} columns, and the limit is {MOST_COLUMNS:,}")
    _check_size(int(query(f"SELECT count(*) FROM {source}")[0][0]) * len(names))
    cells = [
        f"#{i}::DOUBLE"
        if re.match(r"(U?[A-Z]*INT|INTEGER|DOUBLE|FLOAT|DECIMAL.*)$", kind)
        else expression(f"#{i}::VARCHAR", ".")
        for i, kind in enumerate(kinds, 1)
    ]
    values = query(f"SELECT unnest([{', '.join(cells)}]) FROM {source}")[0].reshape(-1, len(names))
    return Sheet(
        name,
        ["" if title.startswith("__index_level_") else title.strip() for title in names],
        values,
        lambda i: query(f"SELECT #{i + 1}::VARCHAR FROM {source}")[0],
        lambda row: f"row {row + 1}",
    )


def _check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise TableError(f"there are more cells than the limit of {MOST_CELLS:,}")


def _querier(folder: Any, skipped: int) -> Callable[[str], list[Any]]:
    """A function from SQL to columns. It keeps the temporary folder for as long as it lives."""
    import duckdb

    settings = {"temp_directory": folder.name, "autoinstall_known_extensions": False}
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")

    def query(sql: str, keep: Any = folder) -> list[Any]:
        try:
            return list(connection.execute(sql).fetchnumpy().values())
        except duckdb.Error as error:
            place = re.search(r"on Line: (\d+)", str(error))
            if place is None:
                raise TableError(str(error).splitlines()[0]) from None
            line = int(place[1]) + skipped
            raise TableError(f"line {line} has too many cells, or an unclosed quote") from None

    return query
