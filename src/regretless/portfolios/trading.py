"""Trades to a learner's weights, period after period."""

import math

import numpy as np

from regretless._jit import Array, call, jit, noinline, reduction
from regretless._numerics.vectors import scale, total
from regretless.core.columns import Mask
from regretless.core.learner import Learner
from regretless.experiments.loop import Loop


@jit
@reduction
def _hold(wanted: Array, held: Array, relatives: Array, weights: Array) -> tuple[float, float]:
    """Copy `wanted` into `weights`. Give the share of wealth traded, and the wealth's growth."""
    moved = growth = 0.0
    for i in range(len(held)):
        weights[i] = wanted[i]
        moved += abs(wanted[i] - held[i])
        growth += wanted[i] * relatives[i]
    return moved / 2, growth


@jit
def restrict(wanted: Array, relatives: Array, out: Array) -> None:
    """Write the weights among the assets that are listed: even ones, if none is wanted."""
    for i in range(len(out)):
        out[i] = 0.0 if math.isnan(relatives[i]) else wanted[i]
    if not total(out) > 1e-200:
        for i in range(len(out)):
            out[i] = 0.0 if math.isnan(relatives[i]) else 1.0
    scale(out, 1.0 / total(out))


class _Trader(Loop):
    """To the learner, an asset that is not listed does just as well as the portfolio."""

    def __init__(self, learner: Learner, relatives: Array) -> None:
        periods, assets = relatives.shape
        super().__init__(learner, periods)
        self.relatives, self.sees_gradient = relatives, learner.sees == "gradient"
        self.weights = np.empty((periods + 1, assets))
        self.growths, self.traded = np.empty(periods), np.empty(periods)
        self.held = np.zeros(assets)  # the weights after prices have moved
        self.wanted, self.filled = np.zeros(assets), np.zeros(assets)

    def answer(self, t: int, draw: Array) -> Array:
        row, held, weights = self.relatives[t], self.held, self.weights[t]
        feedback: Array = self.learner.feedback
        self.traded[t], growth = _hold(draw, held, row, weights)
        if math.isnan(growth):
            growth, row = self.hold_listed(t, draw), self.filled
        self.growths[t], inverse = growth, 1.0 / growth
        for i in range(len(row)):
            held[i] = weights[i] * row[i] * inverse
        if self.sees_gradient:
            for i in range(len(row)):
                feedback[i] = -row[i] * inverse
        else:
            feedback[0] = -math.log(growth)
        return feedback

    @noinline
    def hold_listed(self, t: int, draw: Array) -> float:
        """Trade among the assets that are listed, fill in the others, and give the growth."""
        row, filled = self.relatives[t], self.filled
        restrict(draw, row, self.wanted)
        for i in range(len(row)):
            filled[i] = 0.0 if math.isnan(row[i]) else row[i]
        self.traded[t], growth = _hold(self.wanted, self.held, filled, self.weights[t])
        for i in range(len(row)):
            filled[i] = growth if math.isnan(row[i]) else row[i]
        return growth


def trade(learner: Learner, relatives: Array, listed: Mask) -> tuple[Array, Array, Array]:
    """The weights of each period and of the one after; each period's growth, and share traded."""
    trader = _Trader(learner, relatives)
    trader.play_all(len(relatives))
    call(learner.locate, trader.weights[-1])
    if not listed.all():
        restrict(trader.weights[-1].copy(), np.where(listed, 1.0, math.nan), trader.weights[-1])
    return trader.weights, trader.growths, trader.traded
