"""Four simple models of an arm's reward in a context, and their fit to the latest answers."""

import math
from typing import Any

import numpy as np

from regretless._jit import Array, noinline
from regretless._numerics import vectors
from regretless._numerics.matrices import padded
from regretless._numerics.vectors import fill
from regretless.models.effects import OWN, SHARED, Effects
from regretless.models.features import Features
from regretless.models.logistic import laplace, logit_of
from regretless.models.neighbours import Neighbours
from regretless.models.per_arm import PerArm
from regretless.models.regressions import ArmRegressions
from regretless.routing.rows import Answered
from regretless.routing.waiting import NONE

WINDOW = 2048  # answers that are kept
# Prior variances of a logit: from the slopes, from an arm's own effects, and from the constant.
_SLOPES, _ADDITIVE, _CONSTANT = 8.0, 2.0, 0.5
_SHARED = 0.5  # and from the effects that all arms share, as a part of an arm's own
_POOLING, _OWN_POOLING = 10.0, 1.0  # how many effects those are worth: to all features, and to one
_MOST_WIDTH, _MOST_COVARIANCES = 256, 2**24  # of the linear model: slopes; numbers in all
_MOST_GROWTH = 30.0  # of a prior variance at one fit
_FIRST_FEW, _DOZEN = 4, 6.0  # the base is of each arm's first few rewards, or a dozen's worth
_LINEAR = 2  # the kind of prior that follows those of `Effects`


class Predictors(PerArm):
    """A loss becomes a reward from about 0 to 1. Predictions are logits, less that of the `base`.

    The models are each arm's mean, a linear one, an additive one, and the nearest answers.
    """

    counts: Array
    totals: Array
    doubts: Array  # the linear model's usual variance

    def __init__(self, count: int) -> None:
        super().__init__(count, counts=0.0, totals=0.0, doubts=1.0)
        self.answered, self.near = Answered(WINDOW), Neighbours(WINDOW)
        self.features, self.effects = Features(), Effects(count)
        self.linear = ArmRegressions(count, 1)
        self.priors = np.ones((3, 1))  # by kind: for the constant, then for each feature
        self.squares, self.known = np.zeros((3, 1)), np.zeros((3, 1))  # scratch, likewise
        self.low = self.high = self.zero = 0.0
        self.base, self.noise = 0.5, 1.0

    def grow(self, is_text: list[bool]) -> None:
        """Take more features."""
        count, most = len(is_text), math.isqrt(_MOST_COVARIANCES // len(self.counts))
        room = min(1 + count + 10 * sum(is_text), _MOST_WIDTH, max(most, 8))
        room = max(room, len(self.features.design))
        self.answered.grow(count)
        self.features.grow(is_text, room)
        self.linear.grow(room)
        self.effects.grow(count, _ADDITIVE / count)
        self.priors = padded(self.priors, (3, 1 + count), _SLOPES / count)
        self.squares, self.known = np.zeros((3, 1 + count)), np.zeros((3, 1 + count))

    # The methods below run compiled.

    def is_ready(self) -> bool:
        """Whether losses have differed."""
        return self.low < self.high

    def reward(self, loss: float) -> float:
        """A loss as a reward."""
        return min(max((self.high - loss) / (self.high - self.low), -0.5), 1.5)

    def read(self, raw: Array) -> Array:
        """Have every model hold a row, and give its design."""
        design = self.features.read(raw)
        self.effects.read(self.features.bins)
        return design

    def plain(self, arm: int) -> tuple[float, float]:
        """An arm's logit whatever the context, and the variance of that."""
        mean = (self.totals[arm] + 2.0 * self.base) / (self.counts[arm] + 2.0)
        precision = self.counts[arm] * max(mean * (1.0 - mean), 1e-3) / self.noise
        return logit_of(mean) - self.zero, 1.0 / (1.0 / _CONSTANT + precision)

    def rarity(self) -> float:
        """How many rewards tell as much as one toss of a fair coin."""
        usual = (vectors.total(self.totals) + self.base) / (vectors.total(self.counts) + 1.0)
        usual = min(max((self.base + usual) / 2, 0.005), 0.995)
        return 1.0 / (4.0 * usual * (1.0 - usual))

    def add_near(self, counts: Array, totals: Array) -> None:
        """Write each arm's weight among the nearest answers, and its weighted sum of rewards."""
        answered, near = self.answered, self.near
        fill(counts, 0.0)
        fill(totals, 0.0)
        for i in range(near.find(self.features, min(answered.count, len(answered.arms)))):
            arm = answered.arms[near.slots[i]]
            if arm != NONE:
                counts[arm] += near.weights[i]
                totals[arm] += near.weights[i] * self.reward(answered.losses[near.slots[i]])

    @noinline
    def train(self, slot: int) -> None:
        """Take in one of the answers."""
        arm, reward = self.answered.arms[slot], self.reward(self.answered.losses[slot])
        design = self.read(self.answered.rows[slot])
        self.near.put(slot, self.features)
        self.counts[arm] += 1.0
        self.totals[arm] += reward
        mean, variance = self.linear.mean(arm, design), self.linear.variance(arm, design)
        step, shrink = laplace(self.zero + mean, variance, reward, self.noise)
        self.linear.update(arm, len(design), step, shrink)
        self.doubts[arm] += (variance - self.doubts[arm]) / min(self.counts[arm], 10.0)
        mean, variance = self.effects.of(arm)
        step, shrink = laplace(self.zero + mean, variance, reward, self.noise)
        self.effects.update(arm, step, shrink)

    @noinline
    def refit(self) -> int:
        """Find the scales and priors afresh, and learn the answers again. Gives their number."""
        picked = self.answered.pick()
        self.low, self.high = self.answered.range(picked)
        if self.is_ready():
            self.weigh_features()
            self.features.forget()
            self.extend(picked, 0)
            self.set_base(picked)
            fill(self.counts, 0.0)
            fill(self.totals, 0.0)
            fill(self.doubts, _SLOPES)
            for slot in range(len(self.answered.arms)):
                self.near.shun(slot)
            for slot in picked:
                self.train(slot)
        return len(picked)

    @noinline
    def extend(self, picked: Any, first: int) -> None:
        """Give slopes, from `first` on, to the features and categories that should have one."""
        features = self.features
        features.fit(self.answered.rows, picked)
        for i in range(first, features.width):
            self.linear.priors[i] = self.priors[_LINEAR, 1 + features.owners[i] if i else 0]
        self.linear.restart(first, features.width)

    def set_base(self, picked: Any) -> None:
        """The mean reward of guessing."""
        total, count = 0.5, 1.0
        fill(self.counts, 0.0)
        for slot in picked:
            arm = self.answered.arms[slot]
            self.counts[arm] += 1.0
            if self.counts[arm] <= _FIRST_FEW or min(total, count - total) < _DOZEN:
                total, count = total + self.reward(self.answered.losses[slot]), count + 1.0
        self.base = min(max(total / count, 0.005), 0.995)
        self.zero = logit_of(self.base)

    def weigh_features(self) -> None:
        """Empirical Bayes: each feature's prior variance follows the effects that it has shown."""
        squares, known, priors, linear = self.squares, self.known, self.priors, self.linear
        for kind in range(3):
            fill(squares[kind], 0.0)
            fill(known[kind], 0.0)
        self.effects.empty_into(squares, known)
        for arm in range(len(self.counts)):
            for i in range(1, self.features.width):
                place = 1 + self.features.owners[i]
                squares[_LINEAR, place] += linear.slopes[arm, i] ** 2
                known[_LINEAR, place] += 1.0 - linear.covariances[arm, i, i] / linear.priors[i]
        count = priors.shape[1] - 1
        for kind, size in enumerate((_ADDITIVE, _ADDITIVE * _SHARED, _SLOPES)):
            shown = _POOLING + vectors.total(squares[kind, 1:]) * count / size
            usual = (
                size
                / count
                * min(shown / (_POOLING + vectors.total(known[kind, 1:])), _MOST_GROWTH)
            )
            for i in range(1, 1 + count):
                priors[kind, i] = (squares[kind, i] + _OWN_POOLING * usual) / (
                    known[kind, i] + _OWN_POOLING
                )
            priors[kind, 0] = _CONSTANT
        relevance = squares[0, 1:]
        fill(relevance, 0.0)
        for kind in OWN, _LINEAR:
            vectors.add_scaled(relevance, 1.0 / vectors.total(priors[kind, 1:]), priors[kind, 1:])
        self.near.choose(relevance)
        for kind in OWN, SHARED:
            vectors.assign(self.effects.priors[kind], priors[kind])
