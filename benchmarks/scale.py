"""How time and memory grow: a table of a million rows, a billion rounds, adverse projections."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import numpy as np

import regretless as rg

EXP3 = """import regretless as rg
print(rg.simulate(rg.Exp3(10), rg.environments.Bernoulli([0.3] + [0.5] * 9), rounds={}))"""
READERS = {
    "pandas alone": "import pandas; pandas.read_csv({!r})",
    "DuckDB alone": "import duckdb; duckdb.read_csv({!r}).fetchnumpy()",
    "`read_table` alone": "import regretless; regretless.read_table({!r}).numbers()",
}
TASKS = "replay --learner hedge", "combine --target c0 --method mlpol", "combine --target c0"


def process(label, *arguments, runs=3):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        times.append(time.perf_counter() - began)
    print(f"| {label} | {min(times):.2f} | {usage.ru_maxrss // 1024:,} |", flush=True)


def interrupt():
    """Seconds from Ctrl-C to the end of a process that is in a long run."""
    command = [sys.executable, "-c", EXP3.format(10**11)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=hear_interrupts) as child:
        time.sleep(3)
        began = time.perf_counter()
        child.send_signal(signal.SIGINT)
    return time.perf_counter() - began


def hear_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background ignores them


def tables(rows, path):
    columns = ", ".join(f"round(random(), 6) AS c{i}" for i in range(50))
    make = f"COPY (SELECT {columns} FROM range({rows})) TO '{path}'"
    writer = [sys.executable, "-c", f"import duckdb; duckdb.sql({make!r})"]
    subprocess.run(writer, check=True, capture_output=True)
    for name, source in READERS.items():
        process(f"{rows:,} x 50: {name}", "-c", source.format(path))
    for task in TASKS:
        process(f"{rows:,} x 50: `{task}`", "-m", "regretless", *task.split(), path)


def report(options):
    print("| Job, as a whole process | Seconds | Peak MB |\n|---|--:|--:|")
    process("`regretless --help`", "-m", "regretless", "--help")
    for power in 7, 8, 9:
        process(f"Exp3, 1e{power} rounds", "-c", EXP3.format(10**power), runs=1 if power > 7 else 2)
    print(f"| Ending after Ctrl-C | {interrupt():.2f} | |")
    with tempfile.TemporaryDirectory() as folder:
        for rows in 10**5, 10**6:
            tables(rows, os.path.join(folder, "table.csv"))

    print("\n| Projecting a million entries | Ours, ms | Sorting in NumPy, ms |\n|---|--:|--:|")
    normal, simplex = np.random.default_rng(0).normal(size=10**6), rg.Simplex(10**6)
    shapes = {"normal": normal, "rising": np.sort(normal), "falling": -np.sort(normal)}
    shapes |= {"crowded": normal / 1e3, "geometric": -np.geomspace(1e-12, 1, 10**6)}
    for name, vector in shapes.items():
        times = []
        for project in [simplex.project, by_sorting] * 3:
            began = time.perf_counter()
            project(vector)
            times.append(1e3 * (time.perf_counter() - began))
        print(f"| {name} | {min(times[::2]):.1f} | {min(times[1::2]):.1f} |")


def by_sorting(vector):
    means = (np.sort(vector)[::-1].cumsum() - 1) / np.arange(1, len(vector) + 1)
    return np.maximum(vector - means.max(), 0)
