"""Follow the regularized leader, and Hedge."""

import math
from collections.abc import Hashable, Iterable

from regretless import _checks
from regretless._parts import Array
from regretless.geometry.domains import Domain, Simplex
from regretless.geometry.regularizers import Regularizer
from regretless.geometry.separable import Negentropy
from regretless.geometry.vectors import add_scaled, dot_with_difference, magnitude
from regretless.learners.full.base import RegularizedLearner
from regretless.learners.schedules import Rate, as_schedule, checked_horizon


class FTRL(RegularizedLearner):
    """Play the point that minimises `rate * <total loss so far, x> + regularizer(x)`.

    Parameters
    ----------
    domain, regularizer
        Any pair that makes sense.
    rate
        A number, a `Decay`, or a function of the round. Left out, it is tuned to `horizon`. With
        neither, the learner tunes itself and acts the same for any scale of the losses: on a
        bounded domain it is AdaFTRL, and on an unbounded one SOLO FTRL (both Orabona and Pal).
    horizon, lipschitz
        The number of rounds to tune for, and the size of the losses in the dual norm.
    loss_range
        If given, feedback outside it is refused.

    Notes
    -----
    Against u, regret is at most `(F(u) - min F) / rate` plus the sum of the stability terms.
    Each of those is at most `rate / 2` times the squared dual norm of the loss.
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
        if (rounds := checked_horizon(horizon)) and rate is None:
            rate = self.tuned_rate(rounds, lipschitz)
        self.schedule = as_schedule(1.0 if rate is None else rate)
        self.adaptive, self.bounded = rate is None, domain.bounded
        self.weight = 0.0 if self.adaptive else 1 / self.schedule.at(1)  # 1 / rate
        self.spread = self.step.spread() if self.adaptive else 1.0
        self.lowest = float(regularizer.value(self.start))
        self.squares = 0.0

    def learn(self, draw: Array, feedback: Array) -> None:
        step, weight = self.step, self.weight
        if not self.adaptive:
            self.weight = 1.0 / self.schedule.at(self.rounds + 2)
        add_scaled(self.totals, 1.0, feedback)
        if self.adaptive or self.rounds % 16 == 0:
            self.domain.simplify(self.totals)
        if self.audited or self.adaptive:
            step.remember()
        if self.adaptive and self.bounded:
            gap = self.gap(feedback)
            self.weight += gap / self.spread
            self.stability += gap + dot_with_difference(feedback, draw, step.last)
        elif self.adaptive:
            self.squares += self.regularizer.dual_square(feedback)
            self.weight = math.sqrt(self.squares)
        if self.weight > 0.0:  # until a loss tells points apart, the start remains the leader
            self.follow()
        if self.audited and not (self.adaptive and self.bounded):
            self.add_stability(draw, feedback, weight)
            if self.weight < weight:
                self.stability += (weight - self.weight) * (step.height() - self.lowest)

    def follow(self) -> None:
        """Move to the regularized leader."""
        self.step.follow(self.totals, 1.0 / self.weight, self.audited or self.adaptive)

    def gap(self, loss: Array) -> float:
        """How much worse the last point is than the leader that has seen its loss."""
        step = self.step
        if self.weight == 0.0:
            self.domain.minimize_linear(self.totals, step.point)
            gap = dot_with_difference(self.totals, step.last, step.point)
            for i in range(len(loss)):
                step.point[i] = step.last[i]
            return gap if gap > 1e-14 * magnitude(loss) * self.domain.diameter else 0.0
        self.follow()
        back = self.regularizer.divergence(step.last, step.last_mirror, step.point, step.mirror)
        back += dot_with_difference(step.mirror, step.last, step.point)
        gap = dot_with_difference(self.totals, step.last, step.point) + self.weight * back
        return max(gap, 0.0)

    def penalty(self, comparator: Array) -> float:
        if self.weight == 0.0:
            return 0.0
        return self.weight * (self.regularizer.value(comparator) - self.lowest)


class Hedge(FTRL):
    """Share weight among experts, when every expert's loss is revealed.

    Each weight is proportional to `exp(-rate * total loss so far)`. With no `rate` or `horizon`
    it is AdaHedge, which acts the same for any scale and offset of the losses. If you only see
    the loss of the choice you made, use `Bandit`.

    Notes
    -----
    With k experts, n rounds and losses in [0, 1], regret is at most `log(k) / rate + rate n / 8`
    on every sequence. Tuned to the horizon, that is `sqrt(n log(k) / 2)`.

    Examples
    --------
    >>> hedge = Hedge(["bus", "bike"], rate=math.log(3))
    >>> hedge.tell(hedge.ask(), {"bus": 1.0, "bike": 0.0})
    >>> round(hedge.ask().action["bike"], 2)
    0.75
    """

    def __init__(
        self,
        k: int | Iterable[Hashable],
        *,
        rate: Rate | None = None,
        horizon: int | None = None,
        loss_range: tuple[float, float] | None = None,
        maximize: bool = False,
    ) -> None:
        low, high = (0, 1) if loss_range is None else _checks.interval("loss_range", loss_range)
        super().__init__(
            Simplex(k),
            Negentropy(),
            rate=rate,
            horizon=horizon,
            lipschitz=(high - low) / 2,
            loss_range=loss_range,
            maximize=maximize,
        )
