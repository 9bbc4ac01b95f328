"""LinUCB (Li, Chu, Langford and Schapire)."""

import math

from regretless import _checks
from regretless._jit import Array
from regretless._numerics.vectors import fill, first_least
from regretless.learners.arms.base import CountOrNames
from regretless.learners.arms.contextual import RegressionLearner


class LinUCB(RegressionLearner):
    """Choose by a context, where each arm's mean loss is linear in it, without drawing at random.

    Give `ask(context=...)` numbers of about unit size. With A[i] the identity plus the outer
    products of arm i's contexts, it plays the arm whose loss could be lowest:

        arm = argmin of  prediction[i] - alpha * sqrt(x' inverse(A[i]) x)

    Parameters
    ----------
    k : int or sequence
        How many arms there are, or their names.
    alpha : float
        The width of the confidence interval. The theory asks for about `sqrt(d log n)`, and far
        less does better in practice, so results give it no bound.
    loss_range : (float, float)
        The least and greatest feedback. Anything else is refused.
    maximize : bool
        Whether the feedback is a reward rather than a loss.

    References
    ----------
    Li, Chu, Langford and Schapire (2010), "A contextual-bandit approach to personalized news
    article recommendation".
    https://arxiv.org/abs/1003.0146

    Examples
    --------
    >>> ucb = LinUCB(["left", "right"])
    >>> for x in [1, -1] * 10:
    ...     ticket = ucb.ask(context=[x])
    ...     ucb.tell(ticket, float((ticket.action == "left") == (x > 0)))
    >>> ucb.ask(context=[1]).action
    'right'
    """

    def __init__(
        self,
        k: CountOrNames,
        *,
        alpha: float = 0.5,
        loss_range: tuple[float, float] = (0, 1),
        maximize: bool = False,
    ) -> None:
        super().__init__(k, loss_range, 0, maximize)
        self.alpha = _checks.number("alpha", alpha, 0)

    def weigh(self, out: Array) -> None:
        fill(out, 1.0)
        self.restrict(out, out)

    def restrict(self, available: Array, out: Array) -> None:
        for arm in range(len(out)):
            width = self.alpha * math.sqrt(self.model.variance(arm, self.row))
            out[arm] = self.predict(arm) - width if available[arm] else math.inf
        best = first_least(out)
        fill(out, 0.0)
        out[best] = 1.0
