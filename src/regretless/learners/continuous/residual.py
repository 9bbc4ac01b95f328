"""Residual one-point feedback (Zhang, Zhou, Ji and Zavlanos)."""

import math
from typing import Any

from regretless import _checks
from regretless._parts import Array
from regretless.geometry.domains import Domain
from regretless.learners.continuous.spherical import SphericalLearner
from regretless.learners.schedules import Rate, checked_horizon


class Residual(SphericalLearner):
    """`FKM` on the change in loss since the last round, so that an offset in the loss is harmless.

    `variation` bounds how much the loss at a fixed point, noise included, changes between rounds.
    The other parameters are those of `FKM`.

    Notes
    -----
    Tuned with `horizon`, `lipschitz` and `variation`, expected regret is of order `sqrt(n)` if the
    variation is 0, and `n^(3/4)` if not.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int | None = None,
        lipschitz: float | None = None,
        variation: float | None = None,
        rate: Rate | None = None,
        radius: float | None = None,
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(domain, lipschitz=lipschitz, seed=seed, maximize=maximize)
        rounds, outer, freedom = checked_horizon(horizon), domain.outer_radius, domain.freedom
        known = lipschitz is not None and variation is not None
        span = _checks.number("variation", variation, 0) / self.lipschitz if known else outer / 10
        first = math.sqrt(2 * outer * freedom * span / self.lopsidedness)
        tuned = self.capped(max(first, outer / 2 / (rounds or 1) ** 0.25), 1 / 4, rounds)
        chosen = tuned if radius is None else self.checked_radius(radius)
        if rate is None and rounds and known and isinstance(chosen, float):
            longest = self.lipschitz * freedom * (4 + 2 * span / chosen)
            rate = outer / (longest * math.sqrt(rounds))
        self.tune(rate, chosen)
        self.previous = 0.0

    def learn(self, draw: Array, feedback: Array) -> None:
        self.follow(draw, feedback[0] - self.previous if self.rounds else 0.0)
        self.previous = feedback[0]

    def certificate(self, comparator: Array) -> float:
        return self.descent_certificate() + self.lipschitz * self.domain.diameter  # for round 1
