"""The losses by which forecasts are judged."""

import math
from typing import Any

import numpy as np

from regretless import _checks
from regretless._parts import Array, Part
from regretless.errors import SettingsError, suggest

LOSSES = "square", "absolute", "percentage", "pinball", "log"
SQUARE, ABSOLUTE, PERCENTAGE, PINBALL, LOG = range(5)
_SUREST = 1e-12  # log loss treats no probability as nearer than this to 0 or 1


class ForecastLoss(Part):
    """One of the losses, with its slope."""

    def __init__(self, name: str, quantile: float | None) -> None:
        if name not in LOSSES:
            raise SettingsError(f"there is no loss {name!r}; {suggest(name, LOSSES)}")
        if quantile is not None and name != "pinball":
            raise SettingsError("quantile goes with the pinball loss")
        self.kind = LOSSES.index(name)
        self.quantile = 0.5 if quantile is None else _checks.number("quantile", quantile, 0, 1)

    def fault(self, values: Any, targets: bool) -> tuple[Any, str]:
        """Which values cannot be used, and why. NaN is a gap, and no fault."""
        if self.kind == LOG:
            return (values < 0) | (values > 1), "is outside [0, 1], as log loss needs"
        if self.kind == PERCENTAGE and targets and (zero := np.equal(values, 0)).any():
            return zero, "has no percentage error"
        return np.abs(values) > 1e50, "is not finite, or is beyond the limit of 1e50"

    def value(self, forecast: float, target: float) -> float:
        """The loss."""
        error = forecast - target
        if self.kind == SQUARE:
            return error * error
        if self.kind == LOG:
            chance = min(max(forecast, _SUREST), 1.0 - _SUREST)
            return -target * math.log(chance) - (1.0 - target) * math.log1p(-chance)
        return error * self.slope(forecast, target, 0.0)

    def slope(self, forecast: float, target: float, softness: float) -> float:
        """Its derivative in the forecast. A kink is rounded off within `softness`."""
        error = forecast - target
        if self.kind == SQUARE:
            return 2.0 * error
        if self.kind == LOG:
            chance = min(max(forecast, _SUREST), 1.0 - _SUREST)
            return (chance - target) / (chance * (1.0 - chance))
        exact = abs(error) <= 1e-13 * abs(target)  # so that rounding does not pick a side
        side = 0.0 if exact else error / max(abs(error), softness)
        if self.kind == PINBALL:
            return (side + 1.0) / 2.0 - self.quantile
        return side / abs(target) if self.kind == PERCENTAGE else side

    def means(self, forecasts: Array, targets: Array, out: Array) -> None:
        """Write each column's mean loss. It is NaN for a column with a gap."""
        for t in range(len(targets)):
            for i in range(len(out)):
                gap = math.isnan(forecasts[t, i])
                out[i] += (
                    math.nan if gap else self.value(forecasts[t, i], targets[t]) / len(targets)
                )
