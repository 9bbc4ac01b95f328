"""W5: |x - c|^2 on the unit ball in 10 dimensions. The size is the values seen a round."""

import math
import random

import numpy as np
from numba import njit

from benchmarks.harness import HORIZON, SEEDS, case, load_jax
from benchmarks.peers.replay import clip_to_ball

W5L, W5S, D = "W5 BCO live", "W5 BCO simulation", 10
W5T = "W5 Tuner live, an evaluation"
CENTRE = np.full(D, 0.5 / math.sqrt(D))
TUNING = {1: (0.3, 2e-4), 2: (0.01, 5e-3)}  # points -> (delta, eta)


def quadratic(x):
    gap = x - CENTRE
    return gap.dot(gap)


@case(W5L, "~vowpalwabbit cbzo (1-D action only)", (1,))
def _(points):
    from vowpalwabbit import Workspace

    model = Workspace("--cbzo --policy constant --radius 0.1 -l 0.001 --quiet")

    def step():
        action, _, density = random.choice(model.predict("|"))
        model.learn(f"ca {action}:{(action - 0.5) ** 2}:{density} |")

    return step


@case(W5T, "noisyopt SPSA", (D,))
@case(W5L, "noisyopt SPSA (owns the loop, box)", (2,))
def _(points):
    from noisyopt import minimizeSPSA

    def run():
        minimizeSPSA(
            quadratic, np.zeros(D), bounds=[(-1, 1)] * D, niter=5000, paired=False, a=0.1, c=0.01
        )

    return run, 5000 if points == 2 else 10_000


@case(W5T, "nevergrad SPSA", (D,))
@case(W5L, "nevergrad SPSA (ask/tell)", (2,))
def _(points):
    import nevergrad

    optimiser = nevergrad.optimizers.SPSA(parametrization=D)

    def step():
        for _ in range(2 if points == 2 else 1):
            candidate = optimiser.ask()
            optimiser.tell(candidate, quadratic(candidate.value))

    return step


@case(W5L, "hand NumPy", (1, 2))
def _(points):
    (delta, eta), rng, y = TUNING[points], np.random.default_rng(0), np.zeros(D)

    def step():
        nonlocal y
        u = rng.standard_normal(D)
        u *= delta / math.sqrt(u.dot(u))
        value = quadratic(y + u)
        if points == 2:
            value = (value - quadratic(y - u)) / 2
        y -= (eta * D / delta**2 * value) * u
        if (norm := math.sqrt(y.dot(y))) > 1 - delta:
            y *= (1 - delta) / norm

    return step


@njit(error_model="numpy", fastmath=True)
def probe(y, u, plus, minus, delta):
    square = 0.0
    for i in range(len(y)):
        u[i] = np.random.standard_normal()
        square += u[i] * u[i]
    scale = delta / math.sqrt(square)
    for i in range(len(y)):
        u[i] *= scale
        plus[i], minus[i] = y[i] + u[i], y[i] - u[i]


@njit(error_model="numpy", fastmath=True)
def descend(y, u, value, delta, eta):
    for i in range(len(y)):
        y[i] -= eta * len(y) / delta**2 * value * u[i]
    clip_to_ball(y, 1 - delta)


@case(W5L, "hand Numba", (1, 2))
def _(points):
    (delta, eta), (y, u, plus, minus) = TUNING[points], np.zeros((4, D))

    def step():
        probe(y, u, plus, minus, delta)
        value = quadratic(plus)
        if points == 2:
            value = (value - quadratic(minus)) / 2
        descend(y, u, value, delta, eta)

    return step


@case(W5S, "hand NumPy", (1, 2), "ns")
def _(points):
    (delta, eta), centre = TUNING[points], CENTRE[:, None]

    def squares(m):
        return np.einsum("ij,ij->j", m, m)

    def run():
        rng, y, regret = np.random.default_rng(0), np.zeros((D, SEEDS)), np.zeros(SEEDS)
        for _ in range(HORIZON):
            u = rng.standard_normal((D, SEEDS))
            u *= delta / np.sqrt(squares(u))
            value = squares(y + u - centre)
            regret += value
            if points == 2:
                value = (value - squares(y - u - centre)) / 2
            y -= (eta * D / delta**2 * value) * u
            y /= np.maximum(1, np.sqrt(squares(y)) / (1 - delta))
        return regret.mean()

    return run, SEEDS * HORIZON


@case(W5S, "hand JAX", (1, 2), "ns")
def _(points):
    jax, jnp = load_jax()
    delta, eta = TUNING[points]

    def one_round(y, u):
        u = delta * u / jnp.linalg.norm(u)
        value = paid = jnp.sum((y + u - CENTRE) ** 2)
        if points == 2:
            value = (value - jnp.sum((y - u - CENTRE) ** 2)) / 2
        y = y - eta * D / delta**2 * value * u
        return y / jnp.maximum(1, jnp.linalg.norm(y) / (1 - delta)), paid

    def one_seed(key):
        return jax.lax.scan(one_round, jnp.zeros(D), jax.random.normal(key, (HORIZON, D)))[1].sum()

    simulate, keys = jax.jit(jax.vmap(one_seed)), jax.random.split(jax.random.key(0), SEEDS)
    return lambda: np.asarray(simulate(keys)).mean(), SEEDS * HORIZON


@njit(error_model="numpy", fastmath=True)
def numba_bco(rng, centre, points, delta, eta):
    d, regret = len(centre), 0.0
    for _ in range(SEEDS):
        y = np.zeros(d)
        for u in rng.standard_normal((HORIZON, d)):
            square = plus = minus = 0.0
            for i in range(d):
                square += u[i] * u[i]
            scale = delta / math.sqrt(square)
            for i in range(d):
                u[i] *= scale
                plus += (y[i] + u[i] - centre[i]) ** 2
                minus += (y[i] - u[i] - centre[i]) ** 2
            regret += plus
            descend(y, u, plus if points == 1 else (plus - minus) / 2, delta, eta)
    return regret / SEEDS


@case(W5S, "hand Numba", (1, 2), "ns")
def _(points):
    def run():
        return numba_bco(np.random.default_rng(0), CENTRE, points, *TUNING[points])

    return run, SEEDS * HORIZON
