"""Tsallis-INF (Zimmert and Seldin)."""

import math
from typing import Any

import numpy as np

from regretless._parts import Array
from regretless.errors import SettingsError, suggest
from regretless.geometry.tsallis_law import SlowLevel, solve_level
from regretless.learners.arms.base import ArmLearner, Arms, declared, importance_weighted

_ESTIMATORS = "importance-weighted", "reduced-variance"
_FEW = 24  # up to this many arms, solving afresh is quicker than following the level


class TsallisINF(ArmLearner):
    """Follow the regularized leader with the Tsallis entropy, on estimated losses.

    It is near the best possible against an adversary and against random losses alike, without
    being told which it faces.

    Parameters
    ----------
    estimator
        "importance-weighted" has rate `1 / sqrt(t)`, and most rounds take O(log k) time.
        "reduced-variance" has rate `2 / sqrt(t)` and loses less, and a round takes O(k).

    Notes
    -----
    Over n rounds of losses in [0, 1] fixed in advance, expected regret is at most `4 sqrt(k n) + 1`
    with the first estimator, and `2 sqrt(k n) + 10 k log n + 16` with the second. For independent
    losses with one best arm it grows like `log n`.
    """

    def __init__(
        self,
        k: Arms,
        *,
        estimator: str = "importance-weighted",
        loss_range: tuple[float, float] = (0, 1),
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(k, loss_range=declared(loss_range), seed=seed, maximize=maximize)
        if estimator not in _ESTIMATORS:
            raise SettingsError(
                f"there is no estimator {estimator!r}; {suggest(estimator, _ESTIMATORS)}"
            )
        self.reduced = estimator == "reduced-variance"
        self.dense = self.reduced or self.k <= _FEW
        self.slow = SlowLevel(1 if self.dense else self.k)
        self.totals = np.zeros(self.k)
        self.rate = 2.0 if self.reduced else 1.0
        self.level = -math.sqrt(self.k) / self.rate
        self.stability = 0.0

    def chance(self, arm: int) -> float:
        """One arm's probability."""
        return 1.0 / float(self.rate * (self.totals[arm] - self.level)) ** 2

    def weigh(self, out: Array) -> None:
        totals, level, rate = self.totals, self.level, self.rate
        for i in range(len(out)):
            out[i] = 1.0 / (rate * (totals[i] - level)) ** 2

    def choose(self) -> tuple[int, float]:
        if self.dense:
            self.weigh(self.chances)
            arm = self.random.choose(self.chances, 1.0)
        else:
            arm = self.slow.draw(self.totals, self.level, self.random)
        return arm, min(1.0, self.chance(arm))

    def update(self, arm: int, probability: float, loss: float) -> None:
        totals, round_, baseline = self.totals, self.rounds + 1, 0.0
        if self.reduced:
            baseline = 0.5 if self.chance(arm) * round_ >= 16.0 else 0.0
            for i in range(len(totals)):
                totals[i] += 0.5 if self.chance(i) * round_ >= 16.0 else 0.0
        before = totals[arm]
        totals[arm] += importance_weighted(loss - baseline, probability)
        self.stability += min(loss, self.rate * loss * loss / math.sqrt(probability))
        self.rate = (2.0 if self.reduced else 1.0) / math.sqrt(round_ + 1)
        if self.dense:
            self.level = solve_level(totals, self.rate, self.level)
        else:
            if loss > 0.0 and round_ > 1:
                self.slow.raised(arm, before, totals[arm])
            self.level = self.slow.level(totals, self.rate)

    def certificate(self, comparator: Array) -> float:
        rounds = max(self.rounds, 1)
        if self.reduced:
            startup = 10 * self.k * math.log(rounds) + 16
            return self.width * (2 * math.sqrt(self.k * rounds) + startup)
        return self.width * (2 * (math.sqrt(self.k) - 1) * math.sqrt(rounds) + self.stability)
