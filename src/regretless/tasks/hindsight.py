"""The best fixed weights, with the whole table known."""

import numpy as np

from regretless._calls import call
from regretless._checks import MOST_DENSE
from regretless._parts import Array, constant
from regretless.environments import Environment
from regretless.experiments.solver import best_fixed_point
from regretless.geometry.domains import Simplex
from regretless.geometry.quadratic import quadratic_solver
from regretless.geometry.vectors import assign, dot, scale
from regretless.tasks.forecast_losses import LOG, SQUARE, ForecastLoss


class _Mixtures(Environment):
    """The loss of a mixture of each row's forecasts."""

    def __init__(self, forecasts: Array, targets: Array, loss: ForecastLoss) -> None:
        super().__init__(forecasts.shape[1])
        self.forecasts, self.targets, self.loss = constant(forecasts), constant(targets), loss
        self.unit, self.row = float(np.abs(forecasts - targets[:, None]).mean()), 0

    def advance(self, t: int) -> int:
        self.row = t
        return t + 1

    def value(self, x: Array) -> float:
        return self.loss.value(dot(x, self.forecasts[self.row]), self.targets[self.row])

    def support(self, x: Array, softness: float, out: Array) -> float:
        forecast, target = dot(x, self.forecasts[self.row]), self.targets[self.row]
        slope = self.loss.slope(forecast, target, softness * self.unit)
        assign(out, self.forecasts[self.row])
        scale(out, slope)
        smooth = self.loss.kind == SQUARE or self.loss.kind == LOG
        return self.value(x) if smooth else slope * (forecast - target)


def _definite(matrix: Array) -> Array:
    """Adding a constant changes nothing on the simplex, and steadies the solve."""
    size = matrix.diagonal().mean() + 1e-200
    return np.asarray(matrix + size * (0.01 + 1e-12 * np.eye(len(matrix))))


def best_mixture(forecasts: Array, targets: Array, loss: ForecastLoss) -> Array:
    """The convex weights of least loss. They are exact for the square loss."""
    simplex = Simplex(forecasts.shape[1])
    if loss.kind != SQUARE or simplex.dim > MOST_DENSE:
        return best_fixed_point(_Mixtures(forecasts, targets, loss), simplex, len(targets), 0)[0]
    gram = np.zeros((simplex.dim, simplex.dim))
    for first in range(0, len(targets), 4096):
        errors = forecasts[first : first + 4096] - targets[first : first + 4096, None]
        gram += errors.T @ errors
    gram = _definite(gram)
    weights: Array = np.eye(1, simplex.dim, int(gram.diagonal().argmin()))[0]
    call(quadratic_solver(simplex).minimize, gram, np.zeros(simplex.dim), weights)
    return weights


def best_rebalanced(relatives: Array) -> Array:
    """The constant weights of greatest wealth, by Newton's method.

    The curvature hardly changes, so it is worked out again only when progress slows.
    """
    solver, gap = quadratic_solver(Simplex(relatives.shape[1])), np.inf
    weights, curve = np.full(relatives.shape[1], 1 / relatives.shape[1]), None
    growth = relatives @ weights
    for _ in range(200):
        slope = (1 / growth) @ relatives - len(relatives)
        before, gap = gap, slope.max()  # the most by which the log of wealth can still rise
        if gap <= 1e-12 * len(relatives):
            break
        if curve is None or gap > 0.5 * before:
            scaled = relatives / growth[:, None] - 1
            curve = _definite(scaled.T @ scaled)
        goal = np.eye(1, len(weights), int(slope.argmax()))[0]
        call(solver.minimize, curve, curve @ weights + slope, goal)
        change, length = relatives @ goal - growth, 1.0
        while length > 1e-9 and (
            (rise := length * change / growth).min() <= -0.999 or np.log1p(rise).sum() < -1e-13
        ):
            length /= 2
        weights, growth = weights + length * (goal - weights), growth + length * change
    return weights
