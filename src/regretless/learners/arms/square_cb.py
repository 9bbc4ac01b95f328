"""SquareCB (Foster and Rakhlin)."""

import math
from typing import Any

import numpy as np

from regretless import _checks
from regretless._jit import Array
from regretless.core.spaces import ARM
from regretless.geometry.tsallis import LogBarrierWeights
from regretless.learners.arms.base import CountOrNames
from regretless.learners.arms.contextual import RegressionLearner


class SquareCB(RegressionLearner):
    """Choose by a context, as well as an online regression can predict the losses.

    Give `ask(context=...)` numbers of about unit size. In round t it takes the log-barrier step on
    the predictions, at the rate `gamma = rate * sqrt(k t)`:

        probability[i] = 1 / (level + gamma * prediction[i])

    Parameters
    ----------
    k : int or sequence
        How many arms there are, or their names.
    rate : float
        Positive. Larger values explore less.
    loss_range : (float, float)
        The least and greatest feedback. Anything else is refused.
    seed : int, optional
        For draws that can be repeated.
    maximize : bool
        Whether the feedback is a reward rather than a loss.

    Notes
    -----
    For losses in [0, 1], expected regret against the best arm of each round is at most the sum of
    `(k - 1) / gamma + gamma * error^2 / 4`, where the error is the played arm's prediction less its
    mean loss. If those means are linear in d features, the squared errors sum to about
    `k d log n`, and regret grows as `sqrt(n) log n`.

    References
    ----------
    Foster and Rakhlin (2020), "Beyond UCB: optimal and efficient contextual bandits with regression
    oracles".
    https://arxiv.org/abs/2002.04926

    Examples
    --------
    >>> square = SquareCB(["left", "right"], seed=0)
    >>> for x in [1, -1] * 50:
    ...     ticket = square.ask(context=[x])
    ...     square.tell(ticket, float((ticket.action == "left") == (x > 0)))
    >>> square.probabilities_for([1]).round(1)
    array([0., 1.])
    """

    allows_delay = True

    def __init__(
        self,
        k: CountOrNames,
        *,
        rate: float = 5.0,
        loss_range: tuple[float, float] = (0, 1),
        seed: Any = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(k, loss_range, seed, maximize)
        self.rate, self.step = _checks.positive("rate", rate), LogBarrierWeights()
        self.predictions, self.guarantee = np.zeros(self.k), 0.0

    def gamma(self) -> float:
        """The present rate."""
        return self.rate * math.sqrt(self.k * (self.rounds + 1.0))

    def weigh(self, out: Array) -> None:
        for arm in range(len(out)):
            self.predictions[arm] = min(max(self.predict(arm), 0.0), 1.0)
        self.step.rate = self.gamma()
        self.step.normalise_afresh(self.predictions)
        self.step.write(self.predictions, out)

    def note_truth(self, draw: Array, loss: float) -> None:
        error = self.predictions[int(draw[ARM])] - (loss - self.origin) * self.per_width
        self.guarantee += (self.k - 1) / self.gamma() + self.gamma() * error * error / 4

    def certificate(self, comparator: Array) -> float:
        return self.width * self.guarantee
