"""What all learners that see only function values share."""

from typing import Any

import numpy as np

from regretless import _checks
from regretless._calls import call
from regretless._parts import Array, duplicate
from regretless.errors import SettingsError
from regretless.geometry.domains import Domain, checked_domain
from regretless.learners.shell import Learner


class ValueLearner(Learner):
    """Plays one point of a bounded domain, or several, then sees the loss at each.

    A subclass defines `act`, `learn` and `locate`. A draw holds the points, then `notes` numbers.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        points: int = 1,
        notes: int = 0,
        loss_bound: float | None = None,
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        checked_domain(domain, bounded=True)
        if domain.inner_radius <= 0:
            raise SettingsError(f"{domain!r} has no interior, so there is no room to explore")
        size = None if loss_bound is None else _checks.positive("loss_bound", loss_bound)
        super().__init__(
            duplicate(domain),
            draw_size=points * domain.dim + notes,
            feedback_size=points,
            loss_range=None if size is None else (-size, size),
            seed=seed,
            maximize=maximize,
        )
        self.points = points

    @property
    def best(self) -> Any:
        """The present recommendation: the point about which the learner explores."""
        point = self.domain.center.copy()
        call(self.locate, point)
        return self._present_point(point)

    def _present(self, draw: Array) -> Any:
        if self._single:
            return self._present_point(draw)
        rows = np.ndarray((self.points, self._size), float, draw)
        return rows.copy() if self._names is None else [self._present_point(row) for row in rows]
