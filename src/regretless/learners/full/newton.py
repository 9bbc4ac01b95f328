"""The Online Newton Step (Hazan, Agarwal and Kale)."""

import math

import numpy as np

from regretless import _checks
from regretless._parts import Array, duplicate
from regretless.geometry.domains import Domain, checked_domain
from regretless.geometry.matrices import add_outer, multiply
from regretless.geometry.quadratic import quadratic_solver
from regretless.geometry.vectors import add_scaled, assign, dot
from regretless.learners.full.base import GradientLearner
from regretless.learners.shell import Losses


class OnlineNewtonStep(GradientLearner):
    """Descend, and project, in the norm of the summed outer products of the gradients.

    Notes
    -----
    It is for losses f whose `exp(-exp_concavity * f)` is concave, with gradients no longer than
    G = `lipschitz`. With `gamma = min(1 / (G D), exp_concavity) / 2`, regret is at most
    `(1 + d log(1 + n (gamma G D)^2 / d)) / (2 gamma)`.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        lipschitz: float = 1.0,
        exp_concavity: float = 1.0,
        maximize: bool = False,
    ) -> None:
        super().__init__(duplicate(checked_domain(domain, bounded=True)), maximize=maximize)
        self.solver, self.size = quadratic_solver(self.domain), domain.diameter or 1.0
        slope = _checks.positive("lipschitz", lipschitz)
        self.gamma = self.safe_gamma(slope, _checks.positive("exp_concavity", exp_concavity))
        self.matrix = np.eye(domain.dim) / (self.gamma * self.size) ** 2
        self.aligned, self.pull, self.squares = np.zeros(domain.dim), np.zeros(domain.dim), 0.0

    def safe_gamma(self, lipschitz: float, exp_concavity: float) -> float:
        """The most curvature that such losses are sure to have along their gradient."""
        return min(1 / (lipschitz * self.size + 1e-300), exp_concavity) / 2

    def why_no_bound(self, losses: Losses) -> str | None:
        slope, concavity = losses.lipschitz(self.domain), losses.exp_concavity(self.domain)
        if losses.noisy or losses.delay or not concavity or slope == math.inf:
            return "the bound assumes exp-concave losses of known slope, with no noise or delay"
        if self.gamma > self.safe_gamma(slope, concavity) * (1 + 1e-12):
            return f"these losses need lipschitz={slope:.4g} and exp_concavity={concavity:.4g}"
        return super().why_no_bound(losses)

    def learn(self, draw: Array, feedback: Array) -> None:
        assign(self.aligned, feedback)
        self.domain.align(self.aligned)
        self.squares += dot(self.aligned, self.aligned)
        add_outer(self.matrix, 1.0, self.aligned)
        multiply(self.matrix, self.point, self.pull)
        add_scaled(self.pull, -1.0 / self.gamma, self.aligned)
        self.solver.minimize(self.matrix, self.pull, self.point)

    def certificate(self, comparator: Array) -> float:
        growth = self.squares * (self.gamma * self.size) ** 2 / len(comparator)
        return (1.0 + len(comparator) * math.log1p(growth)) / (2.0 * self.gamma)
