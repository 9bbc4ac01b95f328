"""Exp3: exponential weights on importance-weighted estimates."""

import math
from typing import Any

import numpy as np

from regretless._compile import seldom
from regretless._parts import Array
from regretless.geometry import vectors
from regretless.geometry.sum_tree import SumTree
from regretless.learners.arms.base import ArmLearner, Arms, declared, importance_weighted
from regretless.learners.schedules import Decay, Rate, as_schedule, checked_horizon


class Exp3(ArmLearner):
    """Draw each arm in proportion to `exp(-rate * its estimated total loss)`.

    A round takes O(log k) time, or O(k) when the rate changes.

    Parameters
    ----------
    k
        How many arms there are, or their names.
    rate
        A number or a schedule, for losses rescaled to [0, 1]. Left out, it is tuned to `horizon`;
        with neither, it falls each time the number of rounds doubles.
    loss_range
        The least and greatest feedback. Anything else is refused. If you do not know the range,
        use `Bandit`.

    Notes
    -----
    Over n rounds of losses in [0, 1] that are fixed in advance, expected regret is at most
    `sqrt(2 n k log k)` with the horizon known, and `2.42 sqrt(n k log k)` without.

    Examples
    --------
    >>> exp3 = Exp3(["red", "blue"], rate=math.log(3) / 2, seed=0)
    >>> exp3.tell(exp3.ask(), 1.0)
    >>> sorted(exp3.probabilities.round(2).tolist())
    [0.25, 0.75]
    """

    def __init__(
        self,
        k: Arms,
        *,
        rate: Rate | None = None,
        horizon: int | None = None,
        loss_range: tuple[float, float] = (0, 1),
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(k, loss_range=declared(loss_range), seed=seed, maximize=maximize)
        rounds, base = checked_horizon(horizon), self.complexity()
        if rate is None:
            rate = math.sqrt(2 * base / rounds) if rounds else Decay(base**0.5, doubling=True)
        self.schedule = as_schedule(rate)
        self.rate = self.schedule.at(1)
        self.totals = np.zeros(self.k)  # the truth: a weight that underflows can come back
        self.tree = SumTree(self.k)
        self.rises = 1 / self.rate  # 1 / rate at first, plus each rise in it since
        self.weight = self.stability = 0.0

    def complexity(self) -> float:
        """The penalty over the stability of a round, at rate 1. It sets the tuning."""
        return math.log(max(self.k, 2)) / self.k

    def weigh(self, out: Array) -> None:
        vectors.assign(out, self.tree.leaves())

    def restrict(self, available: Array, out: Array) -> None:
        for i in range(len(out)):
            out[i] = self.rate * self.totals[i] if available[i] else math.inf
        vectors.softmin(out, out)

    def choose(self) -> tuple[int, float]:
        mass = self.tree.mass()
        arm = self.tree.find(self.random.uniform() * mass)
        return arm, self.tree.weight(arm) / mass

    def update(self, arm: int, probability: float, loss: float) -> None:
        rate, estimate = self.rate, importance_weighted(loss, probability)
        self.charge(arm, estimate)
        self.stability += min(loss, rate * loss * estimate / 2)

    def charge(self, arm: int, estimate: float) -> None:
        """Add to one arm's estimated total loss, and end the round."""
        rate = self.schedule.at(self.rounds + 2)
        self.weight = self.rises
        if estimate > 0.0:
            self.totals[arm] += estimate
            self.tree.set(arm, vectors.exp(-rate * self.totals[arm]))
        if rate != self.rate or self.tree.mass() < 1e-13:
            self.rebase(rate)

    @seldom
    def rebase(self, rate: float) -> None:
        """Give the best arm weight 1 again, and work out all the others."""
        self.rises += max(0.0, 1.0 / rate - 1.0 / self.rate)
        self.rate, totals, leaves = rate, self.totals, self.tree.leaves()
        vectors.shift(totals, -vectors.least(totals))
        for i in range(len(totals)):
            leaves[i] = vectors.exp(-rate * totals[i])
        self.tree.rebuild()

    def certificate(self, comparator: Array) -> float:
        return self.width * (math.log(self.k) * self.weight + self.stability)
