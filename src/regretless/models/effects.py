"""An additive model, with an effect for each bin of a number and for each category."""

from typing import Any

import numpy as np

from regretless._jit import Array, noinline
from regretless._numerics.matrices import padded
from regretless._numerics.vectors import fill
from regretless.models.features import scrambled
from regretless.models.per_arm import PerArm

_MOST_CELLS, _MOST_NUMBERS = 2**14, 2**23
OWN, SHARED = 0, 1
EFFECT, KNOWN = 0, 1  # of a cell: the mean, and the share of the prior variance that has gone


class Effects(PerArm):
    """Each cell has an effect for each arm and one for all arms, with independent normal laws.

    Cells are hashed into a table, so there may be any number of categories. Where something is kept
    for each feature, the constant comes first; and for each arm, what they share comes first.
    """

    def __init__(self, count: int) -> None:
        super().__init__(count)
        cells = min(_MOST_CELLS, max(_MOST_NUMBERS // count, 256))
        self.table = np.zeros((cells - 1, 2, 1 + count), np.float32)
        self.holders = np.zeros(cells - 1, np.int16)  # the feature that last had each cell
        self.cells, self.priors = np.zeros(1, int), np.ones((2, 1))
        self.means, self.variances = np.zeros(1 + count), np.zeros(1 + count)

    def add_arm(self) -> None:
        self._hold(np.insert(self.table, self.table.shape[2], 0, axis=2))

    def remove_arm(self, arm: int) -> None:
        self._hold(np.delete(self.table, 1 + arm, axis=2))

    def _hold(self, table: Any) -> None:
        self.table = np.ascontiguousarray(table)
        self.means, self.variances = np.zeros(table.shape[2]), np.zeros(table.shape[2])

    def grow(self, features: int, prior: float) -> None:
        """Take more features, which start with this prior variance."""
        self.cells = np.zeros(1 + features, int)
        self.priors = padded(self.priors, (2, 1 + features), prior)

    # The methods below run compiled.

    def read(self, bins: Any) -> None:
        """Find a row's cells."""
        size = len(self.table) - 1
        for feature in range(len(bins)):
            self.cells[1 + feature] = 1 + (scrambled(bins[feature] + 16 * feature) * size >> 31)

    @noinline
    def predict(self) -> None:
        """Sum the row's effects in `means`, and in `variances` the doubt about each arm's own."""
        means, variances = self.means, self.variances
        fill(means, 0.0)
        fill(variances, 0.0)
        for i in range(len(self.cells)):
            cell, prior = self.table[self.cells[i]], self.priors[OWN, i]
            for arm in range(len(means)):
                means[arm] += cell[EFFECT, arm]
                variances[arm] += prior * (1.0 - cell[KNOWN, arm])

    def of(self, arm: int) -> tuple[float, float]:
        """The mean and variance of one arm's whole prediction."""
        mean, variance = 0.0, 1e-12
        for i in range(len(self.cells)):
            cell = self.table[self.cells[i]]
            mean += float(cell[EFFECT, 1 + arm]) + float(cell[EFFECT, 0])
            variance += self.priors[OWN, i] * (1.0 - cell[KNOWN, 1 + arm])
            variance += self.priors[SHARED, i] * (1.0 - cell[KNOWN, 0])
        return mean, variance

    def update(self, arm: int, step: float, shrink: float) -> None:
        """Take in the row, as `ArmRegressions.update` does."""
        for i in range(len(self.cells)):
            cell, self.holders[self.cells[i]] = self.table[self.cells[i]], i
            for kind in range(2):
                place = 0 if kind == SHARED else 1 + arm
                variance = self.priors[kind, i] * (1.0 - cell[KNOWN, place])
                cell[EFFECT, place] += step * variance
                cell[KNOWN, place] += shrink * variance * (1.0 - cell[KNOWN, place])

    @noinline
    def empty_into(self, squares: Array, known: Array) -> None:
        """Add up by kind and feature the squared effects and the shares known, and forget them."""
        for i in range(len(self.table)):
            cell, feature = self.table[i], self.holders[i]
            if cell[KNOWN, 0] != 0.0:
                for place in range(cell.shape[1]):
                    kind = OWN if place else SHARED
                    squares[kind, feature] += float(cell[EFFECT, place]) ** 2
                    known[kind, feature] += cell[KNOWN, place]
                    cell[EFFECT, place] = cell[KNOWN, place] = 0.0
