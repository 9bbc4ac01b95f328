"""Turns a file of any supported kind into a `Sheet`."""

import csv
import datetime
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from regretless.errors import TableError, suggest
from regretless.tables.layout import check_width, find_layout
from regretless.tables.queries import Parquet, text_numbers
from regretless.tables.rows import Rows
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
            pipe = sys.stdin.fileno() if source == "-" else source
            with open(pipe, "rb", closefd=source != "-") as stream, path.open("wb") as copy:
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
    with path.open(encoding=_encoding(path), errors="replace") as stream:
        lines = stream.readlines(_SAMPLE)
        lines += itertools.islice(stream, max(0, 8 - len(lines)))
        if "\0" in "".join(lines[:50]):
            raise TableError("it is not text, Parquet or a workbook")
        layout = find_layout(lines, *options)
        width, head = len(layout.names), "".join(lines[layout.skipped :])
        expected_rows = path.stat().st_size * len(lines) // sum(map(len, lines))
        _check_size(expected_rows * width // 2)
        rows = Rows(Path(folder.name, "rows"), head, stream, layout.separator, layout.skipped)
    _check_size(rows.count * width)
    return Sheet(name, layout.names, text_numbers(rows, width, layout.decimal), rows, folder)


def _from_parquet(name: str, path: Path, folder: Any) -> Sheet:
    file = Parquet(path, Path(folder.name))
    check_width(len(file.names))
    _check_size(file.count * len(file.names))
    return Sheet(name, file.names, file.numbers(), file, folder)


def _check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise TableError(f"there are more cells than the limit of {MOST_CELLS:,}")
