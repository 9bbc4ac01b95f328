"""The logistic link, which serves any reward from about 0 to 1."""

import math

from regretless._jit import jit, noinline
from regretless._numerics.vectors import exp

_SUREST = 1e-3
_LONGEST_STEP = 2.0


@jit
def sigmoid(logit: float) -> float:
    """The mean reward for a logit."""
    return 1.0 / (1.0 + exp(-min(max(logit, -12.0), 12.0)))


@jit
def logit_of(mean: float) -> float:
    """The reverse."""
    mean = min(max(mean, _SUREST), 1.0 - _SUREST)
    return math.log(mean / (1.0 - mean))


@jit
@noinline
def laplace(logit: float, variance: float, reward: float, noise: float) -> tuple[float, float]:
    """Bayes's rule for a normal logit, by a few of Newton's steps to the mode.

    `noise` is the reward's variance over that of a coin with its mean. Gives the move of the mean
    over the variance, and the fall of the variance over its square.
    """
    move, mean = 0.0, sigmoid(logit)
    for _ in range(3):
        slope = variance * (reward - mean) - noise * move
        step = slope / (noise + variance * mean * (1.0 - mean))
        move += min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        mean = sigmoid(logit + move)
    curvature = mean * (1.0 - mean)
    return move / variance, curvature / (noise + curvature * variance)
