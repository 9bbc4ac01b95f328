"""What each part of a default is worth: its scores with that part out, over those with all in.

python -m benchmarks.ablation bandit|tuner|context [--first-seed 5000] [--seeds 20]

For context, CONTEXT_TABLES in the environment may name the folder of tables.
"""

import math
import multiprocessing
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.stats import gmean

import regretless as rg
from benchmarks import arm_problems, arms, context, context_problems, traffic_problems

BANDIT = {  # the constants or methods to replace
    "the filters that drift": {"models.means._DRIFTS": ((0.0, 0.0),)},
    "jumps": {"models.jumps.Jumps.allow": lambda self, arm, chance, offset, noise: None},
    "probes of idle arms": {"routing.policy._PROBING": 0.0},
    "the audit": {"routing.audit._SIGNIFICANT": math.inf},
    "trimming of early stalls": {"models.scatter._TRIM": math.inf},
    "doubt about equal answers": {"models.scatter._UNVARIED": math.inf},
    "holding answers to their turn": {"routing.delays._TELLING": math.inf},
    "spotting the value of silence": {
        "routing.delays.Lapse.explains": lambda self, loss, delay, overdue: False
    },
    "patience for a slow arm": {"routing.delays._SLOW": math.inf},
    "rates of misses": {
        "routing.reliability.Reliability.charge": lambda self, cost, means, variances: None
    },
    "hope for a spotless arm": {"models.rates._SPOTLESS": 0.0},
    "the circuit breaker": {"routing.reliability._UNLIKELY": math.inf},
}
TUNER = {
    "the opening's search": {"tuning.opening._TRIES": 0},
    "warping": {"models.process._WIDTHS": (1e4,)},
    "the limit on doubt": {"tuning.opening._MOST_DOUBT": math.inf, "tuning.opening._BOLDNESS": 1.4},
    "looking far while blind": {"tuning.opening._BLIND_FROM": math.inf},
    "keeping away from open tickets": {"tuning.opening.Opening.expect": lambda self, x, turn: None},
    "freaks in the opening": {"tuning.opening._FREAK": math.inf},
    "walls": {"tuning.walls._MOST_WALLS": 0},
    "the slanting wall": {"tuning.walls._SLANT": math.inf},
    "the filters that drift": {"tuning.quadratic._RATES": ((0, 0),)},
    "jumps": {"tuning.endgame._RUN": math.inf},
    "the full Hessian": {"tuning.quadratic.MOST_COUPLED": 0, "tuning.bowl.MOST_COUPLED": 0},
    "clipping": {"tuning.endgame._CLIP": math.inf},
    "stalls": {"tuning.stalls._ONE_SIDED": math.inf},
}
CONTEXT = {
    "the linear model": {"routing.predictors._SLOPES": 1e-6},
    "the additive model": {"routing.predictors._ADDITIVE": 1e-6},
    "neighbours": {"routing.contextual._STRENGTH": 1e9},
    "learning the stack's weights": {"routing.contextual._STACK": 1e-9},
    "each feature's own prior": {"routing.predictors._OWN_POOLING": 1e9},
    "optimism": {"routing.policy._CONTEXT_OPTIMISM": 0.0},
    "the alarms": {f"routing.contextual._{one}": math.inf for one in ("FALL", "SCATTER", "LIFT")},
    "leaving idle features to the filters": {"routing.contextual._SHOWN": -math.inf},
}
WITHOUT = {"bandit": BANDIT, "tuner": TUNER, "context": CONTEXT}
OPEN = "short3", "quad2_quiet", "pricing2"


def suites(default):
    """For each, a function of a problem's name and a seed, and the names."""
    if default == "bandit":
        clean = arm_problems.PROBLEMS | arm_problems.FURTHER
        traffic = traffic_problems.PROBLEMS | traffic_problems.FURTHER
        return {
            "Clean": (lambda name, seed: arms.score(name, rg.Bandit, seed), clean),
            "Traffic": (lambda name, seed: traffic_problems.score(name, rg.Bandit, seed), traffic),
        }
    if default == "context":
        folder = os.environ.get("CONTEXT_TABLES")
        makers = context_problems.makers(folder and Path(folder))
        score, generated = partial(context.score, makers, context.ours), context_problems.makers()
        found = {
            "Tables": [name for name in makers if name not in generated],
            "Generated": generated,
        }
        return {suite: (score, names) for suite, names in found.items() if names}
    from benchmarks import knobs, problems, rough_problems, tuning, tuning_problems

    def short(name, seed):
        return gmean(list(tuning_problems.run(tuning.ours, name, seed, [60], None)[60].values()))

    return {
        "Short": (short, tuning_problems.FUNCTIONS),
        "Long": (partial(knobs.score, knobs.tuner), problems.PROBLEMS),
        "16 open": (partial(knobs.score, partial(knobs.tuner, open_tickets=16)), OPEN),
        "Rough": (
            lambda name, seed: rough_problems.score(name, tuning.ours, seed),
            rough_problems.PROBLEMS | rough_problems.FURTHER,
        ),
    }


def scores(label, default, seeds):
    """The mean score on each problem. It needs a new process, which has compiled nothing."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        for name, stand_in in WITHOUT[default].get(label, {}).items():
            patch(f"regretless.{name}", stand_in).start()
        return {
            suite: {name: np.mean([score(name, seed) for seed in seeds]) for name in names}
            for suite, (score, names) in suites(default).items()
        }


def main():
    default = sys.argv.pop(1)
    work = partial(scores, default=default, seeds=arms.chosen_seeds(__doc__))
    with multiprocessing.get_context("spawn").Pool(maxtasksperchild=1) as pool:
        whole = next(found := pool.imap(work, [None, *WITHOUT[default]]))
        print(f"| Without | {' | '.join(whole)} | Worst hit |\n|---|{'--:|' * len(whole)}---|")
        for label, scored in zip(WITHOUT[default], found, strict=True):
            ratios = [{name: scored[s][name] / whole[s][name] for name in whole[s]} for s in whole]
            worst, name = max((ratio, name) for suite in ratios for name, ratio in suite.items())
            means = (f"{gmean(list(suite.values())):.2f}" for suite in ratios)
            print(f"| {label} | {' | '.join(means)} | {name}, {worst:.1f} |", flush=True)


if __name__ == "__main__":
    main()
