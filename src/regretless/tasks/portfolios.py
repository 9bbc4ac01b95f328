"""Learners for portfolios alone. Each is told the gradient of minus the logarithm of growth."""

import numpy as np

from regretless import _checks
from regretless._parts import Array, constant
from regretless.geometry.domains import Simplex
from regretless.geometry.matrices import add_outer
from regretless.geometry.quadratic import quadratic_solver
from regretless.geometry.vectors import add_scaled, dot, fill, scale, total
from regretless.learners.full.base import GradientLearner


class Constant(GradientLearner):
    """Rebalances to the same weights each period, or with `hold` never trades again."""

    def __init__(self, weights: Array, hold: bool = False) -> None:
        super().__init__(Simplex(len(weights)))
        self.point[:], self.hold = weights, hold

    def learn(self, draw: Array, feedback: Array) -> None:
        for i in range(len(feedback) if self.hold else 0):
            self.point[i] *= -feedback[i]


class NewtonPortfolio(GradientLearner):
    """The Online Newton Step as Agarwal, Hazan, Kale and Schapire give it for portfolios."""

    def __init__(self, assets: int, beta: float = 1.0, delta: float = 1 / 8) -> None:
        super().__init__(Simplex(assets))
        self.solver, self.matrix = quadratic_solver(self.domain), np.eye(assets)
        self.gain = _checks.positive("delta", delta) * (1 + 1 / _checks.positive("beta", beta))
        self.pull = np.zeros(assets)

    def learn(self, draw: Array, feedback: Array) -> None:
        add_outer(self.matrix, 1.0, feedback)
        add_scaled(self.pull, -self.gain, feedback)
        self.solver.minimize(self.matrix, self.pull, self.point)


class Universal(GradientLearner):
    """Cover's portfolio: the mean of all constant ones, weighted by their wealth so far.

    For two assets the integral is by quadrature. For more it is an estimate, from a few thousand
    fixed uniform samples, rotated so that every asset is treated alike on average.
    """

    def __init__(self, assets: int) -> None:
        super().__init__(Simplex(_checks.count("the number of assets", assets, most=4000)))
        if assets == 2:
            nodes, self.wealths = np.polynomial.legendre.leggauss(200)
            self.mixtures = constant([(1 + nodes) / 2, (1 - nodes) / 2])
        else:
            samples = np.random.default_rng(0).dirichlet(np.ones(assets), 1 + 4000 // assets)
            self.mixtures = constant(np.vstack([np.roll(samples, i, 1) for i in range(assets)]).T)
            self.wealths = np.ones(self.mixtures.shape[1])
        self.growths = np.zeros(len(self.wealths))

    def learn(self, draw: Array, feedback: Array) -> None:
        wealths, growths = self.wealths, self.growths
        fill(growths, 0.0)
        for i in range(len(feedback)):
            add_scaled(growths, -feedback[i], self.mixtures[i])
        for j in range(len(wealths)):
            wealths[j] *= growths[j]
        scale(wealths, 1.0 / total(wealths))
        for i in range(len(feedback)):
            self.point[i] = dot(wealths, self.mixtures[i])
