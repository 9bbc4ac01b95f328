"""Tallies: each keeps what it needs of the losses to say what the best in hindsight lost."""

import math
from typing import Any

import numpy as np

from regretless._jit import Array, Part, constant
from regretless._numerics import vectors
from regretless._numerics.vectors import add_scaled, assign, dot, squared_distance
from regretless.geometry.domains import Domain


class Tally(Part):
    """The base, which keeps nothing."""

    def __init__(self, domain: Domain, sign: float = 1.0) -> None:
        self.domain, self.sign = domain, sign
        self.comparator = np.zeros(domain.dim)
        self.loss = 0.0

    def start(self, seed: int) -> None:
        """Prepare for one seed's run."""

    def record(self, environment: Any, rounds: int) -> None:
        """Count the present loss, which holds for so many rounds."""

    def best_loss(self) -> float:
        """The comparator's total loss so far. This also brings `comparator` up to date."""
        return self.loss


class LinearTally(Tally):
    """The exact best fixed point for linear losses."""

    def __init__(self, domain: Domain, sign: float) -> None:
        super().__init__(domain, sign)
        self.totals = np.zeros(domain.dim)

    def record(self, environment: Any, rounds: int) -> None:
        add_scaled(self.totals, self.sign * rounds, environment.vector())

    def best_loss(self) -> float:
        self.domain.minimize_linear(self.totals, self.comparator)
        return dot(self.totals, self.comparator)


class FiniteTally(LinearTally):
    """The best of a list of points, for linear losses."""

    def __init__(self, domain: Domain, sign: float, points: Array) -> None:
        super().__init__(domain, sign)
        self.points = constant(points)

    def best_loss(self) -> float:
        best = 0
        for i in range(len(self.points)):
            if dot(self.totals, self.points[i]) < dot(self.totals, self.points[best]):
                best = i
        assign(self.comparator, self.points[best])
        return dot(self.totals, self.comparator)


class BowlTally(Tally):
    """The exact best fixed point for squared distances: the mean centre, projected."""

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self.mean, self.rounds = np.zeros(domain.dim), 0

    def record(self, environment: Any, rounds: int) -> None:
        share = rounds / (self.rounds + rounds)
        self.loss += self.rounds * share * squared_distance(environment.center, self.mean)
        for i in range(len(self.mean)):
            self.mean[i] += share * (environment.center[i] - self.mean[i])
        self.rounds += rounds

    def best_loss(self) -> float:
        assign(self.comparator, self.mean)
        self.domain.project_in_place(self.comparator)
        return self.loss + self.rounds * squared_distance(self.comparator, self.mean)


class FixedTally(Tally):
    """A point that is known in advance: one for all seeds, or a row for each."""

    def __init__(self, domain: Domain, sign: float, points: Array) -> None:
        super().__init__(domain, sign)
        self.points = constant(np.atleast_2d(points))

    def start(self, seed: int) -> None:
        assign(self.comparator, self.points[seed % len(self.points)])

    def record(self, environment: Any, rounds: int) -> None:
        self.loss += self.sign * rounds * environment.value(self.comparator)


class DynamicTally(Tally):
    """The best point of each round."""

    def record(self, environment: Any, rounds: int) -> None:
        self.loss += rounds * environment.minimize(self.domain, self.comparator)


class DynamicLinearTally(LinearTally):
    """The best point of each round, for losses or rewards."""

    def record(self, environment: Any, rounds: int) -> None:
        self.add_best(environment, rounds)

    def add_best(self, environment: Any, rounds: int) -> None:
        """Count the present best point, and leave it in `comparator`."""
        vectors.fill(self.totals, 0.0)
        add_scaled(self.totals, self.sign * rounds, environment.vector())
        self.domain.minimize_linear(self.totals, self.comparator)
        self.loss += dot(self.totals, self.comparator)

    def best_loss(self) -> float:
        return self.loss


class ContextTally(DynamicLinearTally):
    """The same. Its comparator is the share of the rounds in which each arm was the best."""

    def __init__(self, domain: Domain, sign: float) -> None:
        super().__init__(domain, sign)
        self.wins = np.zeros(domain.dim)

    def record(self, environment: Any, rounds: int) -> None:
        self.add_best(environment, rounds)
        add_scaled(self.wins, rounds, self.comparator)

    def best_loss(self) -> float:
        assign(self.comparator, self.wins)
        vectors.scale(self.comparator, 1.0 / vectors.total(self.wins))
        return self.loss


class SwitchingTally(Tally):
    """The best sequence of arms with at most so many switches, by dynamic programming."""

    def __init__(self, domain: Domain, sign: float, switches: int) -> None:
        super().__init__(domain, sign)
        self.best = np.zeros((switches + 1, domain.dim))  # by switches allowed, and present arm

    def record(self, environment: Any, rounds: int) -> None:
        losses, by_switching = environment.vector(), math.inf
        for allowed in range(len(self.best)):
            row = self.best[allowed]
            before = vectors.least(row)
            for arm in range(len(row)):
                row[arm] = min(row[arm], by_switching) + self.sign * rounds * losses[arm]
            by_switching = before

    def best_loss(self) -> float:
        return vectors.least(self.best[len(self.best) - 1])
