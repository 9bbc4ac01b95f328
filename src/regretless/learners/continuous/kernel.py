"""The one-dimensional kernel method (Bubeck, Lee and Eldan)."""

import math
from typing import Any

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.errors import SettingsError
from regretless.geometry import vectors
from regretless.geometry.domains import Domain
from regretless.learners.continuous.base import ValueLearner
from regretless.learners.shell import Losses


class KernelMethod(ValueLearner):
    """Exponential weights on a grid of an interval, playing between a drawn point and the mean.

    Bubeck and Eldan proved that regret of order `sqrt(n)` is possible for any convex losses, but
    gave no algorithm. This later method reaches it in one dimension.

    Notes
    -----
    For convex losses in [0, 1] with slope at most G on [0, 1], a grid of `N = sqrt(n)` points and
    `V = 2 (1 + log n)`, expected regret is at most `2 sqrt(2 n V log N) + 3 G + G n / (2 (N - 1))`.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int = 10_000,
        loss_range: tuple[float, float] = (0, 1),
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(domain, notes=4, seed=seed, maximize=maximize)
        if domain.freedom != 1:
            raise SettingsError(f"the kernel method needs one dimension, and {domain!r} has more")
        self.low, self.high = _checks.interval("loss_range", loss_range)
        self._prepare()
        self.horizon = max(4, _checks.count("horizon", horizon, most=10**12))
        self.grid = np.linspace(0, 1, math.ceil(math.sqrt(self.horizon)))
        tilt = np.arange(1.0, domain.dim + 1)
        self.ends = np.array([domain.linear_minimizer(tilt), domain.linear_minimizer(-tilt)])
        self.weights = np.full(len(self.grid), 1 / len(self.grid))
        self.scores, self.variance = np.zeros(len(self.grid)), 2 * (1 + math.log(self.horizon))
        self.rate = math.sqrt(2 * math.log(len(self.grid)) / (self.horizon * self.variance))
        self.lipschitz = math.inf

    def why_no_bound(self, losses: Losses) -> str | None:
        self.lipschitz = losses.lipschitz(self.domain) * self.domain.diameter
        if self.lipschitz == math.inf:
            return "the bound needs the losses' Lipschitz constant"
        return super().why_no_bound(losses)

    def far_end(self, index: int, mean: float) -> float:
        """A grid point, moved if it is too near the mean."""
        gap = 1.0 / self.horizon
        if abs(self.grid[index] - mean) >= gap:
            return float(self.grid[index])
        return mean + gap if mean <= 0.5 else mean - gap

    def kernel(self, index: int, notes: Array) -> float:
        """The density with which one grid point would have led to the point played."""
        share, mean, end = notes[0], notes[1], self.far_end(index, notes[1])
        between = min(mean, end) <= share <= max(mean, end) or index == notes[2]
        return float(1.0 / abs(end - mean)) if between else 0.0

    def place(self, share: float, out: Array) -> None:
        """Write the point that lies this share of the way along the domain."""
        for i in range(len(out)):
            out[i] = self.ends[0, i] + share * (self.ends[1, i] - self.ends[0, i])
        self.domain.settle(out)

    def act(self, draw: Array) -> None:
        mean, notes = vectors.dot(self.weights, self.grid), draw[self.domain.dim :]
        drawn = self.random.choose(self.weights, 1.0)
        share = mean + self.random.uniform() * (self.far_end(drawn, mean) - mean)
        notes[0], notes[1], notes[2], notes[3] = share, mean, drawn, 0.0
        for i in range(len(self.grid)):
            notes[3] += self.weights[i] * self.kernel(i, notes)
        self.place(share, draw[: self.domain.dim])

    def learn(self, draw: Array, feedback: Array) -> None:
        notes, least = draw[self.domain.dim :], self.low if self.sign > 0.0 else -self.high
        size = self.rate * (feedback[0] - least) / (self.high - self.low) / notes[3]
        for i in range(len(self.grid)):
            self.scores[i] += size * self.kernel(i, notes)
        vectors.softmin(self.scores, self.weights)

    def locate(self, out: Array) -> None:
        self.place(vectors.dot(self.weights, self.grid), out)

    def certificate(self, comparator: Array) -> float:
        penalty = 2 * math.log(len(self.grid)) / self.rate
        learning = penalty + self.rate * self.variance * self.rounds
        coarseness = self.rounds * (3 / self.horizon + 0.5 / (len(self.grid) - 1))
        return (self.high - self.low) * learning + self.lipschitz * coarseness
