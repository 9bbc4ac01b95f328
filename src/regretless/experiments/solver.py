"""The best fixed point for curved losses. It replays them, so memory does not grow with rounds."""

import math

import numpy as np

from regretless._calls import call
from regretless._parts import Array, Part, duplicate
from regretless.environments.base import Environment
from regretless.errors import SolverError
from regretless.geometry.domains import Domain
from regretless.geometry.vectors import add_scaled

_CHUNK = 100_000  # rounds between chances to interrupt; fixed, so that sums round alike each time


class _Sums(Part):
    """The total loss at a point, and a plane below the total loss."""

    def __init__(self, environment: Environment, rounds: int) -> None:
        self.environment, self.rounds = environment, rounds
        self.slope, self.piece = np.zeros(environment.dim), np.zeros(environment.dim)
        self.value = self.height = 0.0

    def measure(self, x: Array, softness: float) -> Array:
        self.value = self.height = self.slope[:] = 0.0
        for first in range(0, self.rounds, _CHUNK):
            call(self.add, x, softness, first, min(first + _CHUNK, self.rounds))
        return self.slope.copy()

    def add(self, x: Array, softness: float, t: int, stop: int) -> None:
        while t < stop:
            until = min(self.environment.advance(t), stop)
            self.value += (until - t) * self.environment.value(x)
            self.height += (until - t) * self.environment.support(x, softness, self.piece)
            add_scaled(self.slope, 1.0 * (until - t), self.piece)
            t = until


def best_fixed_point(
    environment: Environment, domain: Domain, rounds: int, key: int
) -> tuple[Array, float]:
    """The point of least total loss, and a duality gap that bounds its excess.

    The method is projected gradient with Barzilai and Borwein's step lengths. The gap comes from
    the lowest point of a plane below the loss, so it is infinite on an unbounded domain.
    """
    sums = _Sums(duplicate(environment), rounds)
    sums.environment.key = key
    size = domain.diameter if domain.bounded else 1.0
    x, softness = domain.center.copy(), 1e-2 * size
    sums.measure(x, softness)
    best, least, floor, slope = x, sums.value, -math.inf, sums.measure(x, softness)
    if sums.value != least or not np.isfinite(slope).all():
        raise SolverError(
            "there is no best point in hindsight: the loss is not finite, or differs when it is "
            "worked out again. Keep the function deterministic and ask for randomness with noise="
        )
    length, stalled = 0.1 * size / (np.linalg.norm(slope) + 1e-300), 0
    for _ in range(1000):
        rest = float(slope @ (x - domain.linear_minimizer(slope))) if domain.bounded else math.inf
        stalled = 0 if sums.value < least or sums.height - rest > floor else stalled + 1
        if sums.value <= least:
            best, least = x, sums.value
        floor = max(floor, sums.height - rest)
        if least - floor <= 1e-9 * (abs(least) + 1e-3 * rounds) or stalled > 20:
            break
        if sums.value - sums.height > min(rest, np.linalg.norm(slope) * size):
            softness /= 10
            slope = sums.measure(x, softness)
        step = domain.project(x - length * slope) - x
        for _ in range(40):  # back off while the loss rises at the end as fast as it fell at first
            ahead = sums.measure(x + step, softness)
            if ahead @ step <= -0.9 * slope @ step:
                break
            if np.abs(step).max() <= 1e-15 * size:
                return best, max(0.0, least - floor)
            step *= 0.3
        bend = (ahead - slope) @ step
        length = min(step @ step / bend if bend > 0 else math.inf, 100 * length)
        length = min(length, 1e6 * size / (np.linalg.norm(ahead) + 1e-100))
        x, slope = x + step, ahead
    return best, max(0.0, least - floor)
