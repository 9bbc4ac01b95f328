"""Two-point feedback (Agarwal, Dekel and Xiao)."""

import math
from typing import Any

from regretless._parts import Array
from regretless.geometry.domains import Domain
from regretless.learners.continuous.spherical import SphericalLearner
from regretless.learners.schedules import Rate, checked_horizon


class TwoPoint(SphericalLearner):
    """Play the centre plus and minus `radius * u`, and descend along the difference in loss.

    The action is the two points, and the feedback their two losses. Both must come from the same
    function: noise between them is divided by the radius, so with noise choose a wider one.
    Parameters are those of `FKM`.

    Notes
    -----
    For convex G-Lipschitz losses fixed in advance, with radius `r / sqrt(n)` and rate
    `R / (G sqrt(2 d n))`, expected regret is at most `R G sqrt(2 d n) + G (r + R) sqrt(n)`.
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
            domain,
            points=2,
            lipschitz=lipschitz,
            loss_bound=loss_bound,
            seed=seed,
            maximize=maximize,
        )
        rounds = checked_horizon(horizon)
        if rate is None and rounds and lipschitz:
            rate = domain.outer_radius / (lipschitz * math.sqrt(2 * domain.freedom * rounds))
        tuned = self.capped(domain.inner_radius, 1 / 2, rounds)
        self.tune(rate, tuned if radius is None else self.checked_radius(radius))

    def act(self, draw: Array) -> None:
        radius = self.aim(draw)
        self.place(draw, 0, radius, radius)
        self.place(draw, 1, radius, -radius)

    def learn(self, draw: Array, feedback: Array) -> None:
        self.follow(draw, (feedback[0] - feedback[1]) / 2)
