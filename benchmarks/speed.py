"""Times regretless beside other packages and hand-written loops, in one run.

    python -m benchmarks.speed [--only W1,W2] [--smpy-python PYTHON] [--all]

A peer whose name starts with ~ solves a different problem, and is never ranked. The check is a
run's answer, such as its regret, to show that it did the same work.
"""

import argparse
import importlib
import itertools
import json
import pkgutil
import subprocess
import sys

from benchmarks import harness, peers


def run_cases(only, smpy, slow_peers):
    for workload, peer, size, unit, make in sorted(harness.CASES, key=lambda c: (c[0], str(c[2]))):
        if peer.startswith("SMPyBandits") != smpy or not workload.startswith(only):
            continue
        if peer.startswith("~") and not slow_peers:
            continue
        row = {"workload": workload, "size": size, "peer": peer, "unit": unit}
        try:
            with harness.quiet():
                seconds, check = harness.measure(make(size))
            yield row | {"time": seconds * harness.UNITS[unit], "check": check}
        except Exception as error:  # a missing or broken peer is a result too
            print(f"{workload}, {size}, {peer}: not run: {error!r}"[:200], file=sys.stderr)


def print_table(rows, everything):
    def group(row):
        return row["workload"], str(row["size"]).zfill(12)

    def rival(members, ours):
        best = min(members, key=lambda row: row["time"], default=None)
        return f"{best['peer']} {best['time']:.4g} | {best['time'] / ours:.3g}" if best else " | "

    print("| Workload | Size | Unit | Ours | Fastest package | Ratio | Fastest by hand | Ratio |")
    print("|---|--:|---|--:|---|--:|---|--:|")
    for _, members in itertools.groupby(sorted(rows, key=group), group):
        members = [row for row in members if not row["peer"].startswith("~")]
        ours = [row for row in members if row["peer"].startswith("regretless")]
        hand = [row for row in members if row["peer"].startswith("hand")]
        packages = [row for row in members if row not in ours + hand]
        for row in ours:
            title = row["workload"] + row["peer"].removeprefix("regretless")
            print(
                f"| {title} | {row['size']} | {row['unit']} | {row['time']:.4g} "
                f"| {rival(packages, row['time'])} | {rival(hand, row['time'])} |"
            )
    for row in sorted(rows, key=lambda row: (group(row), row["time"])) if everything else ():
        print("{workload}, {size}: {peer} {time:.4g} {unit}, check {check}".format(**row))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="W", help="workloads, such as W1,W4")
    parser.add_argument("--smpy-python", help="the interpreter that has SMPyBandits")
    parser.add_argument("--all", action="store_true", help="also list every peer, with its check")
    parser.add_argument("--smpy-worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    for module in pkgutil.iter_modules(peers.__path__):
        importlib.import_module(f"benchmarks.peers.{module.name}")
    if not options.smpy_worker:
        importlib.import_module("benchmarks.ours")
    rows = list(run_cases(tuple(options.only.split(",")), options.smpy_worker, options.all))
    if options.smpy_worker:
        print(json.dumps(rows))
        return
    if options.smpy_python:
        command = [
            options.smpy_python,
            "-m",
            "benchmarks.speed",
            "--smpy-worker",
            "--only",
            options.only,
        ]
        rows += json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    print_table(rows, options.all)


if __name__ == "__main__":
    main()
