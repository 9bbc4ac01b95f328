"""One process's copy of a stored learner, which follows the log."""

import json
import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sql

from regretless.errors import StoreError
from regretless.learners.shell import Learner
from regretless.store import codec
from regretless.store.database import events, snapshots

_PAGE = 20_000
_INSERT = events.insert()
_AFTER = (
    sql.select(
        *(events.c[name] for name in ("number", "kind", "ticket", "draw", "value", "detail"))
    )
    .where(events.c.learner == sql.bindparam("learner"), events.c.number > sql.bindparam("after"))
    .order_by(events.c.number)
    .limit(_PAGE)
)


class Replica:
    """Starts from the latest snapshot that fits, and applies the events since."""

    def __init__(self, connection: sql.Connection, key: int, make: Callable[[], Learner]) -> None:
        self.key, self.learner = key, make()
        self.number = self.snapshot_number = 0  # of the last event applied, and last snapshot
        self.interval, self.changes = 1000, list[Any]()  # changes: arms added and retired
        row = connection.execute(snapshots.select().where(snapshots.c.learner == key)).first()
        if row and (opened := codec.open_snapshot(row.state)):
            for kind, arm in opened[0]["changes"]:
                self.change(kind, arm)
            if codec.restore(self.learner, *opened):
                self.number = self.snapshot_number = row.number
                self.learner.next_id = opened[0]["next_ticket"]
                self.interval = max(1000, len(opened[1]) // 200)
            else:
                self.learner, self.changes = make(), []

    def catch_up(self, connection: sql.Connection) -> None:
        """Apply what other processes have written."""
        while True:
            page = connection.execute(_AFTER, {"learner": self.key, "after": self.number}).all()
            for number, kind, ticket, draw, value, detail in page:
                if number != self.number + 1:
                    raise StoreError(f"the log is damaged: event {self.number + 1} is missing")
                self.number = number
                if kind == "ask":
                    self.ask(detail)  # only to move the learner on: the logged draw is what counts
                elif kind == "tell":
                    self.tell(ticket, draw, value if detail is None else json.loads(detail))
                elif kind == "drop":
                    self.drop(ticket, draw)
                else:
                    self.change(kind, detail)
            if len(page) < _PAGE:
                return

    def ask(self, detail: str | None) -> Any:
        """Ask, with arguments as they are logged. Open tickets are left to the log."""
        given = json.loads(detail) if detail else {}
        ticket = self.learner.ask(**{name: codec.decode(value) for name, value in given.items()})
        self.learner.hand_over(ticket.id)
        return ticket

    def tell(self, ticket: int, draw: bytes, feedback: Any) -> None:
        """Learn from a logged draw."""
        self.learner.reopen(ticket, draw)
        self.learner.tell(ticket, feedback)

    def drop(self, ticket: int, draw: bytes) -> None:
        """Give up on a logged draw."""
        self.learner.reopen(ticket, draw)
        self.learner.drop(ticket)

    def change(self, kind: str, arm: str) -> None:
        """Add or retire an arm."""
        if kind not in ("add", "retire") or not hasattr(self.learner, kind):
            raise StoreError(f"{type(self.learner).__name__} cannot {kind} an arm")
        getattr(self.learner, kind)(codec.decode(json.loads(arm)))
        self.changes.append((kind, arm))

    def append(self, connection: sql.Connection, kind: str, rows: list[dict[str, Any]]) -> None:
        """Log events that have been applied, and take a snapshot when one is due."""
        now = time.time()
        for row in rows:
            self.number += 1
            row.update(learner=self.key, number=self.number, kind=kind, time=now)
        if rows:
            connection.execute(_INSERT, rows)
        if self.number - self.snapshot_number >= self.interval:
            extra = {"next_ticket": self.learner.next_id, "changes": self.changes}
            state = codec.take_snapshot(self.learner, **extra)
            row = {"learner": self.key, "number": self.number, "state": state}
            connection.execute(snapshots.delete().where(snapshots.c.learner == self.key))
            connection.execute(snapshots.insert(), row)
            self.snapshot_number = self.number
