"""Writes CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np

from regretless.tables.cells import is_number

_BLOCK = 256  # rows


def _cell(value: Any) -> Any:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str):
        risky = value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n", "'"))
        return "'" + value if risky and (value[0] == "'" or not is_number(value)) else value
    return value


def write_csv(stream: TextIO, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write a header and rows."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def save_numbers(path: Path, header: Sequence[Any], labels: Sequence[Any], *columns: Any) -> None:
    """Write a label for each row, then columns and tables of numbers."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(stream, header, ())
        # Only labels need the csv module, which is slow. This writer gives its line back.
        line = csv.writer(SimpleNamespace(write=str), lineterminator="\n").writerow
        for first in range(0, len(labels), _BLOCK):
            block = np.column_stack([column[first : first + _BLOCK] for column in columns])
            for label, numbers in zip(labels[first : first + _BLOCK], block.tolist(), strict=True):
                stream.write(line([_cell(label), ""])[:-1])
                stream.write(",".join(map(repr, numbers)).replace("nan", "") + "\n")
