"""Mirror descent, and gradient descent."""

import math

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.geometry.domains import Domain
from regretless.geometry.regularizers import Quadratic, Regularizer
from regretless.geometry.vectors import add_scaled, assign, dot, magnitude
from regretless.learners.full.base import RegularizedLearner
from regretless.learners.schedules import Rate, as_schedule, checked_horizon


class MirrorDescent(RegularizedLearner):
    """Move to the point that minimises `rate * <loss, x> + bregman(x, present point)`.

    Parameters are those of `FTRL`. With no `rate` or `horizon`, the rate is AdaGrad's: it falls
    with the root of the summed squared dual norms, so the scale of the losses does not matter.
    On the simplex, a falling rate is safer with `FTRL`: there the divergence has no upper limit.

    Notes
    -----
    At a constant rate, regret against u is at most `bregman(u, first point) / rate` plus the
    sum of the stability terms.
    """

    def __init__(
        self,
        domain: Domain,
        regularizer: Regularizer,
        *,
        rate: Rate | None = None,
        horizon: int | None = None,
        lipschitz: float = 1.0,
        loss_range: tuple[float, float] | None = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(domain, regularizer, loss_range=loss_range, maximize=maximize)
        euclidean = type(regularizer) is Quadratic and regularizer.plain
        self.reach = domain.diameter**2 / 2  # the largest divergence to expect
        if rate is None and not (euclidean and 0 < self.reach < math.inf):
            self.reach = self.step.spread()
        if (rounds := checked_horizon(horizon)) and rate is None:
            rate = math.sqrt(2 * self.reach / rounds) / _checks.positive("lipschitz", lipschitz)
        self.schedule = as_schedule(1.0 if rate is None else rate)
        self.adaptive = rate is None
        self.aligned = np.zeros(domain.dim)
        self.rate = self.squares = 0.0
        # The penalty is the sum of bregman(u, x_t) times each rise in 1 / rate. That is
        # weight * F(u) - <mirrors, u - start> - heights, so u need not be known in advance.
        self.weight = self.heights = 0.0
        self.mirrors = np.zeros(domain.dim)

    def learn(self, draw: Array, feedback: Array) -> None:
        step = self.step
        rate = self.adagrad(feedback) if self.adaptive else self.schedule.at(self.rounds + 1)
        self.rate = rate
        if rate == 0.0:
            return
        if self.audited:
            self.add_penalty(1.0 / rate)
            add_scaled(self.totals, 1.0, feedback)
            step.remember()
        add_scaled(step.mirror, -rate, feedback)
        step.solve()
        if self.audited:
            self.add_stability(draw, feedback, self.weight)

    def adagrad(self, loss: Array) -> float:
        """The self-tuned rate, or 0 until some loss tells points apart."""
        assign(self.aligned, loss)
        self.domain.align(self.aligned)
        if magnitude(self.aligned) > 1e-14 * magnitude(loss):
            self.squares += self.regularizer.dual_square(self.aligned)
        return math.sqrt(self.reach / self.squares) if self.squares > 0.0 else 0.0

    def add_penalty(self, weight: float) -> None:
        """Count the divergence from the present point, by how much 1 / rate has risen."""
        step, rise = self.step, weight - self.weight
        if rise != 0.0:
            lean = dot(step.mirror, self.start) - dot(step.mirror, step.point)
            self.heights += rise * (step.height() + lean)
            add_scaled(self.mirrors, rise, step.mirror)
            self.weight = weight

    def penalty(self, comparator: Array) -> float:
        if self.weight == 0.0:
            return 0.0
        height = self.weight * self.regularizer.value(comparator)
        lean = dot(self.mirrors, comparator) - dot(self.mirrors, self.start)
        rounding = 1e-14 * (abs(height) + abs(self.heights))  # far from the origin, these cancel
        return height - lean - self.heights + rounding


class GradientDescent(MirrorDescent):
    """Step against the gradient, then project onto the domain (Zinkevich).

    With no `rate` or `horizon` it uses AdaGrad's rate, `D / sqrt(2 Q)`, where D is the diameter
    and Q the sum of the squared gradients.

    Notes
    -----
    Regret is at most `D sqrt(2 Q)` self-tuned, and `G D sqrt(n)` tuned to n rounds of gradients
    no longer than G.

    Examples
    --------
    >>> from regretless import Box
    >>> descent = GradientDescent(Box(-1, 1), rate=0.5)
    >>> descent.tell(descent.ask(), [1.0])
    >>> descent.ask().action
    array([-0.5])
    """

    def __init__(
        self,
        domain: Domain,
        *,
        rate: Rate | None = None,
        horizon: int | None = None,
        lipschitz: float = 1.0,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            domain, Quadratic(), rate=rate, horizon=horizon, lipschitz=lipschitz, maximize=maximize
        )
