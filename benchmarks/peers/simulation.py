"""W2: bandits over many seeds. The check is the mean regret."""

import functools
import math

import numpy as np
from numba import njit

from benchmarks.harness import HORIZON, SEEDS, case, load_jax
from benchmarks.peers.live import exp3_rate, scan_draw

W2E, W2T, SIM_ARMS = "W2 Exp3 simulation", "W2 Tsallis-INF simulation", (10, 100)
NEWTON_TOL = 1e-9


def mean_losses(k):
    return np.linspace(0.9, 0.1, k)


@case(W2E, "pymab (8 seeds)", SIM_ARMS, "ns")
def _(k):
    import pymab
    from pymab.policies import EXP3Policy

    seeds = 8  # the cost is linear in seeds, and 256 take 30 s at k = 100

    def run():
        env = pymab.BanditEnvironment(
            means=1 - mean_losses(k), reward_model=pymab.BernoulliReward()
        )
        config = pymab.ExperimentConfig(horizon=HORIZON, n_replicates=seeds, seed=0, backend="rust")
        gamma = math.sqrt(k * math.log(k) / ((math.e - 1) * HORIZON))
        policies = {"exp3": EXP3Policy(n_arms=k, gamma=gamma)}
        result = pymab.Experiment(environment=env, policies=policies, config=config).run()
        return np.mean(result.cumulative_regret[-1])

    return run, seeds * HORIZON


def smpy_simulation(k, tsallis, seeds):
    """The Evaluator runs seeds one after another, so a few stand for 256."""
    from SMPyBandits.Arms import Bernoulli
    from SMPyBandits.Environment import Evaluator
    from SMPyBandits.Policies import Exp3, TsallisInf

    gamma = math.sqrt(k * math.log(k) / ((math.e - 1) * HORIZON))
    policy, params = (TsallisInf, {}) if tsallis else (Exp3, {"gamma": gamma})

    def run():
        evaluator = Evaluator(
            {
                "horizon": HORIZON,
                "repetitions": seeds,
                "n_jobs": 1,
                "verbosity": 0,
                "environment": [{"arm_type": Bernoulli, "params": list(1 - mean_losses(k))}],
                "policies": [{"archtype": policy, "params": params}],
            }
        )
        evaluator.startOneEnv(0, evaluator.envs[0])
        return evaluator.getCumulatedRegret(0, 0)[-1]

    return run, seeds * HORIZON


case(W2E, "SMPyBandits (8 seeds)", SIM_ARMS, "ns")(lambda k: smpy_simulation(k, False, 8))
case(W2T, "SMPyBandits (2 seeds)", SIM_ARMS, "ns")(lambda k: smpy_simulation(k, True, 2))


def numpy_bandit(k, tsallis):
    mu, eta, rows = mean_losses(k), exp3_rate(k, HORIZON), np.arange(SEEDS)

    def run():
        rng, regret = np.random.default_rng(0), np.zeros(SEEDS)
        w, est, x = np.ones((SEEDS, k)), np.zeros((SEEDS, k)), np.full(SEEDS, -math.sqrt(k))
        for t in range(1, HORIZON + 1):
            if tsallis:  # w_i = t / (est_i - x)^2, with x from warm-started Newton
                root = math.sqrt(t)
                x = np.minimum(x, est.min(1) - root)
                while True:
                    r = root / (est - x[:, None])
                    w = r * r
                    excess = np.einsum("ij->i", w) - 1
                    if np.abs(excess).max() < NEWTON_TOL:
                        break
                    x -= excess * root / (2 * np.einsum("ij,ij->i", w, r))
            u, cdf = rng.random((2, SEEDS)), w.cumsum(1)
            arm = (cdf >= (u[0] * cdf[:, -1])[:, None]).argmax(1)
            weighted = (u[1] < mu[arm]) * cdf[:, -1] / w[rows, arm]
            if tsallis:
                est[rows, arm] += weighted
            else:
                w[rows, arm] *= np.exp(-eta * weighted)
            regret += mu[arm] - mu[-1]
        return regret.mean()

    return run, SEEDS * HORIZON


def jax_bandit(k, tsallis):
    jax, jnp = load_jax()
    mu, eta = jnp.asarray(mean_losses(k)), exp3_rate(k, HORIZON)

    def play(w, u):
        cdf = jnp.tri(k) @ w if k <= 16 else jnp.cumsum(w)  # the faster form at each size
        arm = jnp.sum(cdf < u[0] * cdf[-1])
        return arm, (u[1] < mu[arm]) * cdf[-1] / w[arm]

    def exp3_round(w, inputs):
        arm, weighted = play(w, inputs[1])
        return w.at[arm].multiply(jnp.exp(-eta * weighted)), mu[arm] - mu[-1]

    def tsallis_round(state, inputs):
        (est, x), (root, u) = state, inputs

        def newton(carry):
            r = root / (est - carry[0])
            excess = jnp.sum(r * r) - 1
            return carry[0] - excess * root / (2 * jnp.sum(r * r * r)), excess

        start = jnp.minimum(x, est.min() - root), jnp.float64(1)
        x, _ = jax.lax.while_loop(lambda c: jnp.abs(c[1]) >= NEWTON_TOL, newton, start)
        arm, weighted = play((root / (est - x)) ** 2, u)
        return (est.at[arm].add(weighted), x), mu[arm] - mu[-1]

    def one_seed(key):
        inputs = jnp.sqrt(jnp.arange(1.0, HORIZON + 1)), jax.random.uniform(key, (HORIZON, 2))
        if tsallis:
            return jax.lax.scan(tsallis_round, (jnp.zeros(k), -jnp.sqrt(k)), inputs)[1].sum()
        return jax.lax.scan(exp3_round, jnp.ones(k), inputs)[1].sum()

    simulate, keys = jax.jit(jax.vmap(one_seed)), jax.random.split(jax.random.key(0), SEEDS)
    return lambda: np.asarray(simulate(keys)).mean(), SEEDS * HORIZON


@njit(error_model="numpy", fastmath=True)
def numba_exp3(mu, eta):
    regret = 0.0
    np.random.seed(0)
    for _ in range(SEEDS):
        w = np.ones(len(mu))
        total = w.sum()
        for _ in range(HORIZON):
            arm = scan_draw(w, np.random.random() * total)
            if np.random.random() < mu[arm]:
                w[arm] *= math.exp(-eta * total / w[arm])
                total = w.sum()
            regret += mu[arm] - mu[-1]
    return regret / SEEDS


@njit(error_model="numpy", fastmath=True)
def numba_tsallis(mu):
    k, regret = len(mu), 0.0
    np.random.seed(0)
    for _ in range(SEEDS):
        est, w, x = np.zeros(k), np.empty(k), -math.sqrt(k)
        for t in range(1, HORIZON + 1):
            root = math.sqrt(t)
            x = min(x, est.min() - root)
            while True:
                total = slope = 0.0
                for i in range(k):
                    r = root / (est[i] - x)
                    w[i] = r * r
                    total += r * r
                    slope += r * r * r
                if abs(total - 1) < NEWTON_TOL:
                    break
                x -= (total - 1) * root / (2 * slope)
            arm = scan_draw(w, np.random.random() * total)
            if np.random.random() < mu[arm]:
                est[arm] += total / w[arm]
            regret += mu[arm] - mu[-1]
    return regret / SEEDS


for name, is_tsallis in ((W2E, False), (W2T, True)):
    case(name, "hand NumPy", SIM_ARMS, "ns")(functools.partial(numpy_bandit, tsallis=is_tsallis))
    case(name, "hand JAX", SIM_ARMS, "ns")(functools.partial(jax_bandit, tsallis=is_tsallis))


@case(W2E, "hand Numba", SIM_ARMS, "ns")
def _(k):
    return lambda: numba_exp3(mean_losses(k), exp3_rate(k, HORIZON)), SEEDS * HORIZON


@case(W2T, "hand Numba", SIM_ARMS, "ns")
def _(k):
    return lambda: numba_tsallis(mean_losses(k)), SEEDS * HORIZON
