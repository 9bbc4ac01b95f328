"""How time and memory grow: a table of a million rows, a billion rounds, adverse projections.

python -m benchmarks.scale
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import regretless as rg

EXP3 = """import regretless as rg
print(rg.simulate(rg.Exp3(10), rg.environments.Bernoulli([0.3] + [0.5] * 9), rounds={}))"""


def process(label, *arguments, warm_up=False):
    for _ in range(1 + warm_up):
        began = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
    print(
        f"| {label} | {time.perf_counter() - began:.2f} | {usage.ru_maxrss // 1024:,} |", flush=True
    )


def main():
    print("| Job, as a whole process | Seconds | Peak MB |\n|---|--:|--:|")
    process("`regretless --help`", "-m", "regretless", "--help", warm_up=True)
    for power in 7, 8, 9:
        process(f"Exp3, 1e{power} rounds", "-c", EXP3.format(10**power), warm_up=power == 7)
    with tempfile.TemporaryDirectory() as folder:
        columns = ", ".join(f"round(random(), 6) AS c{i}" for i in range(50))
        for rows in 10**5, 10**6:
            path, first = os.path.join(folder, "table.csv"), rows == 10**5
            make = f"COPY (SELECT {columns} FROM range({rows})) TO '{path}'"
            subprocess.run(
                [sys.executable, "-c", f"import duckdb; duckdb.sql({make!r})"],
                check=True,
                capture_output=True,
            )
            read = f"import duckdb; duckdb.read_csv({path!r}).fetchnumpy()"
            process(f"{rows:,} x 50: DuckDB alone", "-c", read)
            for task in (
                "replay --learner hedge",
                "combine --target c0 --method mlpol",
                "combine --target c0",
            ):
                process(
                    f"{rows:,} x 50: `{task}`",
                    "-m",
                    "regretless",
                    *task.split(),
                    path,
                    warm_up=first,
                )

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


if __name__ == "__main__":
    main()
