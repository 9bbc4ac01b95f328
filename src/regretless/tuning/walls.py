"""Where the system fails. A smooth model of the loss cannot describe a cliff, so it is kept apart.

A *wall* is a limit on one knob, a banned choice, or one slanting plane. It stands at the last
success before the misses begin. Now and then one point may *venture* beyond it.
"""

import math

import numpy as np

from regretless._jit import Array, Part, cold, jit, noinline
from regretless._numerics import vectors
from regretless.tuning.space import Space
from regretless.tuning.trials import KEPT, Trials

SAFE, BOLD = 0, 1  # the two sets of limits
_RARE, _USUAL = 0.3, 3.0  # a Beta prior on the rate of misses; behind a wall they are swapped
_READINESS = 2.0  # nats in favour of any wall, since a false one soon falls to ventures
_SLANT = 1.5  # nats against a slanting wall, which is fitted to the misses that it explains
_FINE = 0.01  # a gap that is not worth halving, so a venture tries the miss itself again
_MOST_WALLS = 12
FIRST_REST = 2.0  # asks between ventures. It doubles with each that fails.
_LEAST_MARGIN, _MOST_MARGIN = 0.004, 0.1  # kept from a slanting wall, whose tilt is never sure
_EASING = 0.3  # the margin falls by this over the root of the time, with each answer
_ROUNDING = 1e-9


@jit
@noinline
def _evidence(misses: float, successes: float) -> float:
    """The log probability of these outcomes, where misses are expected to be rare."""
    after = math.lgamma(_RARE + misses) + math.lgamma(_USUAL + successes)
    before = math.lgamma(_RARE) + math.lgamma(_USUAL) - math.lgamma(_RARE + _USUAL)
    return after - math.lgamma(_RARE + _USUAL + misses + successes) - before


class Walls(Part):
    """Found greedily, each by the Bayes factor for "misses are the rule behind it"."""

    def __init__(self, space: Space) -> None:
        dim, self.sizes, self.numeric = len(space.sizes), space.sizes, space.numeric
        self.lows, self.highs = np.zeros((2, dim)), np.ones((2, dim))
        self.normal, self.offsets = np.zeros(dim), np.full(2, math.inf)
        self.firsts = np.cumsum(self.sizes) - self.sizes  # where each choice's values begin
        self.banned = np.zeros(self.sizes.sum())
        self.count, self.rest, self.next_venture = 0, FIRST_REST, 0.0
        self.heights, self.slope = np.zeros(KEPT), np.zeros(dim)
        self.margin = 0.0
        self.safe = self.unsafe = 0.0  # the heights on either side of the last split

    def mood(self, clock: float) -> int:
        """Which limits hold for the next point."""
        return BOLD if clock >= self.next_venture else SAFE

    def bans(self, knob: int, value: int, mood: int) -> bool:
        """Whether a choice's value is out of bounds."""
        return bool(mood == SAFE and self.banned[self.firsts[knob] + value])

    @noinline
    def allow(self, point: Array, mood: int) -> bool:
        """Whether a point is within them."""
        for i in range(len(point) if self.count else 0):
            if self.sizes[i]:
                if self.bans(i, int(point[i]), mood):
                    return False
            elif not self.lows[mood, i] - _ROUNDING <= point[i] <= self.highs[mood, i] + _ROUNDING:
                return False
        return bool(vectors.dot(self.normal, point) <= self.offsets[mood] + _ROUNDING)

    def clip(self, point: Array, mood: int) -> None:
        """Bring each number within its own limits."""
        for i in self.numeric:
            point[i] = min(max(point[i], self.lows[mood, i]), self.highs[mood, i])

    def note_venture(self, clock: float) -> None:
        """A point behind a wall has been asked for."""
        self.next_venture = clock + self.rest

    def note_return(self, missed: bool, clock: float) -> None:
        """Take in how it fared."""
        self.rest = min(2.0 * self.rest, 2.0 * clock) if missed else max(self.rest / 4, FIRST_REST)
        self.next_venture = clock + (self.rest if missed else 0.0)

    def note_within(self, missed: bool, clock: float) -> None:
        """Take in how a point within the walls fared. A miss doubles a slanting wall's margin."""
        before = self.margin
        if missed and self.offsets[SAFE] < math.inf:
            self.margin = min(max(2.0 * before, _LEAST_MARGIN), _MOST_MARGIN)
        else:
            self.margin *= 1.0 - _EASING / math.sqrt(clock + 1.0)
        self.offsets[SAFE] += before - self.margin

    @cold
    def fit(self, trials: Trials, space: Space) -> None:
        """Find them all afresh."""
        for mood in SAFE, BOLD:
            vectors.fill(self.lows[mood], 0.0)
            vectors.fill(self.highs[mood], 1.0)
        vectors.fill(self.offsets, math.inf)
        vectors.fill(self.banned, 0.0)
        vectors.fill(trials.walled, 0.0)
        self.count = 0
        while self.count < _MOST_WALLS and self.add_best(trials, space):
            self.count += 1

    @cold
    def add_best(self, trials: Trials, space: Space) -> bool:
        """Add the wall that best explains the misses that are left, if one is likely enough."""
        best, knob, side = math.log(2.0 * len(self.sizes)) - _READINESS, -2, 0
        for i in range(-1 if self.fit_slant(trials) else 0, len(self.sizes)):
            for way in range(1 if i < 0 else self.sizes[i] or 2):
                gain = self.split(trials, i, way) - (_SLANT if i < 0 else 0.0)
                if gain > best:
                    best, knob, side = gain, i, way
        if knob == -2:
            return False
        self.split(trials, knob, side)
        for j in range(trials.count):
            trials.walled[j] = max(trials.walled[j], self.heights[j] >= self.unsafe)
        safe, gap = self.safe, self.unsafe - self.safe
        if knob >= 0 and self.sizes[knob]:
            self.banned[self.firsts[knob] + side] = 1.0
            return True
        grain = space.grain(knob, abs(safe)) if knob >= 0 else 0.0
        bold = safe + (0.5 * gap if gap > max(_FINE, 2.0 * grain) else gap + _FINE)
        if knob < 0:
            self.offsets[SAFE], self.offsets[BOLD] = safe - self.margin, bold
        elif side:
            self.lows[SAFE, knob], self.lows[BOLD, knob] = -safe, max(-bold, 0.0)
        else:
            self.highs[SAFE, knob], self.highs[BOLD, knob] = safe, min(bold, 1.0)
        return True

    @cold
    def measure(self, trials: Trials, knob: int, way: int) -> None:
        """Write each trial's height: up or down a knob, at a choice, or for -1 on the slant."""
        for j in range(trials.count):
            at = trials.points[max(knob, 0), j]
            height = 1.0 * (at == way) if self.sizes[max(knob, 0)] else -at if way else at
            self.heights[j] = 0.0 if knob < 0 else height
        for i in range(len(self.normal) if knob < 0 else 0):
            vectors.add_scaled(self.heights, self.normal[i], trials.points[i])

    @noinline
    def split(self, trials: Trials, knob: int, way: int) -> float:
        """Find the best height for a wall, and give its log Bayes factor."""
        self.measure(trials, knob, way)
        misses, successes = self.outcomes_from(trials, -math.inf)
        best, unsplit = -math.inf, _evidence(misses, successes)
        for j in range(trials.count):
            if trials.missed[j] and not trials.walled[j]:
                bad, good = self.outcomes_from(trials, self.heights[j])
                if good >= min(bad, successes):
                    continue
                safe = -math.inf
                for k in range(trials.count):
                    if (
                        self.heights[k] < self.heights[j]
                        and not trials.missed[k] + trials.walled[k]
                    ):
                        safe = max(safe, self.heights[k])
                gain = _evidence(good, bad) + _evidence(misses - bad, successes - good) - unsplit
                gain += math.log(min(self.heights[j] - safe, 0.5) + _FINE)  # the prior of that gap
                if gain > best:
                    best, self.safe, self.unsafe = gain, safe, self.heights[j]
        return best

    def outcomes_from(self, trials: Trials, height: float) -> tuple[float, float]:
        """The misses and the successes at this height or above, that no wall explains yet."""
        misses = count = 0
        for j in range(trials.count):
            counted = (self.heights[j] >= height) & (trials.walled[j] == 0.0)
            misses += counted & (trials.missed[j] == 1.0)
            count += counted
        return float(misses), float(count - misses)

    @cold
    def fit_slant(self, trials: Trials) -> bool:
        """Point `normal` from the successes to the misses, by Gilbert's steps to the widest margin.

        False if there is no room for a slanting wall, or too few misses for one.
        """
        misses, successes = self.outcomes_from(trials, -math.inf)
        if self.offsets[SAFE] < math.inf or len(self.numeric) < 2 or min(misses, successes) < 3:
            return False
        normal, slope = self.normal, self.slope
        vectors.fill(normal, 0.0)
        for j in range(trials.count):
            weight = (1.0 - trials.walled[j]) * (
                1.0 / misses if trials.missed[j] else -1 / successes
            )
            for i in self.numeric:
                normal[i] += weight * trials.points[i, j]
        for _ in range(200):
            self.measure(trials, -1, 0)
            bad = good = -1  # the lowest miss, and the highest success
            for j in range(trials.count):
                if trials.walled[j]:
                    continue
                if trials.missed[j]:
                    bad = j if bad < 0 or self.heights[j] < self.heights[bad] else bad
                else:
                    good = j if good < 0 or self.heights[j] > self.heights[good] else good
            for i in self.numeric:
                slope[i] = trials.points[i, bad] - trials.points[i, good] - normal[i]
            share = -vectors.dot(normal, slope) / (vectors.dot(slope, slope) + 1e-300)
            vectors.add_scaled(normal, min(max(share, 0.0), 1.0), slope)
        length = math.sqrt(vectors.dot(normal, normal))
        vectors.scale(normal, 1.0 / length if length else 0.0)
        return length > 0.0
