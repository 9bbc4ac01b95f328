"""Turns a table of prices, relatives or returns into each period's price relatives."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless._checks import LARGEST
from regretless._jit import Array
from regretless._numerics.vectors import least, magnitude
from regretless.core.columns import Indices, Mask
from regretless.core.labels import name_key
from regretless.core.table import Table
from regretless.errors import TableError

Place = Callable[[int, int], str]

_CLOSES = "adjclose", "adjustedclose", "adjusted", "close", "last", "price"  # the best first
_FIELD = re.compile(
    r"(?<![^\W_])(adj(?:usted)?[\W_]*close|adjusted|close|last|price|open|high|low|volume|vwap"
    r"|dividends?|stock splits|capital gains)(?![^\W_])",
    re.IGNORECASE,
)
_RETURNS = "return", "returns", "ret", "relative", "relatives"


class Market(NamedTuple):
    """What is traded.

    Attributes
    ----------
    relatives
        A row for each period and a column for each asset, with NaN while an asset is not listed.
    listed
        The assets that can be held in the period after the last.
    rows
        For each period, the row of the table at which it ends.
    long
        Whether the table had a row for each asset and time.
    """

    names: list[Any]
    relatives: Array
    listed: Mask
    rows: Indices
    long: bool
    columns: list[Any]
    notes: list[str]


def read_market(
    table: Table, kind: str, percent: bool, only: Sequence[Hashable], ignore: Sequence[Hashable]
) -> Market:
    """`kind` is "prices", "relatives" or "returns"."""
    columns = names = table.choose(only, ignore)
    if table.named and not len(only):
        columns, names = (
            _closes(columns) if kind == "prices" else (names := _returns(columns), names)
        )
    time, series, rows = table.keys.time, table.keys.series, np.arange(len(table))
    if series and (len(series.values) > 1 or len(columns) == 1):
        if len(columns) > 1:
            raise TableError(
                f"{table.source}: say with columns which of {columns} holds the {kind}"
            )
        (values, rows), names = table.wide(columns[0]), list(series.values)
    elif len(columns) == 1 and time and not len(only) and len(set(time.values)) < 0.6 * len(table):
        raise TableError(f"{table.source}: the dates repeat, and no column says of which asset")
    else:
        values, series = table.numbers(columns, gaps=True, own=kind == "relatives"), None

    def place(row: int, column: int) -> str:
        if series is None:
            return table.place(row, columns[column])
        own = np.flatnonzero(series.codes[rows[row] :] == column)[0]
        return table.place(rows[row] + own, columns[0])

    values = 1 + values / (100 if percent else 1) if kind == "returns" else values
    whole = magnitude(values.reshape(-1)) < LARGEST and least(values.reshape(-1)) > 0
    if not whole:
        _check_positive(values, kind, percent, place)
    listed, notes = np.ones(len(names), bool), list[str]()
    if not whole:
        values, listed, notes = _bridged(values, kind == "prices")
    _check_kind(values, kind)
    if table.named and series is None and not len(only):
        _refuse_strays(table.source, names, values, kind)
    if kind == "prices":
        values, rows = values[1:] / values[:-1], rows[1:]
    if not whole:
        trading = np.flatnonzero(~np.isnan(values).all(axis=1))
        values, rows = values[trading], rows[trading]
    if not len(values):
        raise TableError(
            "there must be at least two rows of prices"
            if kind == "prices"
            else f"there are no {kind}"
        )
    return Market(names, values, listed, rows, series is not None, columns, notes)


def _closes(columns: list[Any]) -> tuple[list[Any], list[Any]]:
    """Each asset's closing price, where it also has an open, a volume or the like; and its name."""
    found = [_FIELD.search(str(name)) for name in columns]
    fields = [re.sub(r"[\W_]", "", match[1]).lower() if match else "" for match in found]
    best = next((field for field in _CLOSES if field in fields), None)
    if best is None or set(fields) <= {best, ""}:  # LOW and OPEN are also tickers
        kept = [name for name, field in zip(columns, fields, strict=True) if field != "volume"]
        return kept or columns, kept or columns
    kept = [name for name, field in zip(columns, fields, strict=True) if field == best]
    assets = [re.sub(r"^[\W_]+|[\W_]+$", "", _FIELD.sub("", str(name), 1)) for name in kept]
    return kept, assets if all(assets) and len(set(assets)) == len(kept) else kept


def _returns(columns: list[Any]) -> list[Any]:
    named = [name for name in columns if name_key(name) in _RETURNS]
    return named[:1] or [name for name in columns if "volume" not in name_key(name)] or columns


def _check_positive(values: Array, kind: str, percent: bool, place: Place) -> None:
    faults = (values <= 0) | (values >= LARGEST)
    if not faults.any():
        return
    row, column = np.argwhere(faults)[0]
    value = values[row, column]
    if kind == "returns":
        hint = "" if percent else ". If these are in percent, say so with percent"
        raise TableError(f"{place(row, column)}: a return of {value - 1:.0%} cannot be used{hint}")
    hint = "" if kind == "prices" else "; a relative is 1 plus the return"
    raise TableError(f"{place(row, column)}: {value:g} is not a positive number{hint}")


def _bridged(values: Array, prices: bool) -> tuple[Array, Mask, list[str]]:
    """Fill the gaps between an asset's first and last values, in which its price stands still."""
    known, steps = ~np.isnan(values), np.arange(len(values))[:, None]
    latest = np.maximum.accumulate(np.where(known, steps, -1), axis=0)
    inside = ~known & (latest >= 0) & (steps < latest[-1])
    filled = np.where(inside, np.take_along_axis(values, latest, 0) if prices else 1.0, values)
    notes = [f"Gaps that count as no change in price: {inside.sum():,}."] * bool(inside.any())
    if count := np.isnan(filled[latest.max(axis=1) == steps[:, 0]]).any(axis=0).sum():
        notes.append(
            f"Assets that list late or leave: {count:,}. They have weight 0 while unlisted."
        )
    return filled, latest[-1] == latest.max(), notes


def _check_kind(values: Array, kind: str) -> None:
    """Refuse a table that cannot be what it is said to be.

    Relatives scatter about 1 afresh each period, while prices stay near where they last were.
    """
    logs = np.log(values[:250, :50])
    if np.isnan(logs).any():
        logs = logs[~np.isnan(logs).all(axis=1)]
        logs = logs[:, ~np.isnan(logs).any(axis=0)]
    if not logs.size:
        return
    middle = logs.sum(axis=0) / len(logs)
    level, spread = np.abs(middle), _mean_squares(logs - middle)
    jumps = _mean_squares(logs[1:] - logs[:-1]) if len(logs) >= 20 else spread
    moving = spread > 1e-20
    if kind == "prices" and _most((jumps > 1.2 * spread) & moving & (level < 0.05)):
        raise TableError("these were given as prices, but scatter about 1 like price relatives")
    if kind == "relatives" and _most((level > 1.1) | ((jumps < 0.3 * spread) & moving)):
        raise TableError("these were given as price relatives, but look like prices")
    if kind == "returns" and _most((level > 0.55) | ((spread > 0.25) & (len(logs) >= 20))):
        raise TableError("these were given as returns, but look like prices, relatives or percents")


def _refuse_strays(source: str, names: list[Any], values: Array, kind: str) -> None:
    """Refuse a column of whole numbers, among others that are not, that moves as no asset does."""
    sample = values[:250]
    whole = ~(np.abs(sample - sample.round()) > 0).any(axis=0)
    if whole.all() or not whole.any():
        return
    for column in np.flatnonzero(whole):
        own = sample[~np.isnan(sample[:, column]), column]
        counts = len(own) >= 10 and np.ptp(np.diff(own)) == 0 and abs(own[1] - own[0]) == 1
        leaps = (
            len(own) >= 10 and np.median(np.abs(np.diff(np.log(own)))) > 0.2 and len(set(own)) > 5
        )
        if (counts or leaps) if kind == "prices" else len(own) and np.median(own) > 3:
            raise TableError(
                f"{source}: column {names[column]!r} does not move as an asset's {kind} do. "
                "Leave it out with ignore, or list the assets as columns"
            )


def _mean_squares(table: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", table, table) / len(table))


def _most(columns: Array) -> bool:
    return bool(2 * np.count_nonzero(columns) > len(columns))
