"""Plays a combiner through a table, just as it would have been asked and told live."""

import math
from typing import Any

import numpy as np

from regretless._jit import Array, constant
from regretless._numerics.vectors import assign, dot, total
from regretless.core.columns import Indices
from regretless.experiments.loop import Loop, Prompt
from regretless.forecasting.combiner import FORECAST, Combiner
from regretless.forecasting.schedule import Schedule


class Scheduled(Prompt):
    """Targets that arrive as a `Schedule` says. The draws wait in a ring."""

    def __init__(self, plan: Schedule, width: int) -> None:
        self.arrivals, self.due = constant(plan.arrivals, int), np.append(plan.due, len(plan.due))
        told_before = np.bincount(plan.due, minlength=len(plan.due)).cumsum()
        waiting = int((told_before - plan.arrivals).max())
        self.draws, self.targets = np.empty((waiting, width)), np.empty((waiting, 1))
        self.delivered = 0

    def deliver(self, loop: Any, t: int, draw: Array, feedback: Array) -> None:
        slot = t % len(self.draws) if len(self.draws) > 1 else 0  # dividing is slow
        assign(self.draws[slot], draw)
        assign(self.targets[slot], feedback)
        while self.delivered < self.due[t + 1]:
            slot = self.arrivals[self.delivered] % len(self.draws) if len(self.draws) > 1 else 0
            loop.teach(self.draws[slot], self.targets[slot])
            self.delivered += 1


class Walk(Loop):
    """A row with no forecast or no target teaches nothing. At the end, every target is told."""

    def __init__(
        self,
        combiner: Combiner,
        forecasts: Array,
        targets: Array,
        series: Indices,
        plan: Schedule,
        all_weights: bool,
    ) -> None:
        super().__init__(combiner, count := len(forecasts))
        self.arrival = Scheduled(plan, len(combiner.draw))
        self.forecasts, self.targets = forecasts, targets
        self.rows, self.series, self.horizons = plan.rows, series, plan.horizons
        self.predictions, self.averages = np.empty(count), np.full(count, math.nan)
        self.weights = np.zeros((count if all_weights else 1, combiner.count))
        self.ends = np.full((count, 2 * len(combiner.levels)), math.nan)

    def act(self, t: int) -> Array:
        row, combiner = self.rows[t], self.learner
        draw: Array = combiner.draw
        combiner.hold(self.forecasts[row], self.series[row], self.horizons[row])
        combiner.act(draw)
        self.predictions[row] = draw[FORECAST]
        if not math.isnan(draw[FORECAST]):
            combiner.note_draw(draw)
            self.averages[row] = dot(combiner.row.forecasts, combiner.row.awake) / total(
                combiner.row.awake
            )
            assign(self.weights[min(row, len(self.weights) - 1)], combiner.issued)
            assign(self.ends[row], combiner.ends(draw))
        return draw

    def answer(self, t: int, draw: Array) -> Array:
        return self.targets[self.rows[t] : self.rows[t] + 1]

    def teach(self, draw: Array, feedback: Array) -> None:
        if not math.isnan(feedback[0] + draw[FORECAST]):
            self.learner.take(draw, feedback)
