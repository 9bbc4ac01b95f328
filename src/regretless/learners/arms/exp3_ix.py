"""Exp3 with implicit exploration (Neu)."""

import math

from regretless.learners.arms.base import importance_weighted
from regretless.learners.arms.exp3 import Exp3


class Exp3IX(Exp3):
    """`Exp3` with half the rate added to each probability in the estimate.

    The estimates are a little low and never wild, so single runs stay close to the mean.

    Notes
    -----
    Tuned to the horizon n, with probability `1 - delta` the regret of a run is at most
    `sqrt(8 n k log(k + 1)) + sqrt(n k / (2 log(k + 1))) log(1 / delta) + log((k + 1) / delta)`.
    A result's bound is on the expected regret, and includes the bias.
    """

    def complexity(self) -> float:
        return math.log(self.k + 1) / self.k

    def update(self, arm: int, probability: float, loss: float) -> None:
        rate = self.rate
        estimate = importance_weighted(loss, probability + rate / 2)
        self.charge(arm, estimate)
        expected = probability * estimate
        self.stability += expected * min(1.0, rate * estimate / 2) + (loss - expected)
