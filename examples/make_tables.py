"""Writes the example tables into a folder. They are generated, not measured."""

import sys
from pathlib import Path

import numpy as np


def save(path, names, columns):
    np.savetxt(path, np.column_stack(columns), "%.6g", ",", header=",".join(names), comments="")


def main(folder):
    rng, hours = np.random.default_rng(0), np.arange(2000)

    # Milliseconds from five regions. The fastest slows down two thirds of the way through.
    usual = np.tile([90.0, 110, 140, 180, 220], (len(hours), 1))
    usual[1300:, 0] += 80
    regions = ["frankfurt", "dublin", "virginia", "oregon", "tokyo"]
    save(folder / "latencies.csv", regions, [usual * rng.lognormal(0, 0.2, usual.shape)])


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
