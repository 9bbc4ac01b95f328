"""Scores `combine` and its intervals, and times it on many series.

python -m benchmarks.forecasts [--tables FOLDER] [--speed]

The folder's `reference.json` gives each table's origin, delay and block. Each is a `.csv.gz` with
the target first. Without the folder, the tables are generated.
"""

import argparse
import json
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from scipy.stats import gmean

import regretless as rg
from benchmarks.harness import clock
from benchmarks.scale import process

LEVELS, WINDOW = (80, 90), 100


def public(folder):
    for name, about in json.loads((folder / "reference.json").read_text())["tables"].items():
        cells = np.genfromtxt(folder / f"{name}.csv.gz", delimiter=",", skip_header=1)
        yield (
            name,
            cells[:, 1:],
            cells[:, 0],
            about["delay"],
            about["block"],
            not about["generated"],
        )


def generated(rows=2000):
    rng, t = np.random.default_rng(0), np.arange(rows)[:, None]
    target = 500 + 50 * np.sin(t / 20) + rng.normal(size=(rows, 1)).cumsum(axis=0)
    noise, shock = rng.standard_t(5, (rows, 6)), rng.normal(0, 8, (rows, 1))
    errors = {
        "interchangeable": 10 * noise + shock,
        "unequal": np.geomspace(3, 30, 6) * noise + shock,
        "a shared bias": np.linspace(15, 45, 6) + 8 * noise + shock,
        "a leader that changes": np.where(t // 300 % 6 == np.arange(6), 3, 20) * noise,
        "calm and wild": np.where(t // 250 % 2, 4, 1) * (10 * noise + shock),
    }
    for name, error in errors.items():
        yield name, target + error, target[:, 0], 0, 1, False


def rolling(errors, delay, block, level):
    """Half the width of the baseline: a quantile of the errors of the latest rounds known."""
    known = np.maximum(np.arange(len(errors)) - delay, 0) // block * block
    widths = {
        k: np.quantile(errors[max(k - WINDOW * block, 0) : k], level / 100)
        for k in set(known) - {0}
    }
    return np.array([widths.get(k, np.nan) for k in known])


def winkler(low, high, target, level):
    return high - low + 200 / (100 - level) * np.maximum(np.maximum(low - target, target - high), 0)


def score(forecasts, target, delay, block):
    """Each method's RMSE over the average's; then by level, Winkler's ratio and coverage."""
    late = {"delay": delay, "block": block}
    runs = [
        rg.combine(forecasts, target, m, **late, level=LEVELS) for m in ("auto", "mlpol", "boa")
    ]
    auto = runs[0]
    assert auto.regret <= auto.bound
    figures = [run.rmse / auto.scores["plain average"] for run in runs]
    for level in LEVELS:
        width = rolling(np.abs(target - auto.predictions), delay, block, level)
        theirs = winkler(auto.predictions - width, auto.predictions + width, target, level)
        ours = winkler(*auto.intervals[level], target, level)
        both = ~np.isnan(ours + theirs)
        figures += [ours[both].mean() / theirs[both].mean(), 100 * auto.coverage[level].inside]
    return figures


def scores(tables):
    print("| Table | Rows | auto | mlpol | boa | Winkler, 80% | Covered | Winkler, 90% | Covered |")
    print("|---|" + "--:|" * 8)
    rows, real = [], []
    for name, forecasts, target, delay, block, is_real in tables:
        rows.append(score(forecasts, target, delay, block))
        real.append(is_real)
        cells = (f"{x:.1f}" if x > 10 else f"{x:.3f}" for x in rows[-1])
        print(f"| {name} | {len(target):,} | {' | '.join(cells)} |")
    rows = np.array(rows)
    totals = {"geometric mean": gmean(rows), "worst": rows.max(axis=0)}
    totals |= {"geometric mean, real experts": gmean(rows[real])} if any(real) else {}
    for name, row in totals.items():
        print(f"| **{name}** | | {' | '.join('' if x > 10 else f'{x:.3f}' for x in row)} |")


def speed(series, path):
    experts = ", ".join(f"round(y * (0.9 + random() * {i + 1} / 20), 3) AS m{i}" for i in range(10))
    rows = f"""SELECT 'item ' || i // 100 AS unique_id, DATE '2024-01-02' + (i % 100)::INT AS ds,
        DATE '2024-01-01' + (i % 100 // 5 * 5)::INT AS cutoff,
        round((1 + i // 100) * (9 + random()), 3) AS y FROM range({100 * series}) AS r(i)"""
    duckdb.sql(f"COPY (SELECT *, {experts} FROM ({rows})) TO '{path}'")
    size, command = f"{series:,} series", ["-m", "regretless", "combine", path, "--target", "y"]
    process(f"{size}: `pandas.read_csv`", "-c", f"import pandas; pandas.read_csv({path!r})")
    process(
        f"{size}: `read_table`", "-c", f"import regretless as r; r.read_table({path!r}).numbers()"
    )
    process(f"{size}: the command, with intervals", *command, "--level", "80,90")
    process(
        f"{size}: and with `--output`",
        *command,
        "--level",
        "80,90",
        "--output",
        path + ".out",
        runs=1,
    )
    return size, path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    if not options.speed:
        scores(public(options.tables) if options.tables else generated())
        return
    print("| 100 periods by 10 experts | Seconds | Peak MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for size, path in [speed(series, f"{folder}/{series}.csv") for series in (1000, 10_000)]:
            table = rg.read_table(path)
            runs = [clock(lambda t=table: rg.combine(t, "y", level=LEVELS))[0] for _ in range(3)]
            print(f"| {size}: `combine` alone, on a table in memory | {min(runs):.2f} | |")


if __name__ == "__main__":
    main()
