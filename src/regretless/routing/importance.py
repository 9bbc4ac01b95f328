"""Which features matter: what the model expects to lose when one is taken from another row."""

from collections.abc import Hashable

import numpy as np

from regretless._jit import Array, Part, call, duplicate
from regretless._numerics.vectors import assign, first_least
from regretless.models.logistic import sigmoid
from regretless.routing.contextual import Blind, Contextual

_MOST_ROWS, _LEAST_ROWS, _MOST_WORK = 300, 10, 3e6  # the work is rows by arms by features squared
_SHOWN = 5.0  # nats by which the features must have beaten the plain means
_NEGLIGIBLE = 0.03  # of the greatest worth


class _Shuffler(Part):
    def __init__(self, model: Contextual, rows: Array) -> None:
        self.model, self.rows, self.row = model, rows, np.zeros(rows.shape[1])
        self.losses, self.own, self.spare = np.zeros((3, len(model.means)))
        self.worths = np.zeros(rows.shape[1])

    def best(self, losses: Array) -> int:
        self.model.hold(self.row)
        self.model.write(losses, self.spare)
        return first_least(losses)

    def run(self) -> None:
        for i, row in enumerate(self.rows):
            assign(self.row, row)
            best = self.best(self.own)
            for feature in range(len(row)):
                self.row[feature] = self.rows[(i + len(self.rows) // 2) % len(self.rows), feature]
                other = self.best(self.losses)
                self.worths[feature] += sigmoid(-self.own[best]) - sigmoid(-self.own[other])
                self.row[feature] = row[feature]


def importance(model: Blind, names: list[Hashable]) -> dict[Hashable, float]:
    """Each feature's worth in the loss of a decision, over recent contexts; the greatest first."""
    worths = dict.fromkeys(names, 0.0)
    if isinstance(model, Contextual) and model.gain > _SHOWN:
        models, work = model.predictors, len(names) ** 2 * len(model.means)
        rows = models.answered.rows[: min(models.answered.count, len(models.answered.rows))]
        count = min(max(int(_MOST_WORK / work), _LEAST_ROWS), _MOST_ROWS)
        shuffler = _Shuffler(duplicate(model), rows[:: 1 + (len(rows) - 1) // count].copy())
        call(shuffler.run)
        found = shuffler.worths * (models.high - models.low) / len(shuffler.rows)
        for name, worth in zip(names, found.tolist(), strict=True):
            worths[name] += worth if worth > _NEGLIGIBLE * found.max() else 0.0
    return dict(sorted(worths.items(), key=lambda item: -item[1]))
