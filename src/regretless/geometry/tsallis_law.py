"""The Tsallis step on the simplex, kept up to date as single totals rise.

Arm i has probability `(rate * (total_i - level))^-2`, for the level at which those sum to 1.
"""

import math

import numpy as np

from regretless._compile import reduction, seldom
from regretless._parts import Array, Part
from regretless.geometry.random import Random
from regretless.geometry.sum_tree import SumTree
from regretless.geometry.vectors import fill, least

_TERMS = 12
_REACH = 0.06  # of the distance to the nearest pole, so that the series is good to 1e-13


@reduction
def _inverse_powers(totals: Array, level: float) -> tuple[float, float]:
    squares = cubes = 0.0
    for i in range(len(totals)):
        inverse = 1.0 / (totals[i] - level)
        squares += inverse * inverse
        cubes += inverse * inverse * inverse
    return squares, cubes


@reduction
def solve_level(totals: Array, rate: float, guess: float) -> float:
    """The level, by Newton's method on the inverse root of the mass, in O(k)."""
    highest = least(totals) - 1.0 / rate
    level = min(guess, highest)
    for _ in range(100):
        squares, cubes = _inverse_powers(totals, level)
        excess = math.sqrt(squares) / rate - 1.0
        level = min(level - excess * squares / cubes, highest)
        if abs(excess) < 1e-6:  # the step just taken squares the error
            break
    return level


class SlowLevel(Part):
    """Follows the level in O(1), and draws in O(log k), while it stays near an anchor.

    The mass is a power series in the level's offset from the anchor, and a round changes one term
    of each coefficient. Draws come from an envelope in a sum tree, and are thinned to the true law.
    """

    def __init__(self, count: int) -> None:
        self.tree = SumTree(count)
        self.moments = np.zeros(_TERMS)
        self.anchor = self.reach = self.unit = self.offset = 0.0

    @seldom
    def rebuild(self, totals: Array, level: float) -> None:
        """Move the anchor to the level, in O(k). This also clears the sums' rounding."""
        self.anchor, self.offset, self.unit = level, 0.0, least(totals) - level
        self.reach, leaves = _REACH * self.unit, self.tree.leaves()
        fill(self.moments, 0.0)
        for i in range(len(totals)):
            self.count(totals[i], 1.0)
            leaves[i] = self.envelope(totals[i])
        self.tree.rebuild()

    def envelope(self, total: float) -> float:
        """The most that an arm can weigh while the level is within reach."""
        return 1.0 / (total - self.anchor - self.reach) ** 2

    def count(self, total: float, sign: float) -> None:
        """Add or remove one arm's terms."""
        ratio = self.unit / (total - self.anchor)
        square = ratio * ratio
        even, odd = sign * square, sign * square * ratio
        for j in range(0, _TERMS, 2):
            self.moments[j] += (j + 1) * even
            self.moments[j + 1] += (j + 2) * odd
            even, odd = even * square, odd * square

    def raised(self, arm: int, before: float, after: float) -> None:
        """Note that one total has risen."""
        self.count(before, -1.0)
        self.count(after, 1.0)
        self.tree.set(arm, self.envelope(after))

    def level(self, totals: Array, rate: float) -> float:
        """The level for this rate."""
        wanted, offset = (rate * self.unit) ** 2, self.offset
        for _ in range(8 if self.unit else 0):
            mass = slope = 0.0
            for j in range(_TERMS - 1, -1, -1):
                slope = slope * offset + mass
                mass = mass * offset + self.moments[j]
            step = (wanted - mass) / slope if slope > 0.0 else math.inf
            offset += step
            if not abs(offset) < _REACH:
                break
            if abs(step) < 1e-6:
                self.offset = offset
                return self.anchor + offset * self.unit
        self.rebuild(totals, solve_level(totals, rate, self.anchor + self.offset * self.unit))
        return self.anchor

    def draw(self, totals: Array, level: float, random: Random) -> int:
        """An arm, with probability in proportion to `(total - level)^-2`."""
        while True:
            arm = self.tree.find(random.uniform() * self.tree.mass())
            if random.uniform() * self.tree.weight(arm) * (totals[arm] - level) ** 2 <= 1.0:
                return arm
