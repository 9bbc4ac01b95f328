"""ML-Poly (Gaillard, Stoltz and van Erven)."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from regretless._parts import Array
from regretless.geometry.vectors import magnitude
from regretless.learners.full.sleeping import Rule, SleepingLearner, checked_prior


class PolynomialRule(Rule):
    """Weight in proportion to positive regret, at a rate for each expert. It may forget."""

    def __init__(self, prior: Array, kept: float = 1.0) -> None:
        super().__init__(prior)
        self.kept, self.largest = kept, 0.0
        self.regrets, self.squares = np.zeros(len(prior)), np.zeros(len(prior))

    def favour(self, awake: Array, out: Array) -> None:
        regrets, squares, floor = self.regrets, self.squares, self.largest**2 + 1e-300
        for i in range(len(out)):
            out[i] = awake[i] * self.prior[i] * max(regrets[i], 0.0) / (floor + squares[i])

    def record(self, regrets: Array) -> None:
        kept, totals, squares = self.kept, self.regrets, self.squares
        self.largest = max(kept * self.largest, magnitude(regrets))
        for i in range(len(regrets)):
            totals[i] = kept * totals[i] + regrets[i]
            squares[i] = kept * squares[i] + regrets[i] * regrets[i]


class _Audited(PolynomialRule):
    """Also keeps the potential that bounds the regrets."""

    def __init__(self, prior: Array) -> None:
        super().__init__(prior)
        self.potential = 0.0

    def account(self, regrets: Array) -> None:
        floor = (self.largest or magnitude(regrets)) ** 2 + 1e-300
        for i in range(len(regrets)):
            self.potential += self.prior[i] * regrets[i] ** 2 / (floor + self.squares[i])


class MLPoly(SleepingLearner):
    """Weigh each expert by the regret against it, over the sum of its squared regrets.

    It has nothing to tune, acts the same in any units, and takes `available=` for experts that are
    asleep. To combine forecasts with it, use `combine` or `Combiner`.

    Notes
    -----
    Against an expert whose squared regrets sum to V, regret over the rounds when it is awake is of
    order `sqrt(k log(n) V)`.
    """

    allows_delay = False
    rule: _Audited

    def __init__(
        self, k: int | Iterable[Hashable], *, prior: Any = None, maximize: bool = False
    ) -> None:
        super().__init__(k, maximize)
        self.rule = _Audited(checked_prior(prior, self.domain))

    def record(self) -> None:
        if self.audited:
            self.rule.account(self.regrets)
        self.rule.record(self.regrets)

    def certificate(self, comparator: Array) -> float:
        rule, bound = self.rule, 0.0
        for i in range(len(comparator)):
            spread = rule.largest**2 + rule.squares[i]
            bound += comparator[i] * math.sqrt(rule.potential * spread / rule.prior[i])
        return bound
