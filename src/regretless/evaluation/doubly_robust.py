"""The doubly robust estimate of a policy's mean outcome (Dudík, Langford and Li)."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from regretless._jit import Array, Part, bind, stretches
from regretless._numerics.vectors import scale
from regretless.core.contexts import read_contexts
from regretless.errors import TableError
from regretless.models.regressions import ArmRegressions

_MOST_COVARIANCES = 2**26
_CLIP = 5.0  # standard deviations of a feature


class _Pass(Part):
    """Predicts each row from those before it, so that a log from a learner gives no bias."""

    def __init__(
        self, design: Array, outcomes: Array, trust: Array, taken: Any, policy: Array
    ) -> None:
        self.design, self.outcomes, self.trust = design, outcomes, trust
        self.taken, self.policy = taken, policy
        self.model = ArmRegressions(policy.shape[1], design.shape[1], 1 / design.shape[1])
        self.model.covariances[:, 0, 0] = 1.0
        self.expected, self.predicted = np.zeros(len(design)), np.zeros(len(design))

    def run(self, first: int, stop: int) -> None:
        for t in range(first, stop):
            row, root = self.design[t], math.sqrt(self.trust[t])
            for action, chance in enumerate(self.policy[t]):
                if chance > 0.0:
                    self.expected[t] += chance * self.model.mean(action, row)
            self.predicted[t] = self.model.mean(self.taken[t], row)
            if root > 0.0:
                scale(row, root)
                self.model.observe(self.taken[t], row, root * self.outcomes[t])


def doubly_robust(
    outcomes: Array, weights: Array, contexts: Any, taken: Any, policy: Array | None, level: float
) -> tuple[float, tuple[float, float]]:
    """The estimate and an approximate interval.

    With the target's `policy`, there is a regression for each action. Without, there is one of the
    target's own outcome, on the rows as it would weigh them.
    """
    known, rounds = read_contexts(contexts), len(outcomes)
    if known.count != rounds:
        raise TableError(f"there are {rounds:,} outcomes, but contexts has {known.count:,}")
    design = np.c_[np.ones(rounds), known.standardised().design().clip(-_CLIP, _CLIP)]
    trust = np.ones(rounds)
    if policy is None or policy.shape[1] * design.shape[1] ** 2 > _MOST_COVARIANCES:
        taken, policy, trust = np.zeros_like(taken), np.ones((rounds, 1)), weights
    middle = float(outcomes.mean())
    fit = _Pass(np.ascontiguousarray(design), outcomes - middle, trust, taken, policy)
    run = bind(fit.run, 0, 0)
    for first, stop in stretches(rounds):
        run(first, stop)
    terms = middle + fit.expected + weights * (outcomes - middle - fit.predicted)
    error = float(terms.std(ddof=1)) / math.sqrt(rounds) if rounds > 1 else math.inf
    mean, half = float(terms.mean()), NormalDist().inv_cdf((1 + level) / 2) * error
    return mean, (mean - half, mean + half)
