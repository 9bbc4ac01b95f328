"""The portfolios that `backtest` names. Each is told the gradient of minus log growth."""

import copy
from typing import Any

import numpy as np

from regretless import _checks
from regretless._jit import Array, constant
from regretless._numerics.vectors import add_scaled, dot, fill, scale, total
from regretless.core.learner import Learner
from regretless.errors import SettingsError, suggest
from regretless.geometry.domains import Simplex
from regretless.geometry.newton import NewtonStep
from regretless.learners.full.base import GradientLearner
from regretless.learners.full.ftrl import Hedge
from regretless.portfolios.hindsight import best_rebalanced

METHODS = "eg", "ons", "universal", "bcrp", "market", "best-stock", "uniform"
_OWNERS = {"rate": "eg", "beta": "ons", "delta": "ons"}  # the method that takes each option


class Constant(GradientLearner):
    """Rebalances to the same weights each period, or with `hold` never trades again."""

    def __init__(self, weights: Array, hold: bool = False) -> None:
        super().__init__(Simplex(len(weights)))
        self.point[:], self.hold = weights, hold

    def learn(self, draw: Array, feedback: Array) -> None:
        if self.hold:
            for i in range(len(feedback)):
                self.point[i] *= -feedback[i]


class NewtonPortfolio(GradientLearner):
    """The Online Newton Step as Agarwal, Hazan, Kale and Schapire give it for portfolios.

    It follows the regularized leader on a parabola of curvature `beta` at each period's log growth.
    With `beta=1/2` that lies above the log, unless an asset grows 2.6 times as much as the whole
    portfolio in one period. Then regret in log wealth against every constant portfolio is at most

        beta * ridge / 2 + log det(I + sum of outer(gradient, gradient) / ridge) / (2 beta)

    The paper's experiments shrink each step by `delta=1/8`, which has no guarantee.
    """

    def __init__(self, assets: int, beta: float, delta: float, ridge: float) -> None:
        super().__init__(Simplex(assets))
        rate = _checks.positive("delta", delta) * (1 + 1 / _checks.positive("beta", beta))
        self.step = NewtonStep(self.domain, ridge, rate, lazy=True)

    def learn(self, draw: Array, feedback: Array) -> None:
        self.step.take(feedback, self.point)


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


def portfolio_for(method: Any, relatives: Array, names: Any = None, **options: Any) -> Learner:
    """A new learner, from a method's name and the options that are not None, or from a learner."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if _OWNERS[name] != method:
            raise SettingsError(f"{name} does not go with the method {method!r}")
    assets = relatives.shape[1]
    if isinstance(method, Learner):
        return copy.copy(_checked(method, assets, names))
    match method:
        case "eg":
            return Hedge(assets, rate=given.get("rate", 0.05))
        case "ons" if given:
            return NewtonPortfolio(assets, given.get("beta", 1.0), given.get("delta", 1 / 8), 1.0)
        case "ons":
            return NewtonPortfolio(assets, beta=1 / 2, delta=1.0, ridge=assets)
        case "universal":
            return Universal(assets)
        case "bcrp":
            return Constant(best_rebalanced(_filled(relatives)))
        case "market" | "uniform":
            return Constant(np.full(assets, 1 / assets), hold=method == "market")
        case "best-stock":
            best = int(np.log(_filled(relatives)).sum(axis=0).argmax())
            return Constant(np.eye(1, assets, best)[0])
    raise SettingsError(f"there is no method {method!r}; {suggest(method, METHODS)}")


def _filled(relatives: Array) -> Array:
    """For hindsight, an asset that is not listed does as well as an even mix of the others."""
    if not np.isnan(relatives.sum()):
        return relatives
    return np.where(np.isnan(relatives), np.nanmean(relatives, axis=1, keepdims=True), relatives)


def _checked(learner: Learner, assets: int, names: Any) -> Learner:
    domain = learner.domain
    weighs = isinstance(domain, Simplex) and learner.sees in ("gradient", "values")
    if (
        not weighs
        or learner.action_space.width != assets
        or domain.dim != assets
        or learner.maximize
    ):
        raise SettingsError(
            f"the learner must minimise, with one point of Simplex({assets}) a round"
        )
    if names and domain.names not in (None, tuple(names)):
        raise SettingsError("the learner's names must be the table's columns, in order")
    return learner
