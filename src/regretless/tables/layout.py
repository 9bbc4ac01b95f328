"""Finds the table within the first lines of a text file: its separator, header and first row.

DuckDB's own sniffer takes padded titles for headers and splits decimal commas, so it is told.
"""

import csv
import itertools
import re
from collections import Counter
from dataclasses import dataclass

from regretless.core.cells import decimal_mark, is_number, is_word
from regretless.errors import TableError

MOST_COLUMNS = 50_000
_LEADING = 16  # columns, among which labels are looked for early
_WHOLE_LINE = "\x1f"  # a separator that never occurs, for a table of one column

Row = tuple[int, list[str]]  # the number of lines up to its end, and its cells


@dataclass(frozen=True)
class Layout:
    """How to read a text file."""

    separator: str
    decimal: str
    skipped: int  # lines before the first row
    names: list[str]
    words: list[int]  # the columns that start with nothing but words


def _split(lines: list[str], separator: str) -> list[Row]:
    """The rows that are not blank."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        return []
    return [row for row in rows if any(row[1])]


def _usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest width among rows that hold a number, and the share of them that have it."""
    widths = [len(cells) for _, cells in rows if any(map(is_number, cells))]
    widths = widths or [len(cells) for _, cells in rows] or [1]
    times, width = max((times, width) for width, times in Counter(widths).items())
    return width, times / len(widths)


def _separator(lines: list[str]) -> str:
    """The one that splits most rows alike and leaves most numbers whole. Commas lose ties."""
    lines = lines[:40] + lines[40:][-40:]
    filled = [line.strip().strip('"') for line in lines if line.strip()]
    words = sum(map(is_word, filled))
    alone = words < len(filled) / 2 and not any(map(is_word, filled[words:]))
    if alone and (words or not any("," in line for line in filled)):
        titled = filled[words - 1] if words else ""
        if not re.search(r"[,;\t|]", titled):
            return _WHOLE_LINE
    scores = {_WHOLE_LINE: (0.0, 0.0)}
    for separator in "\t;|, ":
        rows = _split(lines, separator)
        width, share = _usual_width(rows)
        regular = [cells for _, cells in rows if len(cells) == width]
        if width > 1 and len(regular) >= len(rows) / 4:
            numeric = any(map(is_number, regular[-1] + regular[len(regular) // 2]))
            scores[separator] = float(numeric) + (separator != " ") * 0.5 * numeric, round(share, 1)
    return max(scores, key=scores.__getitem__)


def _numeric_columns(rows: list[Row], width: int) -> list[int]:
    later = [cells for _, cells in rows[len(rows) // 2 :] if len(cells) == width][-20:]
    votes = [sum(is_number(row[i]) - is_word(row[i]) for row in later) for i in range(width)]
    return [i for i in range(width) if votes[i] > 0] or list(range(width))


def _header(rows: list[Row], width: int, header: bool | None) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row holds the names."""
    numeric = _numeric_columns(rows, width)

    def entries(cells: list[str]) -> list[str]:
        return [cells[column] if column < len(cells) else "" for column in numeric]

    for index, (line, cells) in enumerate(rows):
        own = entries(cells)
        words, numbers = sum(map(is_word, own)), sum(map(is_number, own))
        next_line, following = rows[index + 1] if index + 1 < len(rows) else (0, [])
        unnamed_index = numeric[0] == 0 and len(own) > 1
        complete = all(own[1:]) and (bool(own[0]) or unnamed_index)
        if numbers and not words and len(cells) == width and (complete or not is_word(cells[0])):
            by_number = header is None and _names_by_number(cells, rows[index + 1 :])
            return index, bool(header or by_number)
        one_short = len(cells) == width - 1 and all(map(is_word, cells))
        if one_short and len(following) == width and all(map(is_number, entries(following))):
            return index, True
        if not complete or len(cells) == 1 < width:
            continue
        apart = next_line > line + 1 or len(cells) != width or cells[0].startswith("#")
        sentence = len(numeric) == 1 and " " in "".join(cells)
        if (apart or sentence) and all(is_word(cell) for cell in entries(following)):
            continue  # a title, with the header still to come
        if header is None and numbers > words and index == 0 and len(numeric) == width:
            raise TableError(
                f"line {line} mixes words and numbers, so it may be the header or a row; "
                "say which with --header or --no-header"
            )
        return index, header is not False
    raise TableError("no row holds a complete header or a row of numbers")


def _names_by_number(cells: list[str], rest: list[Row]) -> bool:
    """Whether a first row of numbers is plainly a header: 0, 1, 2, or a word above dates."""
    below = [row for _, row in rest[:50]]
    if len(below) > 1 and is_word(cells[0]) and not re.search(r"\d", cells[0]):
        return all(re.search(r"\d", row[0]) for row in below)
    names = cells[not cells[0] :]
    counted = len(names) > 1 and names == [str(i) for i in range(len(names))]
    return counted and all(any(re.search("[.,]", cell) for cell in row) for row in below)


def _is_units(cells: list[str]) -> bool:
    """Whether the row under the header gives units, such as `(ms)`, `[kW]` or `-`."""
    return all(re.fullmatch(r"-*|[(\[]\D*[)\]]", cell) for cell in cells)


def _stacked(names: list[str], below: list[Row], numeric: list[int]) -> tuple[list[str], int]:
    """The names from a header of several rows, as pandas writes one, and how many rows more."""
    tiers, rest = [names], (cells + [""] * len(names) for _, cells in below[:3])
    for cells in itertools.takewhile(lambda cells: not re.search(r"\d", cells[0]), rest):
        merged = len(numeric) > 1 or len(set(names)) < len(names)
        if merged and all(is_word(cells[i]) for i in numeric):
            tiers.append(cells[: len(names)])
            continue
        if len(tiers) > 1 and not any(cells[1:]):  # the name of the index has a row to itself
            return [cells[0], *_joined(tiers, numeric)[1:]], len(tiers)
        break
    return _joined(tiers, numeric), len(tiers) - 1


def _joined(tiers: list[list[str]], numeric: list[int]) -> list[str]:
    """The first tier that tells the columns apart, or else all of them together."""
    apart = (tier for tier in tiers if len(set(tier)) == len(tier) or len(tiers) == 1)
    names = next(apart, [" ".join(parts).strip() for parts in zip(*tiers, strict=True)])
    own, counts = set(numeric), Counter(top := tiers[0])
    return [
        top[i] if i not in own and top[i] and counts[top[i]] == 1 else names[i]
        for i in range(len(top))
    ]


def check_width(columns: int) -> None:
    """Refuse too many columns."""
    if columns > MOST_COLUMNS:
        raise TableError(f"there are {columns:,} columns, and the limit is {MOST_COLUMNS:,}")


def find_layout(
    lines: list[str], separator: str | None, decimal: str | None, header: bool | None
) -> Layout:
    """Work out whatever was not given."""
    separator = separator or _separator(lines)
    rows = _split(lines, separator)
    if not rows:
        raise TableError("the file holds no table")
    width, _ = _usual_width(rows[:200])
    check_width(width)
    first, named = _header(rows[:200], width, header)
    start = first + named + (named and any(_is_units(cells) for _, cells in rows[first + 1 :][:1]))
    names = rows[first][1] if named else [f"column{i + 1}" for i in range(width)]
    if named and len(names) == width:
        names, more = _stacked(names, rows[start:], _numeric_columns(rows[:200], width))
        start += more
    body = rows[start:]
    if not body:
        raise TableError("the table has a header but no rows")
    if len(names) == width - 1 and any(cells[-1] for _, cells in body if len(cells) == width):
        if not is_word(body[0][1][0]):
            raise TableError(f"the header has {len(names)} names, but rows have {width} cells")
        names = ["", *names]  # R leaves out the name of its column of labels
    mark = decimal or decimal_mark((cell for _, cells in body for cell in cells), separator)
    skipped = rows[start - 1][0] if start else 0
    full = [cells for _, cells in body[:20] if len(cells) >= width]
    words = [i for i in range(min(width, _LEADING)) if full and all(is_word(c[i]) for c in full)]
    return Layout(separator, mark, skipped, names + [""] * (width - len(names)), words)
