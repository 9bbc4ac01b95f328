"""A learner whose every decision and answer is in a store before the call returns."""

import contextlib
import copy
import inspect
import json
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import sqlalchemy as sql

from regretless import _checks
from regretless.errors import InputError, TicketError
from regretless.learners.shell import Learner, Ticket
from regretless.store.codec import encode
from regretless.store.database import Database, events
from regretless.store.history import History
from regretless.store.replica import Replica

MOST_AT_ONCE = 1_000_000
_SHOWN = "arms", "best", "maximize", "probabilities", "rounds", "weights"
_OF_TICKETS = sql.select(
    *(events.c[name] for name in ("ticket", "kind", "draw", "value", "detail"))
).where(
    events.c.learner == sql.bindparam("learner"),
    events.c.ticket.in_(sql.bindparam("tickets", expanding=True)),
)


class StoredLearner:
    """Has the `ask` and `tell` of the learner inside it. Threads and processes may share it.

    `probabilities`, `best`, `weights`, `arms` and `rounds` are read from the latest state.
    """

    def __init__(
        self, database: Database, key: int, name: str, make: Callable[[], Learner]
    ) -> None:
        self.name, self._database, self._key, self._make = name, database, key, make
        self.history = History(database, key)
        self._replica: Replica | None = None
        self._lock = threading.Lock()
        with self._following() as (_, replica):
            self._signature = inspect.signature(replica.learner.ask)

    @contextlib.contextmanager
    def _following(self, write: bool = False) -> Iterator[tuple[sql.Connection, Replica]]:
        """The up-to-date copy. It is rebuilt after a failure, so it always follows the log."""
        with self._lock:
            replica, self._replica = self._replica, None
            opened = self._database.writing(self._key) if write else self._database.connect()
            with opened as connection:
                replica = replica or Replica(connection, self._key, self._make)
                replica.catch_up(connection)
                yield connection, replica
            self._replica = replica

    def current(self) -> Learner:
        """A copy of the learner as it stands, which is not stored."""
        with self._following() as (_, replica):
            return copy.deepcopy(replica.learner)

    def __getattr__(self, name: str) -> Any:
        if name not in _SHOWN:
            raise AttributeError(f"a stored learner has no attribute {name!r}")
        with self._following() as (_, replica):
            return getattr(replica.learner, name)

    def ask(self, *arguments: Any, **keywords: Any) -> Ticket:
        """Make the next decision, and record it."""
        return self.ask_many(1, *arguments, **keywords)[0]

    def ask_many(self, count: int, *arguments: Any, **keywords: Any) -> list[Ticket]:
        """Make several decisions in one transaction."""
        number, detail = _checks.count("count", count, 0, MOST_AT_ONCE), None
        if arguments or keywords:
            given = self._signature.bind(*arguments, **keywords).arguments
            detail = json.dumps({name: encode(value) for name, value in given.items()})
        with self._following(write=True) as (connection, replica):
            tickets = [replica.ask(detail) for _ in range(number)]
            replica.append(connection, "ask", [_asked(ticket, detail) for ticket in tickets])
        return tickets

    def tell(self, ticket: Ticket | int, feedback: Any) -> None:
        """Record an answer and learn from it. The same answer again does nothing."""
        self.tell_many([(ticket, feedback)])

    def tell_many(self, answers: Iterable[tuple[Ticket | int, Any]] | Mapping[Any, Any]) -> None:
        """Record pairs of ticket and feedback in one transaction: all of them, or none."""
        pairs = list(answers.items() if isinstance(answers, Mapping) else answers)
        with self._following(write=True) as (connection, replica):
            known, rows = self._look_up(connection, [ticket for ticket, _ in pairs]), []
            for ticket, feedback in pairs:
                key = _id(ticket)
                value, detail = _answer(replica.learner, feedback)
                if (key, "tell") not in known:
                    draw = known[key, "ask"][0]
                    replica.tell(key, draw, value if detail is None else json.loads(detail))
                    known[key, "tell"] = draw, value, detail
                    rows.append({"ticket": key, "draw": draw, "value": value, "detail": detail})
                elif known[key, "tell"][1:] != (value, detail):
                    _, first, vector = known[key, "tell"]
                    raise TicketError(f"ticket {key} was answered differently: {vector or first}")
            replica.append(connection, "tell", rows)

    def drop(self, ticket: Ticket | int) -> None:
        """Close a ticket without an answer. One that comes after all still counts, once."""
        self._close([ticket])

    def expire(self, older_than: float) -> list[int]:
        """Drop the tickets open for more than so many seconds, and give their ids."""
        return self._close([ticket.id for ticket in self.history.open(older_than)])

    @property
    def open_tickets(self) -> list[int]:
        """The ids of the tickets that wait for feedback, oldest first. `history.open` says more."""
        return [ticket.id for ticket in self.history.open()]

    def add(self, arm: Hashable) -> None:
        """Add an arm to a `Bandit`."""
        self._change("add", arm)

    def retire(self, arm: Hashable) -> None:
        """Remove an arm from a `Bandit`."""
        self._change("retire", arm)

    def _change(self, kind: str, arm: Hashable) -> None:
        detail = json.dumps(encode(arm, True))
        with self._following(write=True) as (connection, replica):
            replica.change(kind, detail)
            replica.append(connection, kind, [{"detail": detail}])

    def _close(self, tickets: list[Any]) -> list[int]:
        with self._following(write=True) as (connection, replica):
            known = self._look_up(connection, tickets)
            closed = {key for key, kind in known if kind != "ask"}
            draws = {key: known[key, "ask"][0] for key in map(_id, tickets) if key not in closed}
            for key, draw in draws.items():
                replica.drop(key, draw)
            rows = [{"ticket": key, "draw": draw} for key, draw in draws.items()]
            replica.append(connection, "drop", rows)
        return list(draws)

    def _look_up(
        self, connection: sql.Connection, tickets: list[Any]
    ) -> dict[tuple[int, str], Any]:
        """The draw, value and detail of each logged event of these tickets."""
        keys, known = list(map(_id, tickets)), dict[tuple[int, str], Any]()
        for first in range(0, len(keys), 5000):
            wanted = {"learner": self._key, "tickets": keys[first : first + 5000]}
            rows = connection.execute(_OF_TICKETS, wanted)
            known |= {(key, kind): (draw, value, detail) for key, kind, draw, value, detail in rows}
        for ticket, key in zip(tickets, keys, strict=True):
            if (key, "ask") not in known:
                raise TicketError(f"ticket {key} is unknown: {self.name!r} never issued it")
            if isinstance(ticket, Ticket) and ticket.draw != known[key, "ask"][0]:
                raise TicketError(f"ticket {key} was issued by another learner")
        return known

    def __repr__(self) -> str:
        return f"<StoredLearner {self.name!r} in {self._database.label}>"


def _id(ticket: Any) -> int:
    key = ticket.id if isinstance(ticket, Ticket) else ticket
    if not isinstance(key, int | np.integer) or isinstance(key, bool) or abs(int(key)) >= 2**63:
        raise TicketError(f"expected a ticket or its id, not {ticket!r}")
    return int(key)


def _asked(ticket: Ticket, detail: str | None) -> dict[str, Any]:
    decision = {"action": _text(ticket.action), "probability": ticket.probability}
    return {"ticket": ticket.id, "draw": ticket.draw, "detail": detail, **decision}


def _text(action: Any) -> str:
    def listed(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise InputError(f"the action {value!r} cannot be stored")
        return value.tolist()

    return str(action) if type(action) is int else json.dumps(action, default=listed)


def _answer(learner: Learner, feedback: Any) -> tuple[float | None, str | None]:
    """Feedback as it is logged: a number, or else a JSON list in the learner's own order."""
    value = learner.as_numbers(feedback)
    return (value, None) if isinstance(value, float) else (None, json.dumps(value.tolist()))
