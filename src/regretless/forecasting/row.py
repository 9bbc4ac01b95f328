"""One row of forecasts, as every way to combine them sees it."""

import math

import numpy as np

from regretless._jit import Array, Part, jit, reduction

ROUNDING = 1e-13  # forecasts that differ by less than this share of their size are equal


class Row(Part):
    """The experts' forecasts, and when it is known, their target.

    Attributes
    ----------
    forecasts, awake, deviations
        Each expert's forecast, 1, and its distance from the mean. All are 0 for one that is asleep.
    shares, mean
        The prior over the experts awake, and their forecast under it: the plain average.
    issued
        The combined forecast that was given out.
    fresh
        Whether it is the row that was last mixed, and nothing has been learned since.
    round, wait
        How many rounds have ended, and how many it took for its target to count.
    unit, weight
        The unit of its series, and the factor that turns its loss into that unit.
    belief
        1, or less if it is too large to be believed.
    """

    def __init__(self, prior: Array) -> None:
        self.prior, self.series, self.horizon = prior, 0, 0
        self.forecasts, self.awake = np.zeros(len(prior)), np.zeros(len(prior))
        self.deviations, self.shares = np.zeros(len(prior)), np.zeros(len(prior))
        self.mean = self.issued = self.target = 0.0
        self.fresh, self.round, self.wait = False, 0, 1.0
        self.unit, self.weight, self.belief = 1.0, 1.0, 1.0

    def load(self, forecasts: Array) -> bool:
        """Take forecasts that may have gaps. False if there is nothing else."""
        mass, total = _split(forecasts, self.prior, self.forecasts, self.awake)
        if mass == 0.0:
            return False
        self.mean = mean = total / mass
        given, awake, inverse = self.forecasts, self.awake, 1.0 / mass
        for i in range(len(given)):
            self.shares[i] = awake[i] * self.prior[i] * inverse
        for i in range(len(given)):
            self.deviations[i] = awake[i] * apart(given[i], mean)
        return True


@jit
@reduction
def _split(forecasts: Array, prior: Array, given: Array, awake: Array) -> tuple[float, float]:
    """Write the forecasts and who is awake. Give the prior's mass on them, and its sum of them."""
    mass = total = 0.0
    for i in range(len(given)):
        missing = math.isnan(forecasts[i])
        own, present = 0.0 if missing else forecasts[i], 0.0 if missing else 1.0
        given[i], awake[i] = own, present
        mass += present * prior[i]
        total += own * prior[i]
    return mass, total


@jit
def apart(one: float, other: float) -> float:
    """The difference between two forecasts, or 0 if it is only rounding."""
    return one - other if abs(one - other) > ROUNDING * abs(other) else 0.0
