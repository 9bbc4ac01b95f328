"""Ridge regression that learns a round of rows at a time, and forgets."""

import numpy as np

from regretless._jit import Array, Part, noinline
from regretless._numerics.matrices import copy_with_ridge, factor, solve_factored
from regretless._numerics.vectors import add_scaled, assign, scale

_RENEWALS = 2000  # the fit is renewed each time the rounds have grown by one part in so many
_CHEAP = 72  # features. With more, it is renewed less often, so its cost a round stops growing.


class Ridge(Part):
    """Minimises the discounted squared errors, plus a penalty times the squared slopes.

    The penalty is one round's worth of squared features and squared targets. So units do not
    matter, and features that are small beside the target cannot get huge slopes.
    """

    def __init__(self, features: int, discount: float) -> None:
        self.discount = discount
        self.gram, self.lower = np.zeros((features, features)), np.zeros((features, features))
        self.moments, self.slopes = np.zeros(features), np.zeros(features)
        self.squares = self.mass = 0.0
        self.boost = 1.0  # raising new rows' weight is quicker than lowering the old
        self.rounds = self.due = 0

    def add(self, features: Array, target: float, weight: float) -> None:
        """Take in one row."""
        weight *= self.boost
        for i in range(len(features)):
            add_scaled(self.gram[i, : i + 1], weight * features[i], features)
        add_scaled(self.moments, weight * target, features)
        self.squares += weight * target * target

    def end_round(self) -> None:
        """Let the rows that were added count."""
        self.mass += self.boost
        self.boost /= self.discount
        self.rounds += 1
        if self.rounds >= self.due or self.boost > 1e30:
            self.refit()

    @noinline
    def refit(self) -> None:
        """Solve for the slopes."""
        gram, trace, shrink = self.gram, 0.0, 1.0 / self.boost
        for i in range(len(gram)):
            scale(gram[i], shrink)
            trace += gram[i, i]
        scale(self.moments, shrink)
        self.squares, self.mass, self.boost = self.squares * shrink, self.mass * shrink, 1.0
        costly = min(int((len(gram) / _CHEAP) ** 3), self.rounds // 8)
        self.due = self.rounds + 1 + max(self.rounds // _RENEWALS, costly)
        copy_with_ridge(self.lower, gram, (trace + self.squares) / self.mass)
        if trace > 1e-250 and factor(self.lower, len(gram)):
            assign(self.slopes, self.moments)
            solve_factored(self.lower, self.slopes)
