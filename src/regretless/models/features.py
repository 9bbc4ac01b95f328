"""Turns raw numbers and categories into what regressions can use, whatever their units."""

import math
from typing import Any

import numpy as np

from regretless._jit import Array, Part, jit, noinline
from regretless._numerics.matrices import padded
from regretless._numerics.vectors import fill, insert_sorted, total

_KNOTS = 17
_BINS = 8  # of a number, each half a standard unit wide. A gap has the next.
_SAMPLE = 256  # rows, from which the scales and the common categories are found
_RANK = math.sqrt(12)  # gives a rank from 0 to 1 a variance of 1
_CLIP = 4.0  # standard deviations
_COMMON = 0.012  # a category with this share of the rows has a slope of its own
_TABLE = 1024  # places for those
_OFF_CENTRE = 1e-4  # keeps the edges of the bins off round values, where rounding would decide


@jit
def scrambled(key: int) -> int:
    """A whole number below 2^31 that looks unrelated to the key, which must be below 2^32."""
    key = ((key ^ (key >> 15)) * 0x2C1B3C6D) & 0xFFFFFFFF
    key = ((key ^ (key >> 12)) * 0x297A2D39) & 0xFFFFFFFF
    return (key ^ (key >> 15)) & 0x7FFFFFFF


class Features(Part):
    """A raw row has a number or a category's code for each feature, and NaN for a gap.

    A number is made standard as half its rank and half its clipped z-score.

    Attributes
    ----------
    design, width
        The last row read, for a linear model: 1, the numbers, and the common categories.
    owners
        The feature of each entry of that.
    standard, bins
        Its numbers in standard units; and each of its features as a whole number.
    """

    def __init__(self) -> None:
        self.is_text, self.slots, self.bins = (np.zeros(0, int) for _ in range(3))
        self.knots, self.values = np.zeros((0, _KNOTS)), np.zeros((0, _KNOTS))
        self.design, self.owners, self.width = np.zeros(1), np.zeros(1, int), 1
        self.common, self.common_slots = np.full(_TABLE, -1), np.zeros(_TABLE, int)
        self.standard, self.sample = np.zeros(0), np.zeros(_SAMPLE)

    def grow(self, is_text: list[bool], room: int) -> None:
        """Take more features, and a design with this much room."""
        self.is_text, count = np.array(is_text, int), len(is_text)
        for name in "slots", "bins", "standard", "knots", "values":
            array = getattr(self, name)
            setattr(self, name, padded(array, (count, *array.shape[1:])))
        self.design, self.owners = padded(self.design, (room,)), padded(self.owners, (room,))

    # The methods below run compiled.

    @noinline
    def read(self, raw: Array) -> Array:
        """Work out `design`, `standard` and `bins`, and give the design."""
        design = self.design[: self.width]
        fill(design, 0.0)
        for feature in range(len(self.bins)):
            value = raw[feature]
            if math.isnan(value):
                self.standard[feature], self.bins[feature] = 0.0, _BINS
            elif self.is_text[feature]:
                self.bins[feature] = key = scrambled(int(value) ^ feature)
                design[self.common_slots[self.place(key)]] = 1.0
            else:
                self.standard[feature] = standard = self.standardised(feature, value)
                self.bins[feature] = min(
                    max(int(2 * standard + _BINS / 2 + _OFF_CENTRE), 0), _BINS - 1
                )
                design[self.slots[feature]] += standard
        design[0] = 1.0  # what has no slot has been put here
        return design

    def standardised(self, feature: int, value: float) -> float:
        """Interpolate between the knots."""
        knots, values, above = self.knots[feature], self.values[feature], 0
        for i in range(_KNOTS):
            above += int(knots[i] <= value)
        if above == 0 or above == _KNOTS:
            return float(values[max(above - 1, 0)])
        part = (value - knots[above - 1]) / (knots[above] - knots[above - 1])
        return float(values[above - 1] + part * (values[above] - values[above - 1]))

    def place(self, key: int) -> int:
        """Where a category is among the common ones, or else an empty place."""
        place = key % _TABLE
        while self.common[place] != key and self.common[place] >= 0:
            place = (place + 1) % _TABLE
        return place

    def forget(self) -> None:
        """Drop the scales and the common categories."""
        self.width = 1
        for place in range(_TABLE):
            self.common[place], self.common_slots[place] = -1, 0
        for feature in range(len(self.slots)):
            self.slots[feature] = 0
            fill(self.values[feature], 0.0)

    @noinline
    def fit(self, rows: Array, picked: Any) -> None:
        """Add the scales and common categories that are lacking, from the rows that are picked."""
        stride = 1 + (len(picked) - 1) // _SAMPLE
        for text in range(2):  # numbers have first call on the room
            for feature in range(len(self.bins)):
                if self.is_text[feature] == text and not self.slots[feature]:
                    count = 0
                    for i in range(0, len(picked), stride):
                        if not math.isnan(rows[picked[i], feature]):
                            count = insert_sorted(self.sample, count, rows[picked[i], feature])
                    if text:
                        self.fit_text(feature, self.sample[:count], _COMMON * len(picked) / stride)
                    elif count and self.sample[0] < self.sample[count - 1]:
                        self.fit_number(feature, self.sample[:count])

    def fit_number(self, feature: int, sample: Array) -> None:
        """Set a number's knots from a sorted sample. Past the room, numbers share their slopes."""
        count, squares = len(sample), 0.0
        mean, span = total(sample) / count, sample[count - 1] - sample[0]
        for value in sample:
            squares += ((value - mean) / span) ** 2
        for i in range(_KNOTS):
            knot, below = sample[i * (count - 1) // (_KNOTS - 1)], 0.0
            for value in sample:
                below += 1.0 if value < knot else 0.5 if value == knot else 0.0
            score = min(max((knot - mean) / span / math.sqrt(squares / count), -_CLIP), _CLIP)
            self.knots[feature, i] = knot
            self.values[feature, i] = (_RANK * (below / count - 0.5) + score) / 2
        self.slots[feature] = self.new_slot(feature) or 1 + feature % (self.width - 1)

    def fit_text(self, feature: int, sample: Array, often: float) -> None:
        """Give a slope to each category that is in a sorted sample more than so `often`."""
        run = 0
        for i in range(len(sample)):
            run += 1
            if i + 1 == len(sample) or sample[i + 1] != sample[i]:
                key = scrambled(int(sample[i]) ^ feature)
                place = self.place(key)
                if run > often and self.common[place] < 0 and self.width < len(self.design):
                    self.common[place], self.common_slots[place] = key, self.new_slot(feature)
                run = 0

    def new_slot(self, feature: int) -> int:
        """A place in the design, or 0 if it is full."""
        if self.width == len(self.design):
            return 0
        self.owners[self.width] = feature
        self.width += 1
        return self.width - 1
