"""Losses from a user's own function. It is compiled if Numba can, and interpreted if not."""

import inspect
import math
from collections.abc import Callable
from typing import Any

from regretless import _checks
from regretless._parts import Array
from regretless.environments.base import Environment, LinearEnvironment
from regretless.errors import SettingsError
from regretless.geometry.domains import Domain


class Function(Environment):
    """The loss `function(t, x)` in round t, counted from 0. It must be convex in x.

    Regret needs the function to give the same value when called again, so ask for randomness with
    `noise`. Gradients come from central differences. Give `lipschitz` and `smoothness`, bounds on
    its slope and curvature, for the bandits' regret bounds.
    """

    def __init__(
        self,
        function: Callable[[int, Array], float],
        dim: int,
        noise: float = 0.0,
        *,
        lipschitz: float | None = None,
        smoothness: float | None = None,
    ) -> None:
        super().__init__(dim, noise)
        self.function, self.seeded, self.round = function, False, 0
        self.slope = math.inf if lipschitz is None else _checks.positive("lipschitz", lipschitz)
        self.curve = math.inf if smoothness is None else _checks.number("smoothness", smoothness, 0)

    def lipschitz(self, domain: Domain) -> float:
        return self.slope

    def smoothness(self, domain: Domain) -> float:
        return self.curve

    def advance(self, t: int) -> int:
        self.round = t
        return t + 1

    def value(self, x: Array) -> float:
        return float(self.function(self.round, x.copy()))


class Vectors(LinearEnvironment):
    """The loss vector `function(t)` in round t, counted from 0."""

    def __init__(self, function: Callable[..., Any], dim: int, noise: float = 0.0) -> None:
        super().__init__(dim, noise)
        self.function, self.seeded = function, False

    def advance(self, t: int) -> int:
        losses = self.function(t)
        if len(losses) != self.dim:
            raise SettingsError("the function must give one loss for each arm or coordinate")
        for i in range(self.dim):
            self.means[i] = losses[i]
        return t + 1


class _ArmFunction(Vectors):
    def advance(self, t: int) -> int:
        for arm in range(self.dim):
            self.means[arm] = self.function(t, arm)
        return t + 1


def from_function(function: Callable[..., Any], dim: int, arms: bool) -> Environment:
    """The environment for `function(t)`, `function(t, arm)` or `function(t, x)`."""
    parameters = inspect.signature(getattr(function, "py_func", function)).parameters.values()
    needed = sum(parameter.default is parameter.empty for parameter in parameters)
    if needed not in (1, 2):
        raise SettingsError("a loss function takes the round, or the round and the action")
    if needed == 1:
        return Vectors(function, dim)
    return _ArmFunction(function, dim) if arms else Function(function, dim)
