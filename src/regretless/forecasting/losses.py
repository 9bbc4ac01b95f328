"""The losses by which forecasts are judged."""

import math
from collections.abc import Callable

import numpy as np

from regretless import _checks
from regretless._jit import Array, Part, call
from regretless.errors import SettingsError, TableError, suggest

LOSSES = "square", "absolute", "percentage", "pinball", "log"
SQUARE, ABSOLUTE, PERCENTAGE, PINBALL, LOG = range(5)
_DEGREES = 2, 1, 0, 1, 0  # each grows with this power of the targets' unit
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
        self.degree = _DEGREES[self.kind]

    def complaint(self, value: float) -> str:
        """Why a value was refused."""
        if self.kind == LOG:
            return f"{value:g} is outside [0, 1], as log loss needs"
        if value == 0:
            return "0 has no percentage error"
        return f"{value:g} is not finite, or is beyond the limit of 1e50"

    def check(self, table: Array, are_targets: bool, place: Callable[[int, int], str]) -> None:
        """Refuse the first value that cannot be used. `place` says where a cell is."""
        cells = np.ascontiguousarray(table).reshape(-1)
        if (first := call(self.first_refused, cells, are_targets)) >= 0:
            where = place(*divmod(first, table.shape[1]))
            raise TableError(f"{where}: {self.complaint(cells[first])}")

    # The methods below run compiled.

    def refuses(self, value: float, is_target: bool) -> bool:
        """Whether a value cannot be used. NaN is a gap, and no fault."""
        kind = self.kind
        if kind == LOG:
            return value < 0.0 or value > 1.0
        return abs(value) > 1e50 or (is_target and kind == PERCENTAGE and value == 0.0)

    def first_refused(self, values: Array, are_targets: bool) -> int:
        """The position of the first value that cannot be used, or -1."""
        for i in range(len(values)):
            if self.refuses(values[i], are_targets):
                return i
        return -1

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

    def totals(self, forecasts: Array, targets: Array, sums: Array, counts: Array) -> None:
        """Add up each column's loss, and count the rows, where it and the target have no gap."""
        for t in range(len(targets)):
            for i in range(len(sums)):
                if not math.isnan(forecasts[t, i] + targets[t]):
                    sums[i] += self.value(forecasts[t, i], targets[t])
                    counts[i] += 1.0

    def each(self, forecasts: Array, targets: Array, out: Array) -> None:
        """Write the loss of each forecast."""
        for t in range(len(targets)):
            out[t] = self.value(forecasts[t], targets[t])
