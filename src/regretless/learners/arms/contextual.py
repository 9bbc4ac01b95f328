"""What the textbook learners with a context share: a ridge regression for each arm."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from regretless import _checks
from regretless._jit import Array, call
from regretless._numerics.vectors import assign, fill
from regretless.core.contexts import Contexts, checked_context, items_of
from regretless.core.spaces import ARM
from regretless.core.tickets import usual_limit
from regretless.errors import InputError
from regretless.learners.arms.base import ArmLearner, CountOrNames, declared
from regretless.models.regressions import ArmRegressions

ROW = 2  # from here on, a draw holds 1 and then the context
_MOST_COVARIANCES = 2**27


class RegressionLearner(ArmLearner):
    """A context is a vector or a dictionary of numbers of about unit size. The first fixes them.

    No context, or a gap in one, counts as 0. The regressions are of the loss in [0, 1], less 1/2.
    """

    learns_context = True

    def __init__(self, k: CountOrNames, loss_range: Any, seed: Any, maximize: bool) -> None:
        super().__init__(k, loss_range=declared(loss_range), seed=seed, maximize=maximize, notes=1)
        self.features: tuple[Hashable, ...] = ()
        self.row, self.model = np.ones(1), ArmRegressions(self.k, 1)

    def probabilities_for(self, context: Any) -> Array:
        """The chance of each arm if it were asked now with this context. Nothing changes."""
        with self._lock:
            twin = self.__copy__()
        twin.use_inputs(twin.read_inputs((), {"context": context}))
        return twin.probabilities

    def has_context(self) -> bool:
        return bool(self.features)

    def context_names(self) -> list[Hashable]:
        return list(self.features)

    def read_context(self, context: Any) -> Any:
        values = dict(items_of(checked := checked_context(context)))
        for name in (name for name, value in values.items() if type(value) is str):
            raise InputError(f"the feature {name!r} must be a number; Bandit takes text too")
        if not self.features:
            self._check_start(len(values))
        elif values.keys() != set(self.features):
            odd = min(values.keys() ^ set(self.features), key=str)
            raise InputError(f"each context must have the features of the first, unlike in {odd!r}")
        return checked

    def _check_start(self, count: int) -> None:
        if count and (self.rounds or self.next_id):
            raise InputError(f"this {type(self).__name__} began with no context, so it takes none")
        _checks.count("arms by features squared", self.k * count**2, 0, _MOST_COVARIANCES)

    def _as_row(self, context: Any) -> Array:
        values = dict(items_of(context))
        return np.array([values[name] or 0 for name in self.features or values], float)

    def use_context(self, context: Any) -> None:
        if len(context) and not self.features:
            self._change_whole(lambda twin: twin._start(tuple(dict(items_of(context)))))
            self.max_open = min(self.max_open, usual_limit(len(self.draw)))
        call(self.hold, self._as_row(context))

    def rows_for(self, contexts: Contexts) -> Array:
        rows = contexts.design()
        if not self.features:
            self._check_start(rows.shape[1])
            self._start(tuple(range(rows.shape[1])))
        if rows.shape[1] != len(self.features):
            raise InputError(f"it has {len(self.features)} features, and these {rows.shape[1]}")
        return rows

    def _start(self, features: tuple[Hashable, ...]) -> None:
        self.features, width = features, 1 + len(features)
        self.row, self.model = np.eye(1, width)[0].copy(), ArmRegressions(self.k, width)
        self.draw = np.zeros(ROW + width)

    def draw_for(self, action: Any, probability: float | None, context: Any) -> bytes:
        row = np.zeros(len(self.features)) if context is None else self._as_row(context)
        return np.array([*self._space.numbers(action, probability), 1, *row], float).tobytes()

    # The methods below run compiled.

    def hold(self, row: Array) -> None:
        assign(self.row[1:], row)

    def predict(self, arm: int) -> float:
        """An arm's loss in the context that is held."""
        return 0.5 + self.model.mean(arm, self.row)

    def write_notes(self, draw: Array) -> None:
        assign(draw[ROW:], self.row)

    def note_draw(self, draw: Array) -> None:
        fill(self.row[1:], 0.0)

    def learn(self, draw: Array, feedback: Array) -> None:
        self.model.observe(int(draw[ARM]), draw[ROW:], self.unit_loss(feedback) - 0.5)
