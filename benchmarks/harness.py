"""Registers and times cases. A figure is the best of five wall-clock runs after a warm-up."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
import warnings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ["JAX_ENABLE_X64"] = "1"

SEEDS, HORIZON = 256, 2000
UNITS = {"ns": 1e9, "us": 1e6, "ms": 1e3}
CASES = []


def case(workload, peer, sizes, unit="us"):
    """Register make(size), which gives a step, or a run and its units of work."""

    def register(make):
        CASES.extend((workload, peer, size, unit, make) for size in sizes)
        return make

    return register


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def clock(run):
    began = time.perf_counter()
    answer = run()
    return time.perf_counter() - began, answer


def repeated(step, seconds=0.1):
    """Turn one round into a loop that lasts about `seconds`."""

    def loop(rounds):
        for _ in range(rounds):
            step()

    step()
    rounds = 2
    while (took := clock(lambda rounds=rounds: loop(rounds))[0]) < seconds / 10:
        rounds *= 4
    rounds = max(2, int(rounds * seconds / took))
    return lambda: loop(rounds), rounds


def measure(made):
    """Seconds for a unit of work, and the run's answer. Runs of over a second are timed twice."""
    run, work = repeated(made) if callable(made) else made
    slow = clock(run)[0] > 1 and clock(run)[0] > 1
    times, answers = zip(*(clock(run) for _ in range(2 if slow else 5)), strict=True)
    return min(times) / work, None if answers[-1] is None else float(answers[-1])


def fresh_process(source, cold=False):
    """A run that starts Python, perhaps with an empty cache of compiled code."""
    folder = tempfile.TemporaryDirectory()
    script = os.path.join(folder.name, "first_use.py")
    with open(script, "w") as file:
        file.write(source)

    def run():
        cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder.name)} if cold else {}
        subprocess.run(
            [sys.executable, script], check=True, capture_output=True, env=os.environ | cache
        )

    return run, 1


@contextlib.contextmanager
def quiet():
    sink = io.StringIO()
    with (
        contextlib.redirect_stdout(sink),
        contextlib.redirect_stderr(sink),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        yield


def load_jax():
    import jax

    return jax, jax.numpy
