"""A deterministic bandit, to compare with."""

import math

import numpy as np

from regretless._parts import Array
from regretless.geometry.vectors import fill, first_least
from regretless.learners.arms.base import ArmLearner, Arms, declared


class UCB(ArmLearner):
    """Play the arm whose mean loss could be lowest (UCB1 of Auer, Cesa-Bianchi and Fischer).

    It does well on independent losses. Like every deterministic bandit, it has regret linear in
    the rounds against `environments.Adaptive`, so results give it no bound.
    """

    def __init__(
        self, k: Arms, *, loss_range: tuple[float, float] = (0, 1), maximize: bool = False
    ) -> None:
        super().__init__(k, loss_range=declared(loss_range), seed=0, maximize=maximize)
        self.sums, self.plays = np.zeros(self.k), np.zeros(self.k)

    def score(self, out: Array) -> None:
        """Write each arm's lowest plausible mean."""
        sums, plays, doubt = self.sums, self.plays, 2.0 * math.log(self.rounds + 1)
        for i in range(len(out)):
            lowest = (sums[i] - math.sqrt(doubt * plays[i])) / max(plays[i], 1.0)
            out[i] = lowest if plays[i] > 0.0 else -math.inf

    def pick(self, scores: Array) -> None:
        """Put all the weight on the lowest score."""
        arm = first_least(scores)
        fill(scores, 0.0)
        scores[arm] = 1.0

    def choose(self) -> tuple[int, float]:
        self.score(self.chances)
        return first_least(self.chances), 1.0

    def weigh(self, out: Array) -> None:
        self.score(out)
        self.pick(out)

    def restrict(self, available: Array, out: Array) -> None:
        self.score(out)
        for i in range(len(out)):
            out[i] = out[i] if available[i] else math.inf
        self.pick(out)

    def update(self, arm: int, probability: float, loss: float) -> None:
        self.sums[arm] += loss
        self.plays[arm] += 1.0
