"""Losses and adversaries for `simulate`."""

from regretless.environments.adversaries import Adaptive, Alternating
from regretless.environments.arms import (
    Bernoulli,
    Constrained,
    Drifting,
    Gaussian,
    Linear,
    Switching,
)
from regretless.environments.base import Environment, LinearEnvironment
from regretless.environments.convex import Absolute, Bowl, Logistic, LogWealth
from regretless.environments.functions import Function, Vectors
from regretless.environments.labelled import Labelled
from regretless.environments.table import Table

__all__ = [
    "Absolute",
    "Adaptive",
    "Alternating",
    "Bernoulli",
    "Bowl",
    "Constrained",
    "Drifting",
    "Environment",
    "Function",
    "Gaussian",
    "Labelled",
    "Linear",
    "LinearEnvironment",
    "LogWealth",
    "Logistic",
    "Switching",
    "Table",
    "Vectors",
]
