"""W7: a fresh process up to its first result."""

from benchmarks.harness import case, fresh_process

NUMBA_FIRST = """
@numba.njit(cache=%s)
def exp3(k, n):
    w = np.ones(k)
    for _ in range(n):
        cdf = np.cumsum(w)
        arm = np.searchsorted(cdf, np.random.random() * cdf[-1])
        w[arm] *= np.exp(-0.005 * cdf[-1] / w[arm])
    return w
exp3(10, 100)
"""
JAX_FIRST = """
def step(w, u):
    cdf = jax.numpy.cumsum(w)
    arm = jax.numpy.sum(cdf < u * cdf[-1])
    return w.at[arm].multiply(jax.numpy.exp(-0.005 * cdf[-1] / w[arm])), arm
def run(key):
    return jax.lax.scan(step, jax.numpy.ones(10), jax.random.uniform(key, (100,)))[0]
jax.jit(run)(jax.random.key(0)).block_until_ready()
"""
STARTS = {  # peer -> (import, the shortest use that gives a result)
    "river": ("from river import bandit", "p = bandit.Exp3(0.1); p.update(p.pull(range(10)), 1.0)"),
    "pymab": (
        "import numpy as np; from pymab.policies import EXP3Policy",
        "p = EXP3Policy(n_arms=10); a = p.select_action(rng=np.random.default_rng());"
        "p.update(action=a, reward=1.0)",
    ),
    "SMPyBandits": (
        "from SMPyBandits.Policies import Exp3",
        "p = Exp3(10); p.startGame(); p.getReward(p.choice(), 1.0)",
    ),
    "~vowpalwabbit": (
        "from vowpalwabbit import Workspace",
        "w = Workspace('--cb_explore 10 --quiet'); w.predict('|');w.learn('1:1:0.1 |')",
    ),
    "~gittins": (
        "import gittins",
        "gittins.decide(gittins.create(bits=8, horizon=1.0), {}, [('a', {})], 0.0, 's')",
    ),
    "noregret": (
        "from noregret.regret_minimizers import MultiplicativeWeightsUpdate as M",
        "M(10, 0.1).next_strategy()",
    ),
    "universal-portfolios": (
        "from universal import algos, tools",
        "algos.EG().run(tools.dataset('nyse_o').iloc[:100])",
    ),
    "nevergrad": ("import nevergrad", "o = nevergrad.optimizers.SPSA(10); o.tell(o.ask(), 1.0)"),
    "hand NumPy": ("import numpy as np", "np.ones(10).cumsum().searchsorted(np.random.random())"),
    "hand JAX": ("import jax", JAX_FIRST),
    "hand Numba": ("import numba, numpy as np", NUMBA_FIRST % False),
    "hand Numba (disk cache)": ("import numba, numpy as np", NUMBA_FIRST % True),
}
for peer, (imports, use) in STARTS.items():
    case("W7 first decision", peer, ["warm"], "ms")(
        lambda _, source=f"{imports}\n{use}": fresh_process(source)
    )
