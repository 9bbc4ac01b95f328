"""Runs a portfolio through a table of prices or price relatives."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np

from regretless import _checks
from regretless._compile import reduction
from regretless._parts import Array, Part, bind, duplicate
from regretless.errors import SettingsError, TableError, suggest
from regretless.geometry.domains import Simplex
from regretless.geometry.vectors import assign, dot, greatest, least
from regretless.learners.arms.base import ArmLearner
from regretless.learners.full.base import GradientLearner
from regretless.learners.full.ftrl import Hedge
from regretless.learners.shell import Learner
from regretless.tasks.frames import Frame
from regretless.tasks.hindsight import best_rebalanced
from regretless.tasks.portfolios import Constant, NewtonPortfolio, Universal

METHODS = "eg", "ons", "universal", "bcrp", "market", "best-stock", "uniform"


@reduction
def _distance(left: Array, right: Array) -> float:
    result = 0.0
    for i in range(len(left)):
        result += abs(left[i] - right[i])
    return result


class _Trader(Part):
    """Trades to a learner's weights each period."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.full = learner, isinstance(learner, GradientLearner)
        self.held = np.zeros(learner.domain.dim)  # the weights after prices have moved

    def play(
        self, relatives: Array, first: int, weights: Array, growths: Array, traded: Array
    ) -> None:
        learner, held = self.learner, self.held
        draw, feedback = learner.draw, learner.feedback
        for t in range(first, len(growths)):
            row, chosen = relatives[t], weights[t]
            learner.act(draw)
            assign(chosen, draw)
            traded[t] = _distance(chosen, held) / 2
            growths[t] = growth = dot(chosen, row)
            inverse = 1.0 / growth
            for i in range(len(row)):
                held[i] = chosen[i] * row[i] * inverse
            for i in range(len(feedback)):
                feedback[i] = -row[i] * inverse if self.full else -math.log(growth)
            learner.take(draw, feedback)
        learner.locate(weights[len(growths)])


def _learner(method: Any, relatives: Array, names: Any, options: dict[str, Any]) -> Learner:
    assets = relatives.shape[1]
    takes = {"eg": ["rate"], "ons": ["beta", "delta"]}.get(
        method if isinstance(method, str) else "", []
    )
    for name in set(options).difference(takes):
        raise SettingsError(f"{name} does not go with the method {method!r}")
    if isinstance(method, Learner):
        weighs = isinstance(method.domain, Simplex) and not isinstance(method, ArmLearner)
        if (
            not weighs
            or getattr(method, "points", 1) > 1
            or method.maximize
            or method.domain.dim != assets
        ):
            raise SettingsError(
                f"the learner must minimise, with one point of Simplex({assets}) a round"
            )
        if names and method.domain.names not in (None, tuple(names)):
            raise SettingsError("the learner's names must be the table's columns, in order")
        return duplicate(method)
    makers: dict[str, Callable[[], Learner]] = {
        "eg": lambda: Hedge(assets, rate=options.get("rate", 0.05)),
        "ons": lambda: NewtonPortfolio(assets, **options),
        "universal": lambda: Universal(assets),
        "bcrp": lambda: Constant(best_rebalanced(relatives)),
        "market": lambda: Constant(np.full(assets, 1 / assets), hold=True),
        "best-stock": lambda: Constant(
            np.eye(1, assets, int(np.log(relatives).sum(0).argmax()))[0]
        ),
        "uniform": lambda: Constant(np.full(assets, 1 / assets)),
    }
    if method not in METHODS:
        raise SettingsError(f"there is no method {method!r}; {suggest(method, METHODS)}")
    return makers[method]()


class Backtest:
    """The outcome of `backtest`, for a first wealth of 1.

    Attributes
    ----------
    wealth, wealth_curve
        At the end, and after each period, net of fees.
    weights, next_weights
        What is held during each period, and what to hold in the period after the last.
    turnover, drawdown
        The mean share of wealth traded a period, after the first purchase; the deepest fall from
        a peak.
    """

    def __init__(self, frame: Frame, relatives: Array, learner: Learner, fee: float) -> None:
        self._relatives, self.fee, (self.rounds, assets) = relatives, fee, relatives.shape
        weights, (growths, traded) = np.empty((self.rounds + 1, assets)), np.empty((2, self.rounds))
        play, chunk = (
            bind(_Trader(learner).play, relatives, 0, weights, growths, traded),
            1 + 20_000 // assets,
        )
        for first in range(0, self.rounds, chunk):  # in chunks, so that Ctrl-C is heard
            play(relatives, first, weights, growths[: first + chunk], traded)
        curve, skipped = np.cumprod(growths * (1 - fee * traded)), len(frame.values) - self.rounds
        self.names: list[Hashable] = frame.names or list(range(assets))
        self.arrays, self._frame = (
            {"wealth": curve, "weights": weights[:-1], "turnover": traded},
            frame,
        )
        self.wealth, self.wealth_curve = (
            float(curve[-1]),
            frame.like(np.asarray(curve, float), "wealth", skipped),
        )
        self.weights = frame.like(weights[:-1], skipped=skipped)
        self.next_weights: Any = weights[-1]
        if frame.names:
            self.next_weights = dict(zip(frame.names, weights[-1].tolist(), strict=True))
        self.turnover = round(float(traded[1:].mean()), 14) if self.rounds > 1 else 0.0
        self.drawdown = float(1 - (curve / np.maximum.accumulate(curve).clip(1)).min())

    @cached_property
    def yardsticks(self) -> dict[str, Backtest]:
        """The market, and in hindsight the best stock and rebalanced portfolio, at this fee."""
        methods = {"market": "market", "best stock": "best-stock", "best rebalanced": "bcrp"}
        learners = {name: _learner(m, self._relatives, None, {}) for name, m in methods.items()}
        return {k: Backtest(self._frame, self._relatives, v, self.fee) for k, v in learners.items()}

    def report(self, path: str | os.PathLike[str], notes: list[str] | None = None) -> None:
        """Write one HTML page: wealth beside the yardsticks, and the weights over time."""
        from regretless.report.tasks import write_backtest

        write_backtest(path, self, notes or [])

    def __repr__(self) -> str:
        return f"<Backtest of {self.rounds:,} periods: wealth {self.wealth:.6g}>"


def check_kind(table: Array, prices: bool, place: Callable[[int, int], str]) -> None:
    """Refuse a table that cannot be what it is said to be.

    Relatives scatter about 1 afresh each period, while prices stay near where they last were.
    """
    if not (least(table.reshape(-1)) > 0 and greatest(table.reshape(-1)) < 1e100):
        row, column = np.argwhere(~((table > 0) & (table < 1e100)))[0]
        fault = (
            "the value is missing"
            if np.isnan(table[row, column])
            else f"{table[row, column]:g} is not a positive number"
        )
        hint = "" if prices else "; a relative is 1 plus the return"
        raise TableError(f"{place(row, column)}: {fault}{hint}")
    logs = np.log(table[:250, :50])
    level, spread = np.abs(logs.mean(axis=0)), logs.var(axis=0)
    jumps = (np.diff(logs, axis=0) ** 2).mean(axis=0) if len(logs) >= 20 else spread
    moving = spread > 1e-20
    if prices and ((jumps > 1.2 * spread) & moving & (level < 0.05)).mean() > 0.5:
        raise TableError("these were given as prices, but scatter about 1 like price relatives")
    if not prices and ((level > 1.1) | ((jumps < 0.3 * spread) & moving)).mean() > 0.5:
        raise TableError("these were given as price relatives, but look like prices")


def backtest(
    *,
    relatives: Any = None,
    prices: Any = None,
    method: str | Learner = "eg",
    rate: float | None = None,
    fee: float = 0.0,
    beta: float | None = None,
    delta: float | None = None,
) -> Backtest:
    """Trade a portfolio through a table, with each period's weights fixed before it begins.

    Parameters
    ----------
    relatives, prices
        One of them: an array or frame with a column for each asset. A relative is a period's last
        price over its first; n rows of prices give n - 1 periods, each labelled by its end.
    method
        "eg" is exponentiated gradient at `rate` (0.05); "ons" the Online Newton Step with `beta`
        (1) and `delta` (1/8); "universal" Cover's portfolio; "uniform" even weights. "market" buys
        and holds, and "best-stock" and "bcrp" use hindsight. Or any learner on the simplex.
    fee
        The cost of selling an amount and buying another asset with it, as a share of the amount.
        The first purchase pays half.

    Examples
    --------
    >>> backtest(prices=[[10, 5], [20, 5], [10, 5]], method="uniform").wealth_curve
    array([1.5  , 1.125])
    """
    if (relatives is None) == (prices is None):
        raise SettingsError("say what the table holds: give exactly one of relatives= and prices=")
    frame = Frame("relatives", relatives) if prices is None else Frame("prices", prices)
    table, cost = frame.values, _checks.number("fee", fee, 0, 0.999)
    check_kind(table, prices is not None, frame.place)
    if prices is not None and len(table) < 2:
        raise TableError("there must be at least two rows of prices")
    if prices is not None or table.flags.writeable:
        table = table.copy() if prices is None else table[1:] / table[:-1]
    options = {
        k: v for k, v in {"rate": rate, "beta": beta, "delta": delta}.items() if v is not None
    }
    return Backtest(frame, table, _learner(method, table, frame.names, options), cost)
