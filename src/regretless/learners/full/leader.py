"""Follow the leader."""

import numpy as np

from regretless._parts import Array, duplicate
from regretless.geometry.domains import Domain, checked_domain
from regretless.geometry.vectors import add_scaled, dot_with_difference
from regretless.learners.full.base import GradientLearner


class FollowTheLeader(GradientLearner):
    """Play the point that has lost least so far. Ties go to the middle of the tied points.

    Notes
    -----
    Regret is at most the sum of `<loss_t, x_t - x_{t+1}>`, the cost of changing leader. That is
    small when one leader stays ahead, and linear in the rounds when an adversary alternates them.
    """

    def __init__(self, domain: Domain, *, maximize: bool = False) -> None:
        super().__init__(duplicate(checked_domain(domain, bounded=True)), maximize=maximize)
        self.totals = np.zeros(domain.dim)
        self.stability = 0.0

    def learn(self, draw: Array, feedback: Array) -> None:
        add_scaled(self.totals, 1.0, feedback)
        self.domain.simplify(self.totals)
        self.domain.minimize_linear(self.totals, self.point)
        self.stability += dot_with_difference(feedback, draw, self.point)

    def certificate(self, comparator: Array) -> float:
        return self.stability
