"""Feedback at d + 1 points (Agarwal, Dekel and Xiao)."""

import math

from regretless._parts import Array
from regretless.geometry.barriers import flat_basis
from regretless.geometry.domains import Domain, checked_domain
from regretless.geometry.vectors import add_scaled, assign, dot, fill, scale
from regretless.learners.continuous.spherical import SphericalLearner
from regretless.learners.schedules import Rate, checked_horizon
from regretless.learners.shell import Losses


class MultiPoint(SphericalLearner):
    """Play the centre and one small step along each axis, and descend along the differences.

    The action is the d + 1 points, and the feedback their losses, which must come from the same
    smooth function without noise. Nothing is random. Parameters are those of `FKM`.

    Notes
    -----
    With radius `r / n` and rate `R / (G sqrt(n))`, regret is `R G sqrt(n)` plus a constant.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int | None = None,
        lipschitz: float | None = None,
        rate: Rate | None = None,
        radius: float | None = None,
        maximize: bool = False,
    ) -> None:
        self.basis = flat_basis(checked_domain(domain, bounded=True))
        points = len(self.basis) + 1
        super().__init__(domain, points=points, lipschitz=lipschitz, seed=0, maximize=maximize)
        rounds = checked_horizon(horizon)
        if rate is None and rounds and lipschitz:
            rate = domain.outer_radius / (lipschitz * math.sqrt(rounds))
        tuned = domain.inner_radius * min(0.5, max(1 / (rounds or 10**6), 1e-8))
        self.tune(rate, tuned if radius is None else self.checked_radius(radius))
        self.smoothness = math.inf

    def why_no_bound(self, losses: Losses) -> str | None:
        self.smoothness = losses.smoothness(self.domain)
        if self.smoothness == math.inf:
            return "the bound assumes losses of known, bounded curvature"
        return super().why_no_bound(losses)

    def act(self, draw: Array) -> None:
        radius = draw[len(draw) - 1] = self.radius.at(self.rounds + 1)
        for axis in range(len(self.basis)):
            assign(self.direction(draw), self.basis[axis])
            self.place(draw, axis + 1, radius, radius)
        self.place(draw, 0, radius, 0.0)

    def learn(self, draw: Array, feedback: Array) -> None:
        radius, gradient = draw[len(draw) - 1], self.gradient
        fill(gradient, 0.0)
        for axis in range(len(self.basis)):
            add_scaled(gradient, (feedback[axis + 1] - feedback[0]) / radius, self.basis[axis])
        square = dot(gradient, gradient)
        scale(gradient, 1.0 / self.shrinkage(radius))
        self.descend(radius, square)

    def certificate(self, comparator: Array) -> float:
        bias = self.smoothness * self.domain.outer_radius * math.sqrt(len(self.basis))
        return self.descent_certificate() + bias * self.radii
