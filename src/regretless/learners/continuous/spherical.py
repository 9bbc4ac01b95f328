"""Gradient descent on gradients that are estimated from points of a small sphere."""

import math
from typing import Any

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.errors import SettingsError
from regretless.geometry.domains import Domain
from regretless.geometry.vectors import dot, scale
from regretless.learners.continuous.base import ValueLearner
from regretless.learners.full.mirror_descent import GradientDescent
from regretless.learners.schedules import Decay, Rate, as_schedule
from regretless.learners.shell import Losses


class SphericalLearner(ValueLearner):
    """Probes at `radius` from a centre that stays in the domain shrunk by that much.

    The descent runs on the whole domain, and its point is shrunk when played. At a constant radius
    that is the same as projecting onto the shrunk domain, and it lets the radius fall over time.
    A draw ends with the unit direction and the radius.
    """

    def __init__(
        self, domain: Domain, *, points: int = 1, lipschitz: float | None, **options: Any
    ) -> None:
        super().__init__(domain, points=points, notes=getattr(domain, "dim", 0) + 1, **options)
        self.gradient = np.zeros(domain.dim)
        self.lopsidedness = 1 + domain.outer_radius / domain.inner_radius
        self.lipschitz = math.inf if lipschitz is None else _checks.positive("lipschitz", lipschitz)
        self.penalty = self.weight = self.stability = self.radii = 0.0

    def tune(self, rate: Rate | None, radius: Rate) -> None:
        """Finish setting up. With no rate, the descent tunes itself."""
        self.descent = GradientDescent(self.domain, rate=rate)
        self.descent.point[:] = self.domain.center
        self.radius = as_schedule(radius)

    def checked_radius(self, radius: float) -> float:
        """A radius that the user chose."""
        if _checks.positive("radius", radius) >= self.domain.inner_radius:
            raise SettingsError(
                f"radius must be below {self.domain.inner_radius:g}, that of the largest ball "
                f"inside the domain, not {radius!r}"
            )
        return radius

    def capped(self, first: float, power: float, horizon: int | None) -> Rate:
        """The radius `first / t**power` at the horizon, or else as t goes, kept within half."""
        half = self.domain.inner_radius / 2
        if horizon:
            return float(min(half, first / horizon**power))
        return Decay(first, power, most=half)

    def why_no_bound(self, losses: Losses) -> str | None:
        known = losses.lipschitz(self.domain)
        self.lipschitz = known if known < math.inf else self.lipschitz
        if self.lipschitz == math.inf:
            return "the bound needs the losses' Lipschitz constant: pass lipschitz="
        return super().why_no_bound(losses)

    # The methods below run compiled.

    def shrinkage(self, radius: float) -> float:
        """The factor that leaves room for the radius, and a little for rounding."""
        return (1.0 - radius / self.domain.inner_radius) * (1.0 - 1e-13)

    def direction(self, draw: Array) -> Array:
        """The part of a draw that holds its direction."""
        first = len(draw) - len(self.gradient) - 1
        return draw[first : first + len(self.gradient)]

    def aim(self, draw: Array) -> float:
        """Draw a direction within the domain's flat, and give this round's radius."""
        direction = self.direction(draw)
        self.random.normals(direction)
        self.domain.align(direction)
        scale(direction, 1.0 / math.sqrt(dot(direction, direction)))
        radius = draw[len(draw) - 1] = self.radius.at(self.rounds + 1)
        return radius

    def place(self, draw: Array, index: int, radius: float, offset: float) -> None:
        """Write one of the draw's points: the centre, plus `offset` times the direction."""
        middle, point, direction = self.domain.center, self.descent.point, self.direction(draw)
        out, factor = draw[index * len(point) : (index + 1) * len(point)], self.shrinkage(radius)
        for i in range(len(point)):
            out[i] = middle[i] + (factor * (point[i] - middle[i]) + offset * direction[i])
        self.domain.settle(out)

    def follow(self, draw: Array, value: float) -> None:
        """Descend along the estimate `(d / radius) * value * direction`."""
        direction, radius = self.direction(draw), draw[len(draw) - 1]
        slope = self.domain.freedom * value / radius
        stretched = slope / self.shrinkage(radius)
        for i in range(len(direction)):
            self.gradient[i] = stretched * direction[i]
        self.descend(radius, slope * slope)

    def descend(self, radius: float, square: float) -> None:
        """Step along `gradient`, and keep the accounts for an estimate of this squared length."""
        self.descent.take(self.gradient, self.gradient)
        rate, factor = self.descent.rate, self.shrinkage(radius)
        self.radii += radius
        self.stability += rate * square / 2
        if rate > 0.0:
            weight = factor * factor / rate
            reach = self.domain.diameter if self.weight else self.domain.outer_radius
            self.penalty += max(0.0, weight - self.weight) * reach * reach / 2
            self.weight = weight

    def locate(self, out: Array) -> None:
        middle, factor = self.domain.center, self.shrinkage(self.radius.at(self.rounds + 1))
        for i in range(len(out)):
            out[i] = middle[i] + factor * (self.descent.point[i] - middle[i])

    def act(self, draw: Array) -> None:
        radius = self.aim(draw)
        self.place(draw, 0, radius, radius)

    def certificate(self, comparator: Array) -> float:
        return self.descent_certificate()

    def descent_certificate(self) -> float:
        """Penalty plus stability, plus the cost of probing and of keeping away from the edge."""
        return self.penalty + self.stability + self.lipschitz * self.lopsidedness * self.radii
