"""SCRiBLe (Abernethy, Hazan and Rakhlin)."""

from typing import Any

from regretless._parts import Array
from regretless.geometry.domains import Domain
from regretless.learners.continuous.ellipsoidal import EllipsoidalLearner
from regretless.learners.shell import Losses


class SCRiBLe(EllipsoidalLearner):
    """For linear losses only: probe the whole Dikin ellipsoid, and follow the barrier's leader.

    On a curved loss its regret is linear in the rounds.

    Notes
    -----
    For linear losses no larger than M = `loss_bound`, and a barrier of parameter nu, expected
    regret is at most `2 d M sqrt(nu n log n) + 2 M` once `n >= 4 nu log n`.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int | None = None,
        loss_bound: float = 1.0,
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(domain, horizon, loss_bound, seed=seed, maximize=maximize)

    def why_no_bound(self, losses: Losses) -> str | None:
        return super().why_no_bound(losses) if losses.linear else "the bound assumes linear losses"

    def certificate(self, comparator: Array) -> float:
        return self.linear_certificate()
