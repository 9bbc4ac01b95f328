"""The rows that are nearest to a new one, in the features that matter most."""

import math
from typing import Any

import numpy as np

from regretless._jit import Array, Part, noinline, reduction
from regretless._numerics.vectors import first_least, least, scale, total
from regretless.models.features import Features

_COMPARED, _STRETCHES = 32, 16  # how many features count, and how many rows are found
_UNLIKE = 1.2  # standard units between two categories
_OFF_CENTRE = 0.4321  # keeps codes off round values, where rounding would decide
_PLACES = 1024  # at least as many as a stretch has
_FAR = 2**15 - 1
_RESOLUTION = 500.0  # of the whole numbers that distances are kept in, so that they vectorise
_CATEGORIES = 30_011


class Neighbours(Part):
    """Finds the nearest row in each of a few stretches of the slots, which needs no sorting.

    The distance is a weighted sum of differences. `slots` and `weights` are of the last found.
    """

    def __init__(self, size: int) -> None:
        self.compared, self.scales, self.used = np.zeros(_COMPARED, int), np.zeros(_COMPARED), 0
        self.codes, self.distances = np.zeros((_COMPARED, size), np.int16), np.zeros(size, np.int16)
        self.starts = np.full(size, _FAR // 2, np.int16)  # far, for a slot that holds no row
        self.slots, self.weights = np.zeros(_STRETCHES, int), np.zeros(_STRETCHES)

    def choose(self, relevance: Array) -> None:
        """Compare the most relevant features from now on. This spoils `relevance`."""
        self.used, mass = min(len(self.compared), len(relevance)), 0.0
        scale(relevance, -1.0)
        for i in range(self.used):
            self.compared[i] = feature = first_least(relevance)
            self.scales[i], relevance[feature] = -relevance[feature], 1.0
            mass += self.scales[i]
        scale(self.scales[: self.used], _RESOLUTION / mass)

    def code(self, i: int, features: Features) -> int:
        """The i-th compared feature of the row that was last read."""
        feature = self.compared[i]
        if features.is_text[feature]:
            return int(features.bins[feature] % _CATEGORIES)
        return math.floor(float(self.scales[i] * features.standard[feature]) + _OFF_CENTRE)

    def shun(self, slot: int) -> None:
        """Forget a row."""
        self.starts[slot] = _FAR // 2

    def put(self, slot: int, features: Features) -> None:
        """Keep the row that was last read."""
        self.starts[slot] = 0
        for i in range(self.used):
            self.codes[i, slot] = self.code(i, features)

    @noinline
    def find(self, features: Features, count: int) -> int:
        """Find near rows among the first `count` slots, and give how many there are."""
        distances = self.distances[:count]
        for slot in range(count):
            distances[slot] = self.starts[slot]
        for i in range(self.used):
            own = np.int16(self.code(i, features))
            if features.is_text[self.compared[i]]:
                self.add_unlike(
                    distances, self.codes[i], own, np.int16(_UNLIKE * self.scales[i] + _OFF_CENTRE)
                )
            else:
                self.add_apart(distances, self.codes[i], own)
        found, weights = min(count, len(self.weights)), self.weights
        for i in range(found):
            first = i * count // found
            distance, place = divmod(
                self.nearest(distances[first : (i + 1) * count // found]), _PLACES
            )
            self.slots[i], weights[i] = first + place, distance
        best, pad = least(weights[:found]), 0.1 * total(weights[:found]) / found + 0.1
        for i in range(found):
            weights[i] = ((best + pad) / (weights[i] + pad)) ** 3
        return found

    @reduction
    def add_apart(self, distances: Any, codes: Any, own: Any) -> None:
        """Add the difference in a number."""
        for slot in range(len(distances)):
            apart = np.int16(codes[slot] - own)
            distances[slot] += apart if apart > 0 else np.int16(-apart)

    @reduction
    def add_unlike(self, distances: Any, codes: Any, own: Any, weight: Any) -> None:
        """Add a weight where a category differs."""
        for slot in range(len(distances)):
            distances[slot] += weight if codes[slot] != own else np.int16(0)

    @reduction
    def nearest(self, distances: Any) -> int:
        """The least distance times `_PLACES`, plus its place: one search, which vectorises."""
        best = np.int32(_FAR * _PLACES)
        for place in range(len(distances)):
            best = np.minimum(best, np.int32(np.int32(distances[place]) * _PLACES + place))
        return int(best)
