"""Exp3 for a best arm that changes (Exp3.S of Auer, Cesa-Bianchi, Freund and Schapire)."""

import math
from typing import Any

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.geometry.vectors import assign
from regretless.learners.arms.base import ArmLearner, Arms, declared, importance_weighted
from regretless.learners.full.fixed_share import FixedShare, switching_cost
from regretless.learners.schedules import checked_horizon


class SwitchingExp3(ArmLearner):
    """`FixedShare` on importance-weighted estimates, with the same parameters. A round is O(k).

    Notes
    -----
    Tuned to n rounds of losses in [0, 1] fixed in advance, expected regret against any sequence of
    arms with m switches is at most `sqrt(2 n k C)`, with C as for `FixedShare`.
    """

    def __init__(
        self,
        k: Arms,
        *,
        switches: int = 1,
        horizon: int | None = None,
        rate: float | None = None,
        share: float | None = None,
        loss_range: tuple[float, float] = (0, 1),
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(k, loss_range=declared(loss_range), seed=seed, maximize=maximize)
        if (rounds := checked_horizon(horizon)) and rate is None:
            cost = switching_cost(self.k, _checks.count("switches", switches, 0), rounds)[1]
            rate = math.sqrt(2 * cost / (rounds * self.k))
        self.experts = FixedShare(
            self.k, switches=switches, horizon=horizon, rate=rate, share=share
        )
        self.estimates = np.zeros(self.k)

    def weigh(self, out: Array) -> None:
        assign(out, self.experts.point)

    def update(self, arm: int, probability: float, loss: float) -> None:
        self.estimates[arm] = importance_weighted(loss, probability)
        self.experts.take(self.experts.point, self.estimates)
        self.estimates[arm] = 0.0

    def certificate(self, comparator: Array) -> float:
        return self.width * self.experts.certificate(comparator)
