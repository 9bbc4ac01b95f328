"""Combines forecasts live."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from regretless import _checks, _values
from regretless._jit import Array, call, noinline
from regretless._jit.primitives import as_bytes
from regretless._numerics.vectors import assign
from regretless.core.learner import Learner
from regretless.core.spaces import ActionSpace
from regretless.core.tickets import Ticket
from regretless.errors import FeedbackError, InputError, SettingsError, suggest
from regretless.forecasting.auto import Auto
from regretless.forecasting.intervals import ENDS, Intervals, checked_levels
from regretless.forecasting.losses import LOG, PINBALL, ForecastLoss
from regretless.forecasting.mixer import Mixer
from regretless.forecasting.row import Row
from regretless.forecasting.units import Units
from regretless.geometry.domains import Domain, Simplex
from regretless.learners.full.boa import BernsteinRule
from regretless.learners.full.ml_poly import PolynomialRule
from regretless.learners.full.sleeping import Rule, checked_prior

_RULES: dict[str, Any] = {"mlpol": PolynomialRule, "boa": BernsteinRule, "mean": Rule}
METHODS = "auto", *_RULES
MOST_SERIES = MOST_HORIZONS = 10_000_000
# A draw. The experts' forecasts follow, then the mixer's notes, then those of the intervals.
# Its round is NaN if it was made elsewhere, and then it has no notes.
FORECAST, SERIES, HORIZON, ROUND, EXPERTS = range(5)


class Forecasts(ActionSpace):
    """A forecast, on a ticket that also carries its intervals."""

    __slots__ = ("levels",)

    def __init__(self, domain: Domain, levels: tuple[float, ...]) -> None:
        super().__init__(domain)
        self.levels = levels

    def ticket(self, decide: Callable[..., Any]) -> Ticket:
        ticket = ActionSpace.ticket(self, decide)
        if self.levels:
            ends = memoryview(ticket.draw).cast("d")[-2 * len(self.levels) :].tolist()
            ticket.intervals = {
                k: (ends[2 * i], ends[2 * i + 1]) for i, k in enumerate(self.levels)
            }
        return ticket


class Combiner(Learner):
    """Turn several forecasts into one: `ask(forecasts)`, then `tell(ticket, target)`.

    A forecast that is NaN, None or left out has weight 0. If the target will never be known, `drop`
    the ticket. One combiner can serve many series, in any units, which share what they learn:
    `ask(forecasts, series="north")`. With `horizon=1`, 2, ... each horizon gets its own intervals.

    By default `Hedge` blends three ways to weigh the experts: Hedge, their recent losses, and a
    ridge regression. A last Hedge, the gate, weighs the blend against the plain average:

        forecast = average + trust * (blend - average)

    Parameters
    ----------
    experts : int or sequence
        How many forecasters there are, or their names.
    method : str
        "auto" needs no tuning. "mlpol" and "boa" are `MLPoly` and `BOA`, and "mean" keeps to the
        prior.
    loss, quantile
        "square", "absolute", "percentage", "log", or "pinball" at `quantile`.
    prior : sequence or mapping, optional
        Positive weights to start from. By default they are even.
    convex : bool
        Forbid negative weights. Only "auto" uses any, and never under pinball or log loss.
    gradient : bool
        Whether "mlpol" and "boa" compete with every fixed mixture, or only with each expert.
    level : float or sequence, optional
        Coverages in percent. Then `ticket.intervals[90]` is `(low, high)`, or NaN at the start.

    Notes
    -----
    For "auto", `regret` is at most `bound` on every sequence, whatever the delays. That is 1.11
    times the gate's summed mixability gap, which grows no faster than `sqrt(n)` for losses of a
    bounded size and a bounded delay, plus whatever was lost on the rows that it
    discounted as too large to believe.

    References
    ----------
    De Rooij, van Erven, Grünwald and Koolen (2014), "Follow the leader if you can, hedge if you
    must".
    https://arxiv.org/abs/1301.0534

    Examples
    --------
    >>> combiner = Combiner(["model", "analyst"], method="mlpol")
    >>> ticket = combiner.ask({"model": 1000, "analyst": 1100})
    >>> ticket.action
    1050.0
    >>> combiner.tell(ticket, 1010)
    >>> combiner.ask({"model": 900, "analyst": 1000}).action
    900.0
    """

    sees, ask_takes, needs_context = "target", ("forecasts",), True

    def __init__(
        self,
        experts: int | Iterable[Hashable],
        *,
        method: str = "auto",
        loss: str = "square",
        quantile: float | None = None,
        prior: Any = None,
        convex: bool = False,
        gradient: bool = True,
        level: Any = None,
    ) -> None:
        if method not in METHODS:
            raise SettingsError(f"there is no method {method!r}; {suggest(method, METHODS)}")
        if method == "auto" and not gradient:
            raise SettingsError("gradient=False goes with the methods mlpol and boa")
        domain, self.loss = Simplex(experts), ForecastLoss(loss, quantile)
        start, self.count = checked_prior(prior, domain), domain.dim
        self.mixer: Any = (
            Auto(start, self.loss, bool(convex) or self.loss.kind in (PINBALL, LOG))
            if method == "auto"
            else Mixer(_RULES[method](start), self.loss, bool(gradient))
        )
        self.levels = checked_levels(level)
        self.row = Row(start)
        self.units = Units(self.loss.degree)
        self.ranges = Intervals(self.levels)
        self.last_notes = EXPERTS + self.count + self.mixer.notes  # where the intervals' start
        super().__init__(
            domain, draw_size=self.last_notes + self.ranges.notes, feedback_size=1, seed=0
        )
        self.forecasts, self.series, self.horizon = np.zeros(self.count), 0, 0  # of the next ask
        self.issued, self.spare = start.copy(), np.zeros(len(self.draw))
        self.slots: dict[Hashable, int] = {None: 0}  # the number of each series
        self.horizons = 1
        self.mixed = self.told = False  # whether `act` has just mixed; whether a round is open
        self.excess, self.mixes = 0.0, 0  # the regret; how many forecasts this round has had

    @property
    def weights(self) -> Any:
        """The weights behind the latest forecast, by name if the experts have names."""
        return self._space.point(self.issued)

    @property
    def regret(self) -> float:
        """Its summed loss less the plain average's. Several series each count in their own unit."""
        return self.excess

    @property
    def bound(self) -> float | None:
        """The most that `regret` can be, worked out on this run. Only "auto" has one."""
        if not isinstance(self.mixer, Auto):
            return None
        with self._lock:
            return self.mixer.bound(self.excess)

    def standing(self) -> tuple[str, dict[Any, Any]]:
        return "weights", self._space.by_name(self.issued)

    def read_inputs(self, given: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
        others = dict(named)
        series, horizon = others.pop("series", None), others.pop("horizon", None)
        inputs = super().read_inputs(given, others)
        if series is not None:
            known = type(series) is str and series in self.slots
            inputs["series"] = series if known else _checks.one_name("series", series)
            _checks.count("the number of series", len(self.slots) - known, 0, MOST_SERIES)
        if horizon is not None:
            inputs["horizon"] = _checks.count("horizon", horizon, 1, MOST_HORIZONS)
        return inputs

    def read_context(self, context: Any) -> Array:
        names, count = self._space.names, len(self.issued)
        forecasts = _values.vector("forecasts", context, count, names, InputError, math.nan)
        if (place := call(self.first_unusable, forecasts)) == count:
            raise InputError("every forecast is missing")
        if place >= 0:
            complaint = self.loss.complaint(forecasts[place])
            raise InputError(f"the forecast of {names[place] if names else place!r}: {complaint}")
        return forecasts

    def use_inputs(self, inputs: Mapping[str, Any]) -> None:
        series, horizon = inputs.get("series"), inputs.get("horizon", 1)
        if series not in self.slots or horizon > self.horizons:
            self.expect([series], horizon)
        call(self.hold, inputs["context"], self.slots[series], horizon - 1)

    def expect(self, series: Iterable[Hashable], horizons: int) -> None:
        """Make room for these series, and so many horizons."""
        new = [name for name in series if name not in self.slots]
        count, horizons = len(self.slots) + len(new), max(horizons, self.horizons)
        if count > len(self.units.sizes) or horizons > self.horizons:
            self.mixer.grow(count)
            self.ranges.grow(count, horizons)
            self.units.grow(count)
        self.horizons = horizons
        self.slots.update(zip(new, range(len(self.slots), count), strict=True))

    def draw_for(self, action: Any, probability: float | None, context: Any) -> bytes:
        draw = np.zeros(len(self.draw))  # what counts is how it combines them, not the action
        draw[ROUND], draw[EXPERTS : EXPERTS + self.count] = math.nan, context
        return draw.tobytes()

    def is_own_draw(self, draw: bytes) -> bool:
        if not super().is_own_draw(draw):
            return False
        _, series, horizon = memoryview(draw).cast("d")[:ROUND]
        return 0 <= series < len(self.slots) and 0 <= horizon < self.horizons

    def _ask_in_turn(self, given: tuple[Any, ...], named: dict[str, Any]) -> Ticket:
        if len(given) != 1 or given[0] is None or named or self._shared is None:
            return super()._ask_in_turn(given, named)
        forecasts = self.read_context(given[0])  # the usual ask, in a quarter less time
        with self._lock:
            return self._space.ticket(partial(call, self._decide_on, forecasts))

    def _make_space(self) -> ActionSpace:
        return Forecasts(self.domain, self.levels)

    def _refusal(self, feedback: Any, entry: int) -> FeedbackError:
        if math.isfinite(feedback):
            return FeedbackError(f"the target {self.loss.complaint(feedback)}")
        return super()._refusal(feedback, entry)

    # The methods below run compiled.

    def first_unusable(self, forecasts: Array) -> int:
        """The place of a forecast that is refused, their number if all are missing, or else -1."""
        place = self.loss.first_refused(forecasts, False)
        if place >= 0:
            return place
        for forecast in forecasts:
            if not math.isnan(forecast):
                return -1
        return len(forecasts)

    def accepts(self, value: float) -> bool:
        return not (math.isnan(value) or self.loss.refuses(value, True))

    def hold(self, forecasts: Array, series: int, horizon: int) -> None:
        """Keep the inputs of the next ask."""
        assign(self.forecasts, forecasts)
        self.series, self.horizon = series, horizon

    def load(self, draw: Array) -> bool:
        """Put a draw's forecasts in `row`. False if all are missing."""
        self.row.series, self.row.horizon = int(draw[SERIES]), int(draw[HORIZON])
        return self.row.load(draw[EXPERTS : EXPERTS + self.count])

    def end_round(self) -> None:
        """Let the targets count that have come since the last forecast."""
        if self.told:
            self.told = False
            self.mixer.end_round(self.units.count)
            self.ranges.end_round(self.units.count)
            self.row.round, self.mixes = self.row.round + 1, 0

    @noinline
    def mix(self, draw: Array) -> None:
        """Write into a draw the combination of its forecasts, or NaN if there are none."""
        self.end_round()
        draw[FORECAST], draw[ROUND] = math.nan, self.row.round
        self.mixes += 1
        if self.load(draw):
            self.units.meet(self.row.series)
            draw[FORECAST] = self.mixer.mix(self.row, draw[EXPERTS + self.count : self.last_notes])
            if self.ranges.notes:
                self.row.issued = draw[FORECAST]
                self.ranges.predict(self.row, draw[self.last_notes :])

    def ends(self, draw: Array) -> Array:
        """The part of a draw that holds the two ends of each interval."""
        return draw[self.last_notes + ENDS :]

    def act(self, draw: Array) -> None:
        draw[SERIES], draw[HORIZON] = self.series, self.horizon
        assign(draw[EXPERTS : EXPERTS + self.count], self.forecasts)
        self.mix(draw)
        self.mixed = not math.isnan(draw[FORECAST])

    def _decide(self) -> tuple[bytes, float]:  # type: ignore[override]
        self.act(self.draw)
        self.note_draw(self.draw)
        return as_bytes(self.draw), float(self.draw[FORECAST])

    def _decide_on(self, forecasts: Array) -> tuple[bytes, float]:
        self.hold(forecasts, 0, 0)
        return self._decide()

    def note_draw(self, draw: Array) -> None:
        if not self.mixed:
            assign(self.spare, draw)
            self.mix(self.spare)
        self.mixed = False
        assign(self.issued, self.mixer.weights)

    def learn(self, draw: Array, feedback: Array) -> None:
        if math.isnan(draw[ROUND]):  # judge what would be forecast now
            self.mix(draw)
        row = self.row
        if math.isnan(draw[FORECAST]):
            return
        row.fresh = self.mixes == 1 and draw[ROUND] == row.round and not self.told
        if not row.fresh:
            self.load(draw)
        row.issued, row.target, self.told = draw[FORECAST], feedback[0], True
        row.wait = 1.0 + max(row.round - draw[ROUND], 0.0)
        self.units.measure(row)
        excess = self.loss.value(row.issued, row.target) - self.loss.value(row.mean, row.target)
        self.excess += row.weight * excess
        self.mixer.absorb(row, draw[EXPERTS + self.count : self.last_notes])
        if self.ranges.notes:
            self.ranges.absorb(row, draw[self.last_notes :])
