"""The tables, and transactions on them, for SQLite and PostgreSQL alike."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sql
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Table, Text

from regretless._extras import optional
from regretless.errors import StoreError

VERSION = 1
_WAIT = 60  # seconds to wait for another writer
_LOCK = 1919252338  # sets our advisory locks apart from other programs'

schema = sql.MetaData()
formats = Table("regretless_format", schema, Column("version", Integer, nullable=False))
learners = Table(
    "regretless_learners",
    schema,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("settings", Text, nullable=False),
    Column("stream", BigInteger, nullable=False),
)
events = Table(
    "regretless_events",
    schema,
    Column("learner", Integer, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("ticket", BigInteger),
    Column("time", Double, nullable=False),
    Column("action", Text),
    Column("probability", Double),
    Column("draw", LargeBinary),
    Column("value", Double),
    Column("detail", Text),
    sql.Index("regretless_tickets", "learner", "ticket", "kind", unique=True),
)
snapshots = Table(
    "regretless_snapshots",
    schema,
    Column("learner", Integer, primary_key=True, autoincrement=False),
    Column("number", BigInteger, nullable=False),
    Column("state", LargeBinary, nullable=False),
)


def _sync_fully(connection: Any, record: object) -> None:
    connection.execute("PRAGMA synchronous=FULL")


class Database:
    """Connects on demand, and turns every failure into a `StoreError` with no password in it."""

    def __init__(self, where: str | os.PathLike[str]) -> None:
        text = os.fspath(where)
        passwords = re.findall(r"://[^:/@]*:(.*)@", text) + re.findall(r"password=([^&]*)", text)
        pieces = {
            p for whole in passwords for p in (whole, unquote(whole), *re.split("[@:/?]", whole))
        }
        self._secrets = sorted(filter(None, pieces), key=len, reverse=True)
        self.label = re.sub(r"(://[^:/@]*:).*@", r"\1***@", text)
        self.label = re.sub(r"(password=)[^&]*", r"\1***", self.label)
        try:
            local = sql.URL.create("sqlite", database=os.path.abspath(text))
            url = sql.make_url(text) if "://" in text else local
        except (sql.exc.ArgumentError, ValueError):
            raise StoreError(f"{self.label} is not a valid URL") from None
        backend = url.get_backend_name()
        self.local, options = backend == "sqlite", dict[str, Any]()
        if backend in ("postgresql", "postgres"):
            optional("psycopg", ".[postgresql]")
            url = url.set(drivername="postgresql+psycopg")
            options = {"pool_pre_ping": True, "connect_args": {"connect_timeout": 10}}
        elif self.local and url.database not in (None, "", ":memory:"):
            url, options = url.set(drivername="sqlite"), {"connect_args": {"timeout": _WAIT}}
        else:
            raise StoreError(f"{self.label}: a store is an SQLite file or a PostgreSQL database")
        self.path = url.database if self.local and "uri" not in url.query else None
        self._engine = sql.create_engine(url, isolation_level="AUTOCOMMIT", **options)
        if self.local:
            sql.event.listen(self._engine, "connect", _sync_fully)
        self._process = os.getpid()

    @contextlib.contextmanager
    def connect(self) -> Iterator[sql.Connection]:
        """A connection on which each statement stands alone."""
        if self._process != os.getpid():  # a forked child must not use its parent's connections
            self._engine.dispose(close=False)
            self._process = os.getpid()
        try:
            with self._engine.connect() as connection:
                yield connection
        except (sql.exc.SQLAlchemyError, UnicodeError) as error:
            self._engine.dispose()
            cause = " ".join(str(getattr(error, "orig", error)).split())
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            if "disk I/O" in cause:
                cause += "; the disk may be full"
            raise StoreError(f"{self.label}: {cause}") from None

    @contextlib.contextmanager
    def writing(self, learner: int = 0) -> Iterator[sql.Connection]:
        """A transaction that excludes other writers of one learner, or with 0, of the schema."""
        with self.connect() as connection:
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if self.local else "BEGIN")
                if not self.local:
                    connection.exec_driver_sql(
                        f"SELECT pg_advisory_xact_lock({_LOCK}, {learner:d})"
                    )
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                with contextlib.suppress(sql.exc.SQLAlchemyError):
                    connection.exec_driver_sql("ROLLBACK")
                raise

    def exists(self) -> bool:
        """Whether there is a store here. Refuses a newer one, or a file that is something else."""
        if self.path and not os.path.exists(self.path):
            return False
        with self.connect() as connection:
            return self._has_schema(connection)

    def _has_schema(self, connection: sql.Connection) -> bool:
        tables = sql.inspect(connection).get_table_names()
        if formats.name not in tables:
            if self.local and tables:
                raise StoreError(f"{self.label} is a database, but not a regretless store")
            return False
        version = connection.scalar(sql.select(formats.c.version))
        if version != VERSION:
            raise StoreError(
                f"{self.label} has format version {version}, and this release reads {VERSION}: "
                "upgrade regretless"
            )
        return True

    def create(self) -> None:
        """Make the tables, unless they are there. Many processes may try at once."""
        if self.exists():
            return
        deadline = time.monotonic() + _WAIT
        while self.local:  # SQLite does not wait its turn to change the journal
            try:
                with self.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                break
            except StoreError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with self.writing() as connection:
            if not self._has_schema(connection):
                schema.create_all(connection)
                connection.execute(formats.insert(), {"version": VERSION})

    def close(self) -> None:
        """Close every connection. Using the store again opens new ones."""
        self._engine.dispose()
