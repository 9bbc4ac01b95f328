"""Coin betting with the estimator of Krichevsky and Trofimov (Orabona and Pal)."""

import math
from collections.abc import Hashable, Iterable

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.errors import FeedbackError
from regretless.geometry.domains import Reals
from regretless.geometry.vectors import dot
from regretless.learners.full.base import GradientLearner


class CoinBetting(GradientLearner):
    """On all of space, with no rate: bet a share of one's wealth against the mean gradient so far.

    Gradients longer than G = `lipschitz` are refused. So is one that would take the wealth past
    1e100, which happens only when the losses have no minimum.

    Notes
    -----
    With first wealth w, regret against any u is at most
    `G (w + |u| sqrt(n log(1 + 24 n^2 |u|^2 / w^2)))`.
    """

    allows_delay = False

    def __init__(
        self,
        dim: int | Iterable[Hashable] | Reals,
        *,
        wealth: float = 1.0,
        lipschitz: float = 1.0,
        maximize: bool = False,
    ) -> None:
        super().__init__(dim if isinstance(dim, Reals) else Reals(dim), maximize=maximize)
        self.wealth = self.stake = _checks.positive("wealth", wealth)
        self.lipschitz = _checks.positive("lipschitz", lipschitz)
        self.totals = np.zeros(self.domain.dim)

    def learn(self, draw: Array, feedback: Array) -> None:
        if dot(feedback, feedback) > self.lipschitz**2 * (1.0 + 1e-9):
            raise FeedbackError("the gradient's length is above lipschitz, the declared limit")
        wealth = self.wealth - dot(feedback, self.point) / self.lipschitz
        if wealth > 1e100:
            raise FeedbackError("the wealth would overflow: these losses fall without limit")
        self.wealth = wealth
        for i in range(len(feedback)):
            self.totals[i] += feedback[i] / self.lipschitz
            self.point[i] = -self.totals[i] * wealth / (self.rounds + 2)

    def certificate(self, comparator: Array) -> float:
        length, rounds = math.sqrt(dot(comparator, comparator)), float(self.rounds)
        doubt = math.log1p(24.0 * (rounds * length / self.stake) ** 2)
        return self.lipschitz * (self.stake + length * math.sqrt(rounds * doubt))
