"""AdaHedge (de Rooij, van Erven, Grünwald and Koolen), as a rule on regrets."""

import math

import numpy as np

from regretless._jit import Array, noinline
from regretless._numerics.vectors import greatest, scale, shift, softmin
from regretless.geometry.exponential import hedge_step
from regretless.learners.full.sleeping import Rule


class HedgeRule(Rule):
    """What `Hedge` does when it is given no rate, with a prior and experts that may sleep.

        weight[i] proportional to prior[i] * exp(regret[i] / temperature)
        gap += max(0, temperature * log(sum of weight[i] * exp(new regret[i] / temperature)))
        temperature = gap / boldness

    Whatever was played, even with old weights, the regret against expert i is at most
    `gap + temperature * log(1 / prior[i])`. With a `discount` below 1 it forgets, and has no bound.
    """

    def __init__(self, prior: Array, discount: float = 1.0, boldness: float = 1.0) -> None:
        super().__init__(prior)
        self.discount, self.boldness = discount, boldness
        self.gap = self.temperature = 0.0
        self.regrets, self.weights = np.zeros(len(prior)), prior.copy()
        self.first_scores, self.scores = -np.log(prior), -np.log(prior)

    def favour(self, awake: Array, out: Array) -> None:
        for i in range(len(out)):
            out[i] = awake[i] * self.weights[i]

    @noinline
    def record(self, regrets: Array) -> None:
        """Take in one round's regrets, and leave their negatives, which serve as losses."""
        excess, totals, scores = greatest(regrets), self.regrets, self.scores
        for i in range(len(totals)):
            totals[i] = self.discount * totals[i] + regrets[i]
        scale(regrets, -1.0)
        if self.temperature > 1e-200:
            excess -= self.temperature * hedge_step(
                scores, regrets, 1.0 / self.temperature, self.weights
            )
        self.gap = self.discount * self.gap + max(excess, 0.0)
        self.temperature = max(self.discount * self.temperature, self.gap / self.boldness)
        if self.temperature > 1e-200:
            leader, rate = greatest(totals), 1.0 / self.temperature
            for i in range(len(totals)):
                scores[i] = self.first_scores[i] + rate * (leader - totals[i])
            shift(scores, -softmin(scores, self.weights))

    def bound(self, expert: int) -> float:
        """The most that the regret against an expert can be."""
        return self.gap - self.temperature * math.log(self.prior[expert])
