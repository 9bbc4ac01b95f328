"""Bernstein online aggregation (Wintenberger)."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from regretless._parts import Array
from regretless.geometry.vectors import magnitude, softmin
from regretless.learners.full.sleeping import Rule, SleepingLearner, checked_prior
from regretless.learners.shell import Losses


class BernsteinRule(Rule):
    """Exponential weights on regrets less their squares, at a rate for each expert."""

    def __init__(self, prior: Array) -> None:
        super().__init__(prior)
        self.largest = 0.0
        self.corrected, self.squares, self.scores = (np.zeros(len(prior)) for _ in range(3))
        self.scores -= np.log(prior)

    def favour(self, awake: Array, out: Array) -> None:
        for i in range(len(out)):
            out[i] = self.scores[i] if awake[i] else math.inf
        softmin(out, out)

    def record(self, regrets: Array) -> None:
        self.largest = max(self.largest, magnitude(regrets))
        for i in range(len(regrets) if self.largest > 0.0 else 0):
            self.squares[i] += regrets[i] ** 2
            rarity = max(-math.log(self.prior[i]), 1e-9)
            rate = min(0.5 / self.largest, math.sqrt(rarity / (self.squares[i] + 1e-300)))
            self.corrected[i] += regrets[i] - rate * regrets[i] ** 2
            self.scores[i] = rarity - math.log(rate) - rate * self.corrected[i]


class BOA(SleepingLearner):
    """Exponential weights that charge each expert for its variance. It is used like `MLPoly`.

    Notes
    -----
    Against an expert whose squared regrets sum to V, none above b, regret is of order
    `sqrt(V log k) + b log k`, up to factors of `log log n`. No constant is claimed.
    """

    def __init__(
        self, k: int | Iterable[Hashable], *, prior: Any = None, maximize: bool = False
    ) -> None:
        super().__init__(k, maximize)
        self.rule = BernsteinRule(checked_prior(prior, self.domain))

    def why_no_bound(self, losses: Losses) -> str:
        return "only its rate of growth, sqrt(n log k), is known"
