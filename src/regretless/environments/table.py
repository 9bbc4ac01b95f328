"""Losses that are read from a table."""

import math

import numpy as np
from numpy.typing import ArrayLike

from regretless import _checks
from regretless._checks import LARGEST
from regretless._compile import jit
from regretless._parts import Array
from regretless.environments.base import LinearEnvironment
from regretless.errors import TableError
from regretless.geometry.domains import Domain
from regretless.geometry.vectors import assign, magnitude


@jit
def _copy_and_measure(source: Array, target: Array) -> float:
    """Copy in blocks that are checked while still in the cache, and give the magnitude."""
    largest = 0.0
    for first in range(0, len(source), 2048):
        assign(target[first : first + 2048], source[first:])
        size = magnitude(target[first : first + 2048])
        largest = largest if size <= largest or math.isnan(largest) else size
    return largest


def own_table(name: str, given: ArrayLike) -> Array:
    """A read-only table of finite numbers that the caller can no longer change."""
    table = _checks.floats(name, given, TableError)
    if table.ndim != 2 or table.size == 0:
        raise TableError(f"{name} must have a row for each round, but has shape {table.shape}")
    frozen = not table.flags.writeable and table.base is None
    source, table = table, table if frozen else np.empty_like(table)
    size = (
        _copy_and_measure(source.reshape(-1), table.reshape(-1))
        if not frozen
        else magnitude(table.reshape(-1))
    )
    table.flags.writeable = False
    if not size <= LARGEST:
        row, column = np.argwhere(~(np.abs(table) <= LARGEST))[0]
        fault = f"is beyond {LARGEST:g}" if np.isfinite(table[row, column]) else "is not finite"
        raise TableError(f"{name}[{row}, {column}] {fault}: {table[row, column]}")
    return table


class Table(LinearEnvironment):
    """A table with a row for each round and a column for each arm or coordinate."""

    def __init__(self, losses: ArrayLike, noise: float = 0.0) -> None:
        self.table = own_table("losses", losses)
        self._arguments = (self.table,), {"noise": noise} if noise else {}
        super().__init__(self.table.shape[1], noise)
        self.horizon, self.seeded, self.vetted = len(self.table), False, not self.noisy
        self.row = 0

    def lipschitz(self, domain: Domain) -> float:
        return float(np.sqrt(np.einsum("ij,ij->i", self.table, self.table).max()))

    def advance(self, t: int) -> int:
        self.row = t
        return t + 1

    def vector(self) -> Array:
        row: Array = self.table[self.row]
        return row
