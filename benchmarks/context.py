"""Scores Bandit with a context, and times it beside Vowpal Wabbit.

python -m benchmarks.context [--tables FOLDER] [--first-seed 5000] [--seeds 5] [--speed]
"""

import argparse
import pickle
import random
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.stats import gmean

import regretless as rg
from benchmarks import context_problems


def ours(arms, seed):
    return rg.Bandit(arms, seed=seed)


def blind(arms, seed):
    bandit = ours(arms, seed)
    return SimpleNamespace(ask=lambda context: bandit.ask(), tell=bandit.tell)


def score(makers, make_learner, name, seed):
    problem = makers[name](seed)
    return context_problems.play(problem, make_learner(problem.arms, seed))


class Vowpal:
    """SquareCB in Vowpal Wabbit, with each feature crossed with the arm."""

    def __init__(self, arms):
        import vowpalwabbit

        self.model = vowpalwabbit.Workspace("--cb_explore_adf -q xa --squarecb --quiet")
        self.arms = [f"|a arm{arm}" for arm in range(arms)]

    def ask(self, context):
        lines = ["shared |x " + " ".join(f"{k}:{v:.7g}" for k, v in context.items()), *self.arms]
        chances = self.model.predict(lines)
        (arm,) = random.choices(range(len(chances)), chances)
        return SimpleNamespace(action=arm, probability=chances[arm], lines=lines)

    def tell(self, ticket, loss):
        own = 1 + ticket.action
        ticket.lines[own] = f"0:{loss}:{ticket.probability} {ticket.lines[own]}"
        self.model.learn(ticket.lines)


def timed(learner, contexts, losses):
    """The seconds of each ask and each tell, but for the first."""
    times, now = [], time.perf_counter
    for context, row in zip(contexts, losses, strict=True):
        began, ticket, asked = now(), learner.ask(context=context), now()
        learner.tell(ticket, row[ticket.action])
        times.append((asked - began, now() - asked))
    return np.array(times[1:])


def speed():
    print(
        "| Features, arms | Ours, µs | Vowpal Wabbit, µs | Ratio | Longest call, ms | State, MB |"
    )
    print("|---|" + "--:|" * 5)
    for features, arms, rounds in (10, 5, 50_000), (100, 20, 10_000):
        rng = np.random.default_rng(0)
        rows = rng.normal(size=(rounds, features))
        best = (rows @ rng.normal(size=(features, arms))).argmax(axis=1)
        names, losses = [f"f{i}" for i in range(features)], (best[:, None] != range(arms)) * 1.0
        data = [dict(zip(names, row, strict=True)) for row in rows.tolist()], losses.tolist()
        bandits = [ours(arms, seed) for seed in range(4)]
        times = [timed(bandit, *data) for bandit in bandits][1:]  # the first compiles
        own = min(one.sum(axis=1).mean() for one in times)
        theirs = min(timed(Vowpal(arms), *data).sum(axis=1).mean() for _ in range(2))
        size, pause = len(pickle.dumps(bandits[0])), max(one.max() for one in times)
        figures = 1e6 * own, 1e6 * theirs, theirs / own, 1e3 * pause, size / 1e6
        print(f"| {features}, {arms} | {' | '.join(f'{x:.1f}' for x in figures)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    if options.speed:
        speed()
        return
    makers, rows = context_problems.makers(options.tables), []
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print("| Problem | With the context | Without |\n|---|--:|--:|")
    for name in makers:
        runs = (map(partial(score, makers, kind, name), seeds) for kind in (ours, blind))
        rows.append([np.mean(list(run)) for run in runs])
        print(f"| {name} | {rows[-1][0]:.3f} | {rows[-1][1]:.3f} |", flush=True)
    print("| **geometric mean** | {:.3f} | {:.3f} |".format(*gmean(rows)))


if __name__ == "__main__":
    main()
