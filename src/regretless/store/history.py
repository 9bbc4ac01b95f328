"""Questions about what a stored learner has done. Each is read in pages, so writers go on."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from regretless import _checks
from regretless.store import codec, log
from regretless.store.database import Database, Row
from regretless.store.replica import Replica, arguments

_PAGE = 10_000  # events
_ASKS = "SELECT ask.ticket, ask.action, ask.probability, ask.time, ask.detail"
_SAME = "later.learner = ask.learner AND later.ticket = ask.ticket"
_WITHIN = "ask.learner = ? AND ask.number > ? AND ask.number <= ? AND ask.kind = 'ask'"
_OPEN = f"""{_ASKS} FROM regretless_events ask WHERE {_WITHIN} AND NOT EXISTS (
    SELECT 1 FROM regretless_events later WHERE {_SAME} AND later.kind <> 'ask'
) ORDER BY ask.number"""
_TICKETS = f"""{_ASKS}, later.time, later.kind, later.value, later.detail, dropped.kind
FROM regretless_events ask
LEFT JOIN regretless_events later ON {_SAME} AND later.kind IN ('tell', 'fail')
LEFT JOIN regretless_events dropped ON {_SAME.replace("later", "dropped")} AND dropped.kind = 'drop'
WHERE {_WITHIN} ORDER BY ask.number"""
_TOTALS = """SELECT kind, count(*), min(time), min(ticket), sum(value) FROM regretless_events
WHERE learner = ? AND number > ? AND number <= ? GROUP BY kind"""
_STATUS = {"tell": "answered", "fail": "failed", "drop": "dropped", None: "open"}


class Decision(NamedTuple):
    """One ticket. Its `status` is "answered", "failed", "dropped" or "open".

    Times are in seconds since 1970. `answered` is when it was told or failed.
    """

    id: int
    action: Any
    probability: float | None
    asked: float
    answered: float | None = None
    feedback: Any = None
    status: str = "open"
    context: Any = None


class Stretch(NamedTuple):
    """Part of the log: when it began, the first id answered, its counts, and the mean answer."""

    time: float
    first: int | None
    asks: int
    answers: int
    failures: int
    mean: float | None


class History:
    """Reads one learner's log."""

    def __init__(self, database: Database, replica: Replica) -> None:
        self._database, self._replica = database, replica

    def _length(self) -> int:
        query = "SELECT max(number) FROM regretless_events WHERE learner = ?"
        return self._database.run(query, self._replica.entry.id)[0][0] or 0

    def _rows(self, query: str, after: int, last: int) -> Iterator[Row]:
        key = self._replica.entry.id
        for start in range(after, last, _PAGE):
            yield from self._database.run(query, key, start, min(start + _PAGE, last))

    def _action(self, text: str, probability: float | None) -> Any:
        if probability is not None:
            return codec.load_arm(text)
        return codec.load_point(text, self._replica.learner.domain.names)

    def open(self, older_than: float = 0.0) -> list[Decision]:
        """The tickets neither answered nor dropped, oldest first. The age is in seconds."""
        age, now = _checks.number("older_than", older_than, 0), time.time()
        return [
            Decision(key, self._action(action, chance), chance, asked, context=_context(inputs))
            for key, action, chance, asked, inputs in self._rows(_OPEN, 0, self._length())
            if not age or asked <= now - age
        ]

    def decisions(self) -> Iterator[Decision]:
        """Every ticket, in the order of asking."""
        for row in self._rows(_TICKETS, 0, self._length()):
            key, action, chance, asked, inputs, told, kind, value, detail, dropped = row
            feedback, status = value if detail is None else json.loads(detail), kind or dropped
            action = self._action(action, chance)
            yield Decision(
                key, action, chance, asked, told, feedback, _STATUS[status], _context(inputs)
            )

    def answered(self) -> Iterator[Decision]:
        """Those that have been answered."""
        return (one for one in self.decisions() if one.status == "answered")

    def stretches(self, count: int = 10) -> list[Stretch]:
        """The log in about so many equal parts."""
        length = self._length()
        width = 1 + length // _checks.count("count", count)
        parts = (list(self._rows(_TOTALS, n, n + width)) for n in range(0, length, width))
        return list(map(_stretch, filter(None, parts)))

    def summaries(self, count: int = 60) -> Iterator[tuple[float, Any]]:
        """A `Bandit`'s summary as it stood at about so many times. This replays the whole log."""
        replica, length = self._replica.from_the_start(), self._length()
        width, waiting = 1 + length // _checks.count("count", count), dict[Any, Any]()
        for start in range(0, length, log.PAGE):
            page = log.page(self._database, replica.entry.id, start + 1, log.PAGE)
            for event in (one for one in page if one.number <= min(start + log.PAGE, length)):
                replica.replay_alone(event)
                if event.kind == "ask":
                    waiting[event.ticket] = event.action
                else:
                    waiting.pop(event.ticket, None)
                if event.number % width == 0 or event.number == length:
                    counts = Counter(waiting.values()).items()
                    actions = Counter({codec.load_arm(arm): times for arm, times in counts})
                    yield event.time, replica.learner.summary_with(actions.elements(), 0.95)


def _context(detail: str | None) -> Any:
    return arguments(detail).get("context")


def _stretch(rows: list[Row]) -> Stretch:
    counts = Counter[str]()
    for kind, count, *_ in rows:
        counts[kind] += count
    firsts, totals = ([row[i] for row in rows if row[0] == "tell"] for i in (3, 4))
    mean = sum(totals) / counts["tell"] if totals and None not in totals else None
    began, first = min(row[2] for row in rows), min(firsts, default=None)
    return Stretch(began, first, counts["ask"], counts["tell"], counts["fail"], mean)
