"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np

from regretless.core.cells import is_number, query
from regretless.core.columns import Coded

_BLOCK = 2**19  # numbers that are spelt at a time, which DuckDB does quicker than Python
_SPELT = "SELECT coalesce(nullif(number, 'nan')::VARCHAR, '') FROM block"
# The csv module quotes only the line ends that it uses, so it is given both.
_write = csv.writer(SimpleNamespace(write=str), lineterminator="\r\n").writerow


def _cell(value: Any) -> Any:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str):
        risky = value.lstrip(" ").startswith(tuple("=+-@\t\r\n'"))
        return "'" + value if risky and (value[0] == "'" or not is_number(value)) else value
    return value


def _line(row: Iterable[Any]) -> str:
    return str(_write(list(map(_cell, row)))[:-2])


def write_csv(stream: TextIO, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write a header and rows."""
    for row in itertools.chain([header], rows):
        stream.write(_line(row) + "\n")


def save_table(path: Path, header: Sequence[Any], labels: list[Coded], *columns: Any) -> None:
    """Write columns of labels, then columns and tables of numbers."""
    cells = [
        np.array([_line([text, ""])[:-1] for text in own.spelt()], object)[own.codes]
        for own in labels
    ]
    step = 1 + _BLOCK // len(header)
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(stream, header, ())
        for rows in (slice(first, first + step) for first in range(0, len(cells[0]), step)):
            block = {"number": np.column_stack([column[rows] for column in columns]).reshape(-1)}
            numbers = query(_SPELT, block=block)[0].reshape(-1, len(header) - len(cells))
            lines = np.column_stack([*(own[rows] for own in cells), numbers]).tolist()
            stream.write("\n".join(map(",".join, lines)) + "\n")
