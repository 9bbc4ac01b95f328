"""W3 and W4: Hedge and gradient descent over a table, and the bare projection."""

import functools
import math

import numpy as np
from numba import njit

from benchmarks.harness import case, load_jax

W3, DIMS, RATE = "W3 Hedge", (10, 1000), 0.05


def loss_matrix(d):
    return np.random.default_rng(0).random((20_000 if d == 10 else 1000, d))


def noregret_run(name, d):
    import noregret.regret_minimizers as minimizers

    gains = -loss_matrix(d)

    def run():
        learner, total = getattr(minimizers, name)(d, RATE, is_time_symmetric=True), 0.0
        for gain in gains:
            total -= learner.next_strategy() @ gain
            learner.observe_utility(gain)
        return total

    return run, len(gains)


case(W3, "noregret", DIMS)(lambda d: noregret_run("MultiplicativeWeightsUpdate", d))


@case(W3, "river EWARegressor", DIMS)
def _(d):
    from river import base, ensemble

    class Column(base.Regressor):
        def __init__(self, index):
            self.index = index

        def learn_one(self, x, y):
            pass

        def predict_one(self, x):
            return x[self.index]

    rows = [dict(enumerate(row)) for row in np.sqrt(loss_matrix(d)).tolist()]

    def run():
        model = ensemble.EWARegressor([Column(i) for i in range(d)], learning_rate=RATE)
        for row in rows:
            model.predict_one(row)
            model.learn_one(row, 0.0)

    return run, len(rows)


@case(W3, "hand NumPy (cumsum, no loop)", DIMS)
def _(d):
    losses = loss_matrix(d)

    def run():
        w = np.zeros_like(losses)
        np.cumsum(losses[:-1], axis=0, out=w[1:])
        w -= w.min(1, keepdims=True)
        w *= -RATE
        np.exp(w, out=w)
        return (np.einsum("ij,ij->i", w, losses) / np.einsum("ij->i", w)).sum()

    return run, len(losses)


@case(W3, "hand JAX", DIMS)
def _(d):
    jax, jnp = load_jax()
    losses = jnp.asarray(loss_matrix(d))

    def one_round(seen, loss):
        return seen + loss, jax.nn.softmax(-RATE * seen) @ loss

    total = jax.jit(lambda m: jax.lax.scan(one_round, jnp.zeros(d), m)[1].sum())
    return lambda: float(total(losses)), len(losses)


@njit(error_model="numpy", fastmath=True)
def numba_hedge(losses):
    seen, total = np.zeros(losses.shape[1]), 0.0
    for loss in losses:
        best, mass, paid = seen.min(), 0.0, 0.0
        for i in range(len(seen)):
            w = math.exp(RATE * (best - seen[i]))
            mass += w
            paid += w * loss[i]
            seen[i] += loss[i]
        total += paid / mass
    return total


@case(W3, "hand Numba", DIMS)
def _(d):
    losses = loss_matrix(d)
    return lambda: numba_hedge(losses), len(losses)


# ------------- W4: projected OGD on linear losses, and the bare projection

W4B, W4S, W4P = "W4 OGD ball", "W4 OGD simplex", "W4 simplex projection"
PROJECTION_DIMS = (10, 1000, 1_000_000)


def sort_projection(v):
    means = (np.sort(v)[::-1].cumsum() - 1) / np.arange(1, len(v) + 1)
    return np.maximum(v - means.max(), 0)


@njit(error_model="numpy", fastmath=True)
def michelot(v):
    """Project onto the simplex in place, without sorting (Michelot, 1986)."""
    shift, active = max((v.sum() - 1) / len(v), v.max() - 1), len(v) + 1
    while True:
        total, count = 0.0, 0
        for i in range(len(v)):
            if v[i] > shift:
                total += v[i]
                count += 1
        if count >= active:
            break
        shift, active = (total - 1) / count, count
    for i in range(len(v)):
        v[i] = max(v[i] - shift, 0.0)
    return v


@njit(error_model="numpy", fastmath=True)
def clip_to_ball(x, radius):
    square = 0.0
    for i in range(len(x)):
        square += x[i] * x[i]
    if square > radius * radius:
        x *= radius / math.sqrt(square)


@njit(error_model="numpy", fastmath=True)
def numba_ogd(losses, simplex):
    d, total = losses.shape[1], 0.0
    x = np.full(d, 1 / d if simplex else 0.0)
    for loss in losses:
        for i in range(d):
            total += x[i] * loss[i]
            x[i] -= RATE * loss[i]
        if simplex:
            michelot(x)
        else:
            clip_to_ball(x, 1.0)
    return total


def ogd_numpy(d, simplex):
    losses = loss_matrix(d)

    def run():
        x, total = np.full(d, 1 / d if simplex else 0.0), 0.0
        for loss in losses:
            total += x.dot(loss)
            x = x - RATE * loss
            x = sort_projection(x) if simplex else x / max(1.0, math.sqrt(x.dot(x)))
        return total

    return run, len(losses)


def ogd_optax(d, simplex):
    jax, jnp = load_jax()
    from optax import projections

    project = projections.projection_simplex if simplex else projections.projection_l2_ball
    losses, start = jnp.asarray(loss_matrix(d)), jnp.full(d, 1 / d if simplex else 0.0)

    def one_round(x, loss):
        return project(x - RATE * loss), x @ loss

    total = jax.jit(lambda m: jax.lax.scan(one_round, start, m)[1].sum())
    return lambda: float(total(losses)), len(losses)


def ogd_numba(d, simplex):
    losses = loss_matrix(d)
    return lambda: numba_ogd(losses, simplex), len(losses)


case(W4S, "noregret", DIMS)(lambda d: noregret_run("OnlineGradientDescent", d))
for name, on_simplex in ((W4B, False), (W4S, True)):
    for peer, maker in (
        ("hand NumPy", ogd_numpy),
        ("hand JAX (optax projection)", ogd_optax),
        ("hand Numba", ogd_numba),
    ):
        case(name, peer, DIMS)(functools.partial(maker, simplex=on_simplex))


def projection_run(project, d, convert=np.asarray):
    """Project fresh N(0, 1) vectors; the check is the worst error on the last one."""
    points = np.random.default_rng(0).standard_normal(({10: 2000, 1000: 200}.get(d, 1), d))
    inputs, expected = [convert(p) for p in points], sort_projection(points[-1])
    error = np.abs(np.asarray(project(inputs[-1])) - expected).max()

    def run():
        for v in inputs:
            project(v)
        return error

    return run, len(inputs)


def jitted_projection(project, d):
    jax, jnp = load_jax()
    compiled = jax.jit(project)
    return projection_run(lambda v: compiled(v).block_until_ready(), d, jnp.asarray)


@case(W4P, "POT", PROJECTION_DIMS)
def _(d):
    from ot.utils import proj_simplex

    return projection_run(proj_simplex, d)


@case(W4P, "optax (jit)", PROJECTION_DIMS)
def _(d):
    from optax.projections import projection_simplex

    return jitted_projection(projection_simplex, d)


@case(W4P, "jaxopt (jit)", PROJECTION_DIMS)
def _(d):
    from jaxopt.projection import projection_simplex

    return jitted_projection(projection_simplex, d)


@case(W4P, "pyproximal", PROJECTION_DIMS)
def _(d):
    from pyproximal import Simplex

    operator = Simplex(d, 1.0)
    return projection_run(lambda v: operator.prox(v, 1.0), d)


@case(W4P, "noregret", PROJECTION_DIMS)
def _(d):
    from noregret.utilities import euclidean_projection_on_probability_simplex

    return projection_run(euclidean_projection_on_probability_simplex, d)


@case(W4P, "universal-portfolios", PROJECTION_DIMS)
def _(d):
    from universal.tools import simplex_proj

    return projection_run(simplex_proj, d)


case(W4P, "hand NumPy (sort)", PROJECTION_DIMS)(lambda d: projection_run(sort_projection, d))
case(W4P, "hand Numba (Michelot)", PROJECTION_DIMS)(
    lambda d: projection_run(lambda v: michelot(v.copy()), d)
)
