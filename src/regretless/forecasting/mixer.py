"""Combines forecasts by one rule over the experts: ML-Poly, BOA or the prior."""

from typing import Any

import numpy as np

from regretless._jit import Array, Part
from regretless._numerics.vectors import dot
from regretless.forecasting.losses import ForecastLoss
from regretless.forecasting.row import Row, apart


class Mixer(Part):
    """Learns row by row, from the regret of the forecast that it would make now."""

    notes = 0  # how many numbers it needs to remember with each forecast

    def __init__(self, rule: Any, loss: ForecastLoss, gradient: bool = True) -> None:
        self.rule, self.loss, self.gradient = rule, loss, gradient
        self.weights, self.regrets = np.zeros(len(rule.prior)), np.zeros(len(rule.prior))

    def grow(self, series: int) -> None:
        """Make room for so many series."""

    def mix(self, row: Row, notes: Array) -> float:
        """Work out `weights`, and give the combined forecast."""
        self.rule.weigh(row.awake, self.weights)
        return dot(self.weights, row.forecasts)

    def absorb(self, row: Row, notes: Array) -> None:
        """Learn from a row's target."""
        forecast, loss = row.issued if row.fresh else self.mix(row, notes), self.loss
        slope = loss.slope(forecast, row.target, 0.0)
        regrets, forecasts, awake = self.regrets, row.forecasts, row.awake
        factor = -row.weight * slope
        for i in range(len(regrets)):
            regrets[i] = factor * awake[i] * apart(forecasts[i], forecast)
        if not self.gradient:
            for i in range(len(regrets)):
                excess = loss.value(forecast, row.target) - loss.value(forecasts[i], row.target)
                regrets[i] = row.weight * awake[i] * excess
        self.rule.record(self.regrets)

    def end_round(self, series: int) -> None:
        """Note that a forecast is wanted, after targets of some of so many series."""
