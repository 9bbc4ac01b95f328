"""Fixed share (Herbster and Warmuth)."""

import math
from collections.abc import Hashable, Iterable

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.geometry import vectors
from regretless.geometry.domains import Simplex
from regretless.learners.full.base import GradientLearner
from regretless.learners.schedules import checked_horizon


def switching_cost(k: int, switches: int, rounds: int) -> tuple[float, float]:
    """The best share, and the log of the prior odds against a sequence with these switches."""
    share = min(switches / max(rounds - 1, 1), 0.5)
    cost = (switches + 1) * math.log(max(k, 2)) - max(rounds - 1 - switches, 0) * math.log1p(-share)
    return share, cost - (switches * math.log(share) if share else 0.0)


class FixedShare(GradientLearner):
    """Exponential weights that hand a small `share` back to all experts each round.

    No weight falls below `share / k`, so a new leader is picked up quickly.

    Parameters
    ----------
    switches, horizon
        How often the best expert may change, and in how many rounds. Without the horizon, the
        share falls like `switches / t` and the rate tunes itself to any scale of the losses.
    rate, share
        Set these to override the tuning.

    Notes
    -----
    Tuned to n rounds of losses in [0, 1], regret against any sequence of experts with m switches
    is at most `sqrt(n C / 2)`, where C is about `(m + 1) log k + m log(e n / m)`.
    """

    def __init__(
        self,
        k: int | Iterable[Hashable],
        *,
        switches: int = 1,
        horizon: int | None = None,
        rate: float | None = None,
        share: float | None = None,
        loss_range: tuple[float, float] | None = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(Simplex(k), loss_range=loss_range, maximize=maximize)
        self.switches, count = _checks.count("switches", switches, 0), self.domain.dim
        if rounds := checked_horizon(horizon):
            tuned, cost = switching_cost(count, self.switches, rounds)
            width = 1.0 if loss_range is None else self.high - self.low
            share = tuned if share is None else share
            rate = math.sqrt(8 * cost / rounds) / width if rate is None else rate
        self.falling, self.adaptive = share is None, rate is None
        self.share = 0.0 if share is None else _checks.number("share", share, 0, 0.999)
        self.weight = 0.0 if rate is None else 1 / _checks.positive("rate", rate)
        self.scores = np.full(count, math.log(count))  # minus the logarithms of the weights
        self.depth = math.log(count)  # how large a score can be
        self.penalty = self.weight * self.depth
        self.stability = self.gaps = 0.0

    def learn(self, draw: Array, feedback: Array) -> None:
        point, scores, best = self.point, self.scores, vectors.least(feedback)
        if self.adaptive:
            spread = vectors.greatest(feedback) - best
            weight = max(
                self.weight or spread, self.gaps / math.log(len(point) * (self.rounds + 2.0))
            )
            self.penalty += (weight - self.weight) * self.depth
            self.weight = weight
        if self.weight == 0.0:
            return
        lateness = vectors.dot_with_difference(feedback, draw, point)
        mean, rate = vectors.dot(feedback, point) - best, 1.0 / self.weight
        for i in range(len(point)):
            scores[i] += rate * (feedback[i] - best)
        mixed = vectors.softmin(scores, point)
        vectors.shift(scores, -mixed)
        self.gaps += max(0.0, mean - self.weight * mixed)
        self.stability += lateness
        if self.falling:
            self.share = self.switches / (self.rounds + 2.0 + 2.0 * self.switches)
        if self.share > 0.0:
            for i in range(len(point)):
                point[i] += self.share * (1.0 / len(point) - point[i])
                scores[i] = -math.log(point[i])
            self.penalty -= self.weight * math.log1p(-self.share)
        self.depth = vectors.greatest(scores)

    def certificate(self, comparator: Array) -> float:
        return self.penalty + self.gaps + self.stability
