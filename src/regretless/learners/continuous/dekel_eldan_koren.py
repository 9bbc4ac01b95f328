"""The method of averaged estimates of Dekel, Eldan and Koren."""

import math
from typing import Any

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.geometry.domains import Domain
from regretless.geometry.vectors import add_scaled
from regretless.learners.continuous.saha_tewari import SahaTewari
from regretless.learners.shell import Losses


class DekelEldanKoren(SahaTewari):
    """`SahaTewari`, fed the mean of its last `window` estimates: about `n^(1/8)` by default.

    Notes
    -----
    The published rate of `n^(5/8)` is not claimed. The sum of the averaged estimates differs from
    the plain sum only in its last few terms, and its measured regret is that of `SahaTewari`.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        horizon: int | None = None,
        loss_bound: float = 1.0,
        smoothness: float = 1.0,
        window: int | None = None,
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        settings = {"horizon": horizon, "loss_bound": loss_bound, "smoothness": smoothness}
        super().__init__(domain, seed=seed, maximize=maximize, **settings)  # type: ignore[arg-type]
        usual = math.ceil((self.horizon or 10_000) ** (1 / 8)) + 1
        length = usual if window is None else _checks.count("window", window, most=10_000)
        self.recent = np.zeros((length, domain.freedom))

    def why_no_bound(self, losses: Losses) -> str:
        return "no bound is claimed for averaged estimates"

    def accumulate(self, length: float, direction: Array) -> None:
        recent = self.recent
        for i in range(len(direction)):
            recent[self.rounds % len(recent), i] = length * direction[i]
        for age in range(len(recent)):
            add_scaled(self.totals, 1.0 / len(recent), recent[age])
