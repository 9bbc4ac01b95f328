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

    # Demand, and three forecasts of it. The last two days are still to come.
    demand = 500 + 80 * np.sin(hours[:400] / 9) + rng.normal(0, 8, 400)
    forecasts = [
        demand + rng.normal(bias, spread, 400) for bias, spread in [(0, 20), (25, 10), (-10, 30)]
    ]
    demand[-2:] = np.nan
    save(folder / "demand.csv", ["actual", "seasonal", "weather", "analyst"], [demand, *forecasts])

    # The prices of three assets.
    moves = rng.normal(0.0003, [0.01, 0.02, 0.03], (750, 3))
    save(folder / "prices.csv", ["bonds", "shares", "metals"], [100 * np.exp(moves.cumsum(axis=0))])

    # A log of which of two offers was shown, with what probability, and whether it was clicked.
    offers = (rng.random(4000) < 0.3).astype(int)
    clicks = rng.random(4000) < np.where(offers, 0.12, 0.05)
    save(
        folder / "log.csv",
        ["action", "probability", "click"],
        [offers, np.where(offers, 0.3, 0.7), clicks],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
