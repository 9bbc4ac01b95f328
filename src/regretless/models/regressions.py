"""A Bayesian linear regression for each arm, by recursive least squares."""

import numpy as np

from regretless._jit import Array, noinline
from regretless._numerics.matrices import padded
from regretless._numerics.vectors import add_scaled, dot, fill
from regretless.models.per_arm import PerArm


class ArmRegressions(PerArm):
    """Each arm's slopes have a normal law. A row may be shorter than the room that they have."""

    def __init__(self, count: int, width: int, variance: float = 1.0) -> None:
        super().__init__(count)
        self.priors, self.gain = np.full(width, variance), np.zeros(width)
        self.slopes = np.zeros((count, width))
        self.covariances = np.tile(variance * np.eye(width), (count, 1, 1))

    def add_arm(self) -> None:
        self.slopes = np.vstack([self.slopes, self.slopes.mean(axis=0)])
        self.covariances = np.concatenate([self.covariances, np.diag(self.priors)[None]])

    def remove_arm(self, arm: int) -> None:
        self.slopes = np.delete(self.slopes, arm, 0)
        self.covariances = np.delete(self.covariances, arm, 0)

    def grow(self, room: int) -> None:
        """Make room for longer rows."""
        self.priors, self.gain = padded(self.priors, (room,), 1), padded(self.gain, (room,))
        self.slopes = padded(self.slopes, (len(self.slopes), room))
        self.covariances = padded(self.covariances, (len(self.slopes), room, room))

    # The methods below run compiled.

    @noinline
    def restart(self, first: int, width: int) -> None:
        """Put the slopes from `first` up to `width` back to their `priors`."""
        for arm in range(len(self.slopes)):
            covariance = self.covariances[arm]
            fill(self.slopes[arm, first:], 0.0)
            for i in range(width):
                fill(covariance[i, (first if i < first else 0) : width], 0.0)
                if i >= first:
                    covariance[i, i] = self.priors[i]

    def mean(self, arm: int, row: Array) -> float:
        """The prediction."""
        return dot(row, self.slopes[arm])

    @noinline
    def variance(self, arm: int, row: Array) -> float:
        """The variance of the prediction."""
        gain, covariance = self.gain[: len(row)], self.covariances[arm]
        fill(gain, 0.0)
        for i in range(len(row)):
            if row[i] != 0.0:
                add_scaled(gain, row[i], covariance[i])
        return max(dot(row, gain), 1e-12)

    @noinline
    def update(self, arm: int, width: int, step: float, shrink: float) -> None:
        """Take in the row whose `variance` was the last that was worked out.

        With normal noise, `shrink` is 1 / (noise + variance), and `step` is the error times that.
        """
        gain, covariance = self.gain[:width], self.covariances[arm]
        add_scaled(self.slopes[arm, :width], step, gain)
        for i in range(width):
            add_scaled(covariance[i, :width], -shrink * gain[i], gain)

    def observe(self, arm: int, row: Array, target: float) -> float:
        """Take in a row with noise of variance 1. Gives the variance that its prediction had."""
        variance = self.variance(arm, row)
        shrink = 1.0 / (1.0 + variance)
        self.update(arm, len(row), shrink * (target - self.mean(arm, row)), shrink)
        return variance
