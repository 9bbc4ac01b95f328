"""The method for smooth losses of Saha and Tewari."""

import math
from typing import Any

from regretless import _checks
from regretless._parts import Array
from regretless.geometry.domains import Domain
from regretless.learners.continuous.ellipsoidal import EllipsoidalLearner
from regretless.learners.shell import Losses


class SahaTewari(EllipsoidalLearner):
    """`SCRiBLe` on a smaller ellipsoid, so that curvature up to `smoothness` biases it little.

    Notes
    -----
    For convex losses with curvature at most beta, on the domain and a margin around it, expected
    regret is at most `2 d M sqrt(nu n log n) / radius + beta (D radius)^2 n / 4 + 2 M`. With the
    tuned radius that is of order `n^(2/3)`.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int | None = None,
        loss_bound: float = 1.0,
        smoothness: float = 1.0,
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(domain, horizon, loss_bound, seed=seed, maximize=maximize)
        self.smoothness = _checks.positive("smoothness", smoothness)
        self.balance = 4 * domain.freedom * self.high / (self.smoothness * domain.diameter**2)

    def why_no_bound(self, losses: Losses) -> str | None:
        self.smoothness = losses.smoothness(self.domain)
        if self.smoothness == math.inf:
            return "the bound assumes losses of known, bounded curvature"
        return super().why_no_bound(losses)

    def radius(self) -> float:
        rounds = self.tuning_rounds()
        pace = math.sqrt(self.barrier.nu * math.log(rounds) / rounds)
        return min(1.0, float((self.balance * pace) ** (1 / 3)))

    def certificate(self, comparator: Array) -> float:
        bias = self.smoothness * self.domain.diameter**2 * self.radii / 4
        return self.linear_certificate() + bias
