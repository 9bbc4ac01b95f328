"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from regretless.tables.cells import is_number


def _cell(value: Any) -> Any:
    """A gap for NaN, and an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str):
        risky = value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n", "'"))
        return "'" + value if risky and (value[0] == "'" or not is_number(value)) else value
    return "" if isinstance(value, float) and math.isnan(value) else value


def write_csv(stream: TextIO, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write a header and rows."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
