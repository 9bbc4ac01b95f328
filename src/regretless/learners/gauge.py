"""Puts losses of any scale and offset into standard units, with freak values cut down to size."""

import numpy as np

from regretless._compile import seldom
from regretless._parts import Part

OPENING = 12  # how many losses fix the origin


class Gauge(Part):
    """Measures losses from the median of the first few, in units of their spread.

    Each deviation is limited to three times the second largest before it. So one or two absurd
    values do no harm, while large values that keep coming raise the limit and count in full.
    """

    def __init__(self) -> None:
        self.opening = np.zeros(OPENING)
        self.seen = 0
        self.origin = self.unit = self.largest = self.second = 0.0

    @seldom
    def settle(self, loss: float) -> bool:
        """Take in a loss while there is no unit, and say whether there is one now."""
        opening = self.opening
        self.seen += 1
        if self.seen <= OPENING:
            opening[self.seen - 1] = loss
        else:
            self.widen(abs(loss - self.origin))
        for i in range(OPENING if self.seen == OPENING else 0):
            below = not_above = 0
            for other in opening:
                below, not_above = below + (other < opening[i]), not_above + (other <= opening[i])
            if below <= OPENING // 2 < not_above:
                self.origin = opening[i]
        for i in range(OPENING if self.seen == OPENING else 0):
            self.widen(abs(opening[i] - self.origin))
        self.unit = self.second
        return self.unit > 0.0

    def widen(self, size: float) -> None:
        """Keep the two largest deviations."""
        if size > self.second:
            self.largest, self.second = max(size, self.largest), min(size, self.largest)

    def peek(self, loss: float) -> float:
        """A loss in standard units."""
        most = 3.0 * self.second
        return min(max(loss - self.origin, -most), most) / self.unit

    def measure(self, loss: float) -> float:
        """A new loss in standard units."""
        standard = self.peek(loss)
        self.widen(abs(loss - self.origin))
        return standard
