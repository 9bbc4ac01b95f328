"""Gradient descent without a gradient (Flaxman, Kalai and McMahan)."""

import math
from typing import Any

from regretless._parts import Array
from regretless.geometry.domains import Domain
from regretless.learners.continuous.spherical import SphericalLearner
from regretless.learners.schedules import Rate, checked_horizon


class FKM(SphericalLearner):
    """Play the centre plus `radius * u` for a random direction u, and descend along `loss * u`.

    It learns slowly. To tune a live system, use `Tuner`.

    Parameters
    ----------
    domain
        Any bounded domain. No point played ever leaves it.
    horizon, lipschitz, loss_bound
        The number of rounds n, a bound G on the losses' slope, and a bound M on their size, from
        which the rate and radius are tuned. Feedback beyond M is refused. Without the horizon the
        radius falls over time, and without both it and M the rate is AdaGrad's.
    rate, radius
        Set these to override the tuning.

    Notes
    -----
    For convex losses fixed in advance, in d dimensions, on a domain that lies between balls of
    radii r and R about its centre, expected regret is at most `2 sqrt(R d M G (1 + R/r)) n^(3/4)`.
    That assumes n is large enough for the tuned radius to be below its cap of r / 2.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int | None = None,
        lipschitz: float | None = None,
        loss_bound: float | None = None,
        rate: Rate | None = None,
        radius: float | None = None,
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            domain, lipschitz=lipschitz, loss_bound=loss_bound, seed=seed, maximize=maximize
        )
        rounds, outer, freedom = checked_horizon(horizon), domain.outer_radius, domain.freedom
        span = loss_bound / lipschitz if loss_bound and lipschitz else outer
        tuned = self.capped(math.sqrt(outer * freedom * span / self.lopsidedness), 1 / 4, rounds)
        chosen = tuned if radius is None else self.checked_radius(radius)
        if rate is None and rounds and loss_bound:
            rate = outer * chosen / (freedom * loss_bound * math.sqrt(rounds))  # type: ignore[operator]
        self.tune(rate, chosen)

    def learn(self, draw: Array, feedback: Array) -> None:
        self.follow(draw, feedback[0])
