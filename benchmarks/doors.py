"""Times every learner through every interface, small and large, each in fresh processes.

    python -m benchmarks.doors [LEARNER ...]

Cold is the first decision with nothing compiled, and warm the same again. The command is
`regretless replay` on 2,000 rows. Memory is the peak of the process that made the other figures.
"""

import inspect
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import regretless as rg

SMALL, LARGE, ROUNDS = 7, 300, 2000


def learners():
    kinds = {name: getattr(rg, name) for name in rg.__all__ if not name.endswith("Learner")}
    return [
        name
        for name, kind in kinds.items()
        if isinstance(kind, type) and issubclass(kind, rg.Learner)
    ]


def make(name, size):
    takes = inspect.signature(getattr(rg, name).__init__).parameters
    if name == "KernelMethod":
        return rg.KernelMethod(rg.Simplex(2), horizon=size**2)
    first = size if {"k", "dim"} & set(takes) or name == "Combiner" else rg.Simplex(size)
    extra = {"regularizer": rg.Negentropy()} if "regularizer" in takes else {}
    return getattr(rg, name)(first, **extra, **{"experts": np.eye(size)} if name == "Exp4" else {})


def play(learner, model, table):
    for row in table:
        if isinstance(model, rg.Combiner):
            learner.tell(learner.ask(row), row[0])
        elif isinstance(model, rg.ArmLearner):
            learner.tell(ticket := learner.ask(), row[ticket.action])
        else:
            learner.tell(
                ticket := learner.ask(),
                row if isinstance(model, rg.GradientLearner) else ticket.action @ row,
            )


def seconds(run, repeats=2):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return min(times)


def table_for(learner, rounds):
    return np.random.default_rng(1).random((rounds, learner.domain.dim)) / learner.domain.dim**0.5


def doors(name, size, folder):
    """Microseconds a round through ask and tell, replay, simulate and the store."""
    dense = issubclass(getattr(rg, name), rg.ValueLearner | rg.OnlineNewtonStep | rg.AdaGrad)
    learner, fresh = (make(name, size // 10 if dense and size == LARGE else size) for _ in range(2))
    table, slope = table_for(learner, ROUNDS), table_for(learner, 1)[0]
    if name == "CoinBetting":  # on all of space, losses with a steady slope have no minimum
        table, slope = table - table.mean(axis=0), 0 * slope
    stored = rg.Store(Path(folder, "learners.db")).open(str(size), default=fresh)
    times = [seconds(lambda: play(learner, learner, table)) / ROUNDS, np.nan, np.nan]
    if name == "Combiner":
        times[1] = seconds(lambda: rg.combine(table, table[:, 0])) / ROUNDS
    else:
        losses = rg.environments.Linear(slope)
        times[1] = seconds(lambda: rg.replay(fresh, table).regret) / ROUNDS
        times[2] = seconds(lambda: rg.simulate(fresh, losses, rounds=ROUNDS, seeds=8)) / (
            8 * ROUNDS
        )
    return 1e6 * np.array([*times, seconds(lambda: play(stored, learner, table[:50])) / 50])


def measure(name):
    with tempfile.TemporaryDirectory() as folder:
        small, large = (doors(name, size, folder) for size in (SMALL, LARGE))
    cells = (
        " / ".join(f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (a, b))
        for a, b in zip(small, large, strict=True)
    )
    print(*cells, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, sep=" | ")


def row(name, folder):
    def python(*arguments, **changes):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | changes)

    first, cache = ["benchmarks.doors", "--first", name], os.path.join(folder, name)
    cold, warm = (seconds(lambda: python(*first, NUMBA_CACHE_DIR=cache), 1) for _ in range(2))
    figures = python("benchmarks.doors", "--measure", name, NUMBA_CACHE_DIR=cache)
    figures.check_returncode()
    task = (
        ["combine", "--target", "column1"] if name == "Combiner" else ["replay", "--learner", name]
    )
    replay = ["regretless", *task, os.path.join(folder, "table.csv")]
    refused = python(*replay, NUMBA_CACHE_DIR=cache).returncode
    command = "" if refused else f"{seconds(lambda: python(*replay, NUMBA_CACHE_DIR=cache), 1):.2f}"
    cells = figures.stdout.strip().replace("nan / nan", "")
    return f"| {name} | {cells} | {command} | {cold:.1f} / {warm:.2f} |"


def main(arguments):
    if arguments[:1] == ["--first"]:
        learner = make(arguments[1], SMALL)
        return play(learner, learner, table_for(learner, 1))
    if arguments[:1] == ["--measure"]:
        return measure(arguments[1])
    print(
        "| Learner | Ask and tell | Replay | Simulate | Store | MB | Command, s | Cold / warm, s |"
    )
    print("|---|" + "--:|" * 7)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "table.csv"), table_for(rg.Hedge(SMALL), ROUNDS), "%.5f", ",")
        for name in arguments or learners():
            print(row(name, folder), flush=True)
    return None


if __name__ == "__main__":
    main(sys.argv[1:])
