"""A place where named learners live."""

import json
import os
from typing import Any, Self

import sqlalchemy as sql

from regretless._parts import walk
from regretless.errors import SettingsError, StoreError, suggest
from regretless.learners.shell import Learner
from regretless.store import codec
from regretless.store.database import Database, learners
from regretless.store.stored import StoredLearner


class Store:
    """Keeps learners in an SQLite file, or at a `postgresql://` URL to share them between machines.

    Nothing is created until a learner is. It can be used in a `with` block, which closes it.
    """

    def __init__(self, where: str | os.PathLike[str]) -> None:
        self._database = Database(where)
        self._database.exists()

    def names(self) -> list[str]:
        """The names of the learners here."""
        if not self._database.exists():
            return []
        with self._database.connect() as connection:
            return sorted(connection.scalars(sql.select(learners.c.name)))

    def open(self, name: str, default: Learner | None = None) -> StoredLearner:
        """The learner with this name. If there is none, it starts as a copy of `default`.

        If there is one and its settings differ from `default`'s, the error shows how.
        """
        if not isinstance(name, str) or not name.isprintable() or not 0 < len(name) <= 200:
            raise SettingsError(f"a name must be text of 1 to 200 characters, not {name!r}")
        if not isinstance(default, Learner | None):
            raise SettingsError(f"default must be a learner, not {default!r}")
        own = {type(part).__name__: type(part) for part in walk(default)} if default else {}
        given = json.loads(json.dumps(codec.encode(default)))
        row = self._find(name)
        if row is None and default is not None:
            row = self._create(name, default, given, own)
        if row is None:
            hint = suggest(name, self.names()) if self._database.exists() else "there is no store"
            raise StoreError(f"{self._database.label} has no learner {name!r}; {hint}")
        stored = json.loads(row.settings)
        if default is not None and (found := codec.differences(stored, given)):
            raise SettingsError(f"{name!r} is stored with other settings: {'; '.join(found)}")
        return StoredLearner(self._database, row.id, name, lambda: _build(stored, row.stream, own))

    def _find(self, name: str) -> Any:
        if not self._database.exists():
            return None
        with self._database.connect() as connection:
            return connection.execute(learners.select().where(learners.c.name == name)).first()

    def _create(self, name: str, default: Learner, settings: Any, own: dict[str, type]) -> Any:
        first, now = _build(settings, default.random.key, own).domain, default.domain
        if default.next_id or (first.dim, first.names) != (now.dim, now.names):
            raise SettingsError(
                "default must be a new learner, so that its log tells its whole story"
            )
        self._database.create()
        with self._database.writing() as connection:
            if not connection.execute(learners.select().where(learners.c.name == name)).first():
                row = {"name": name, "settings": json.dumps(settings), "stream": default.random.key}
                connection.execute(learners.insert(), row)
        return self._find(name)

    def close(self) -> None:
        """Close the connections. Everything is already saved."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({self._database.label!r})"


def _build(settings: Any, stream: int, own: dict[str, type]) -> Learner:
    learner: Learner = codec.decode(settings, own)
    learner.random.switch_to(stream)
    return learner
