"""The default: Hedge blends three candidates, and Hedge again weighs that against the mean."""

import math

import numpy as np

from regretless._jit import Array, Part, constant, noinline
from regretless._numerics.vectors import add_scaled, fill
from regretless.forecasting.candidates import RecentForm, Regression, RoundHedge
from regretless.forecasting.losses import ForecastLoss
from regretless.forecasting.row import Row, apart
from regretless.learners.full.ada_hedge import HedgeRule

MOST_REGRESSED = 200  # with more experts than this, the regression is left out
ON_MEAN = 0.9  # the gate's prior on the plain average
BLENDED = 0.99  # the blend's discount a round
BOLDNESS = 0.5  # each Hedge's rate rises by this share for each factor of e in the series
MEAN, BLEND = 0, 1  # the gate's two experts
HEDGE, FORM, REGRESSION, BLENDED_FORECAST = range(4)  # the notes: each one's forecast


class Auto(Part):
    """A round is all the targets that arrive between two forecasts.

    The blend and the gate are judged on the forecasts that were really made, so they learn what
    works despite a delay. The gate is judged on the loss itself, which gives the bound.
    """

    notes = 4

    def __init__(self, prior: Array, loss: ForecastLoss, convex: bool) -> None:
        count, self.loss = len(prior), loss
        self.regressed = not convex and count <= MOST_REGRESSED
        self.hedge, self.form = RoundHedge(prior), RecentForm(count, loss)
        self.regression = Regression(count if self.regressed else 1)
        self.blend = RoundHedge(constant(np.full(3, 1 / 3)), BLENDED)
        self.candidates = constant([1, 1, self.regressed])  # those that are awake
        self.gate, self.gate_regrets = HedgeRule(constant([ON_MEAN, 1 - ON_MEAN])), np.zeros(2)
        self.weights = np.zeros(count)

    def grow(self, series: int) -> None:
        """Make room for so many series."""
        self.form.grow(series)
        self.regression.grow(series)

    def bound(self, regret: float) -> float:
        """The gate's bound against the mean, plus what of the `regret` it has not been told."""
        return self.gate.bound(MEAN) + max(regret - float(self.gate.regrets[MEAN]), 0.0)

    # The methods below run compiled.

    def mix(self, row: Row, notes: Array) -> float:
        """Work out `weights`, note each layer's forecast, and give the combined one."""
        notes[HEDGE], notes[FORM] = self.hedge.mix(row.forecasts, row.awake), self.form.mix(row)
        notes[REGRESSION] = self.regression.mix(row) if self.regressed else row.mean
        notes[BLENDED_FORECAST] = self.blend.mix(notes[:BLENDED_FORECAST], self.candidates)
        trust, shares, weights = self.gate.weights[BLEND], self.blend.weights, self.weights
        for i in range(len(weights)):
            blended = shares[HEDGE] * self.hedge.weights[i] + shares[FORM] * self.form.weights[i]
            weights[i] = (1.0 - trust) * row.shares[i] + trust * blended
        if self.regressed:
            add_scaled(weights, trust * shares[REGRESSION], self.regression.weights)
        return float(row.mean + trust * apart(notes[BLENDED_FORECAST], row.mean))

    def absorb(self, row: Row, notes: Array) -> None:
        """Take in a row's target. `notes` are those of the time when the forecast was made."""
        if row.belief == 0.0:
            return
        row.weight *= row.belief
        self.teach(self.hedge, row.forecasts, row.awake, row)
        self.teach(self.blend, notes[:BLENDED_FORECAST], self.candidates, row)
        self.form.add(row)
        if self.regressed:
            self.regression.add(row)
        if apart(notes[BLENDED_FORECAST], row.mean):
            paid = self.loss.value(row.issued, row.target)
            weight = row.belief * row.weight  # twice over, as the gate never forgets
            for expert, own in enumerate((row.mean, notes[BLENDED_FORECAST])):
                self.gate_regrets[expert] += weight * (paid - self.loss.value(own, row.target))

    def teach(self, hedge: RoundHedge, forecasts: Array, awake: Array, row: Row) -> None:
        """Give a Hedge the loss's slope at the forecast that it would make now."""
        mixed = hedge.mix(forecasts, awake)
        hedge.add(forecasts, awake, mixed, row.weight * self.loss.slope(mixed, row.target, 0.0))

    @noinline
    def end_round(self, series: int) -> None:
        """Let the targets count. A round of many series is less a matter of luck than one."""
        self.gate.boldness = boldness = 1.0 + BOLDNESS * math.log(series)
        self.hedge.end_round(boldness)
        self.blend.end_round(boldness)
        self.gate.record(self.gate_regrets)
        fill(self.gate_regrets, 0.0)
        if self.regressed:
            self.regression.ridge.end_round()
