"""The method for smooth, strongly convex losses of Hazan and Levy."""

import math
from typing import Any

from regretless import _checks
from regretless.geometry.domains import Domain
from regretless.learners.continuous.ellipsoidal import EllipsoidalLearner
from regretless.learners.shell import Losses


class HazanLevy(EllipsoidalLearner):
    """`SCRiBLe` with the losses' own curvature added, so that the ellipsoid shrinks as it learns.

    Notes
    -----
    For losses with curvature between sigma = `convexity` and beta = `smoothness`, expected regret
    is of order `d M sqrt((nu + beta / sigma) n log n)`. No constant is claimed.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int | None = None,
        loss_bound: float = 1.0,
        smoothness: float = 1.0,
        convexity: float = 1.0,
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(domain, horizon, loss_bound, seed=seed, maximize=maximize)
        self.convexity = _checks.positive("convexity", convexity)
        self.condition = _checks.number("smoothness", smoothness, convexity) / convexity

    def why_no_bound(self, losses: Losses) -> str:
        return "only its rate of growth, sqrt(n log n), is known"

    def tuned_rate(self) -> float:
        rounds = self.tuning_rounds()
        pace = math.sqrt((self.barrier.nu + 2 * self.condition) * math.log(rounds) / (2 * rounds))
        return min(0.5, pace) / (len(self.center) * self.high)
