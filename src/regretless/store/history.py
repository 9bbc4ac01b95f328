"""Questions about what a stored learner has done."""

import json
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlalchemy as sql

from regretless import _checks
from regretless.store.database import Database, events

_PAGE = 20_000


class Decision(NamedTuple):
    """One ticket. Times are in seconds since 1970; the last two are None while it is open."""

    id: int
    action: Any
    probability: float | None
    asked: float
    answered: float | None = None
    feedback: Any = None


class History:
    """Reads one learner's log."""

    def __init__(self, database: Database, key: int) -> None:
        self._database, self._later = database, events.alias("later")
        self._mine = events.c.learner == key
        self._same = (self._later.c.learner == key) & (self._later.c.ticket == events.c.ticket)
        self._asks = sql.select(
            events.c.ticket, events.c.action, events.c.probability, events.c.time
        ).where(self._mine, events.c.kind == "ask")

    def _rows(self, query: Any) -> list[Any]:
        with self._database.connect() as connection:
            return list(connection.execute(query))

    def open(self, older_than: float = 0.0) -> list[Decision]:
        """The tickets neither answered nor dropped, oldest first. The age is in seconds."""
        query = self._asks.where(~sql.exists().where(self._same, self._later.c.kind != "ask"))
        if _checks.number("older_than", older_than, 0):
            query = query.where(events.c.time <= time.time() - older_than)
        rows = self._rows(query.order_by(events.c.number))
        return [Decision(key, json.loads(action), *rest) for key, action, *rest in rows]

    def answered(self) -> Iterator[Decision]:
        """The tickets that have been answered, in the order in which they were asked."""
        later, last = self._later, -1
        query = self._asks.add_columns(later.c.time, later.c.value, later.c.detail)
        query = query.where(self._same, later.c.kind == "tell")
        query = query.order_by(events.c.ticket).limit(_PAGE)
        while page := self._rows(query.where(events.c.ticket > last)):
            for last, action, chance, asked, answered, value, detail in page:
                feedback = value if detail is None else json.loads(detail)
                yield Decision(last, json.loads(action), chance, asked, answered, feedback)

    def means(self, stretches: int = 10) -> list[tuple[int, int, float | None]]:
        """For equal stretches of tickets: the first id, how many are answered, and their mean."""
        last = self._rows(sql.select(sql.func.max(events.c.ticket)).where(self._mine))[0][0] or 0
        width = 1 + last // stretches
        stretch = events.c.ticket // sql.literal_column(str(width), sql.Integer)
        figures = sql.func.min(events.c.ticket), sql.func.count(), sql.func.avg(events.c.value)
        query = sql.select(*figures).where(self._mine, events.c.kind == "tell").group_by(stretch)
        return sorted(map(tuple, self._rows(query)))
