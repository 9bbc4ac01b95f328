"""Each test that takes `where` runs on SQLite, and on PostgreSQL where it is installed."""

import contextlib
import glob
import multiprocessing
import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sql
from numpy.testing import assert_allclose, assert_array_equal
from test_contract import LOSSES, MAKERS, feedback_for, play

import regretless as rg
from regretless.store.database import events, snapshots

FORK = multiprocessing.get_context("fork")


class Server:
    """A PostgreSQL server of the test's own, on loopback."""

    def __init__(self, programs):
        self.programs, self.folder = programs, tempfile.mkdtemp()
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.run("initdb", "--auth=trust", "--username=tester", "--no-sync")

    def run(self, program, *arguments):
        command = [f"{self.programs}/{program}", "-D", self.folder, *arguments]
        subprocess.run(
            command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        self.run(
            "pg_ctl",
            "start",
            "-w",
            "-l",
            "log",
            "-o",
            f"-h 127.0.0.1 -p {self.port} -k {self.folder}",
        )

    def stop(self):
        self.run("pg_ctl", "stop", "-m", "immediate")

    def database(self):
        import psycopg

        name, url = f"test_{uuid.uuid4().hex}", f"postgresql://tester:sesame@127.0.0.1:{self.port}/"
        with psycopg.connect(url + "postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return url + name


@pytest.fixture(scope="module")
def server():
    found = glob.glob("/usr/lib/postgresql/*/bin/initdb") or [shutil.which("initdb")]
    if not found[0]:
        assert not os.environ.get("REGRETLESS_NEEDS_POSTGRESQL")
        pytest.skip("PostgreSQL is not installed")
    running = Server(os.path.dirname(found[0]))
    running.start()
    yield running
    running.stop()
    shutil.rmtree(running.folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def where(request, tmp_path):
    return (
        tmp_path / "a.db"
        if request.param == "sqlite"
        else request.getfixturevalue("server").database()
    )


def bandit(where):
    return rg.Store(where).open("routes", default=rg.Bandit(3, seed=0))


def execute(where, statement):
    with rg.Store(where) as store, store._database.connect() as connection:
        result = connection.execute(statement)
        return result.all() if result.returns_rows else None


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_learner_continues_bit_for_bit(make, tmp_path):
    actions, plain = [], make()
    for stretch in np.split(LOSSES[:45], 3):
        with rg.Store(tmp_path / "a.db") as store:
            stored = store.open("one", default=None if actions else make())
            stored._replica.interval = 19  # so that reopening meets a snapshot, then events
            for losses in stretch:
                ticket = stored.ask()
                stored.tell(ticket.id, feedback_for(plain, ticket, losses))
                actions.append(ticket.action)
    assert_array_equal(actions, play(plain, LOSSES[:45]))


def test_a_tuner_and_a_combiner_with_names(where):
    knobs = {"batch": rg.Knob(1, 512, log=True, integer=True), "timeout": (0.01, 2)}
    for plain, arguments in (rg.Tuner(knobs), []), (rg.Combiner(["a", "b"]), [{"a": 1, "b": 3}]):
        name = type(plain).__name__
        rg.Store(where).open(name, default=plain)
        for step in range(12):
            stored = rg.Store(where).open(name)
            ticket, expected = stored.ask(*arguments), plain.ask(*arguments)
            assert ticket.action == expected.action
            stored.tell(ticket, step / 5)
            plain.tell(expected, step / 5)


def test_answers_count_once_and_batches_are_atomic(where):
    stored = bandit(where)
    first, second, third = stored.ask_many(3, available=[1, 2])
    stored.tell(first, 1.5)
    stored.tell(first.id, 1.5)
    for bad, cause in (first, "differently"), (99, "unknown"):
        with pytest.raises(rg.TicketError, match=cause):
            stored.tell_many([(second, 1), (bad, 2)])
    assert (stored.rounds, stored.open_tickets) == (1, [1, 2])
    assert (stored.expire(3600), stored.expire(0), stored.open_tickets) == ([], [1, 2], [])
    stored.tell_many([(third, 7), (third, 7)])
    assert [(one.id, one.feedback) for one in bandit(where).history.answered()] == [
        (0, 1.5),
        (2, 7),
    ]


def test_other_settings_are_shown(where):
    bandit(where)
    with pytest.raises(rg.SettingsError, match="k is 3, not 4; seed is 0, not 1"):
        rg.Store(where).open("routes", default=rg.Bandit(4, seed=1))
    with pytest.raises(rg.StoreError, match="nearest is 'routes'"):
        rg.Store(where).open("rout")


def test_snapshots_changes_of_arms_and_threads(where):
    stored = bandit(where)
    stored.add("spare")
    stored.retire(0)

    def work(_):
        stored.tell_many((t, float(t.action == 1)) for t in stored.ask_many(30))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(25)))
    assert execute(where, sql.select(snapshots.c.number))[0][0] >= 1000
    assert (bandit(where).rounds, bandit(where).arms) == (750, [1, 2, "spare"])
    assert_array_equal(bandit(where).probabilities, stored.probabilities)
    execute(where, snapshots.update().values(state=b"damaged"))
    assert_array_equal(bandit(where).probabilities, stored.probabilities)


def create_and_ask(where, barrier):
    barrier.wait()
    rg.Store(where).open("routes", default=rg.Bandit(3)).ask()


def test_four_processes_create_one_store(where):
    rg.Bandit(3).ask()  # compile before forking
    barrier = FORK.Barrier(4)
    workers = [FORK.Process(target=create_and_ask, args=(where, barrier)) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 4
    assert rg.Store(where).open("routes").open_tickets == [0, 1, 2, 3]


def work_until_killed(where, receipts, ready):
    stored, file = bandit(where), os.open(receipts, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    ready.release()
    for _ in range(100_000):
        ticket = stored.ask()
        os.write(file, b"asked %d\n" % ticket.id)
        stored.tell(ticket, ticket.action + ticket.id % 7)
        os.write(file, b"told %d\n" % ticket.id)


def test_two_hundred_kills_lose_and_repeat_nothing(where, tmp_path, rng):
    with rg.Store(where) as store:
        first = store.open("routes", default=rg.Bandit(3, seed=0))
        first.tell(ticket := first.ask(), ticket.action)
    for _ in range(100):
        ready = FORK.Semaphore(0)
        pair = [
            FORK.Process(target=work_until_killed, args=(where, tmp_path / "receipts", ready))
            for _ in "ab"
        ]
        for worker in pair:
            worker.start()
        assert ready.acquire(timeout=120)
        for worker in pair:
            time.sleep(rng.uniform(0, 0.03))
            worker.kill()
        for worker in pair:
            worker.join()
            assert worker.exitcode == -signal.SIGKILL
    receipts = (tmp_path / "receipts").read_text().splitlines()
    assert len(receipts) == len(set(receipts)) > 200
    replayed, told = rg.Bandit(3, seed=0), []
    for event in execute(where, events.select().order_by(events.c.number)):
        if event.kind == "ask":
            assert replayed.ask().draw == event.draw
        else:
            replayed.tell(event.ticket, event.value)
            told.append(f"told {event.ticket}")
    assert {line for line in receipts if line.startswith("told")} <= set(told)
    assert_array_equal(bandit(where).probabilities, replayed.probabilities)
    assert bandit(where).rounds == len(told)


def test_a_restart_of_the_server(server):
    stored = bandit(server.database())
    ticket = stored.ask()
    server.stop()
    try:
        with pytest.raises(rg.StoreError, match="connection") as caught:
            stored.tell(ticket, 1)
    finally:
        server.start()
    assert "sesame" not in f"{caught.value} {stored}"
    stored.tell(ticket, 1)
    assert (stored.rounds, stored.ask().id) == (1, 1)


def fill_the_disk(path):
    stored, limits = bandit(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    asked = []
    with pytest.raises(rg.StoreError, match="full"):
        asked.extend(stored.ask() for _ in range(10_000))
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    twin = rg.Bandit(3, seed=0)
    assert [t.draw for t in [*asked, stored.ask()]] == [
        twin.ask().draw for _ in range(len(asked) + 1)
    ]


def test_a_full_disk(tmp_path):
    rg.Bandit(3).ask()
    worker = FORK.Process(target=fill_the_disk, args=(tmp_path / "a.db",))
    worker.start()
    worker.join()
    assert worker.exitcode == 0


def test_a_read_only_file(tmp_path):
    ticket = bandit(tmp_path / "a.db").ask()
    read_only = bandit(f"sqlite:///file:{tmp_path}/a.db?mode=ro&uri=true")
    with pytest.raises(rg.StoreError, match="readonly"):
        read_only.tell(ticket, 1)
    bandit(tmp_path / "a.db").tell(ticket, 1)
    assert read_only.rounds == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "not a database"),
        ("CREATE TABLE other (x)", "not a regretless store"),
        ("CREATE TABLE regretless_format AS SELECT 2 AS version", "version 2"),
    ],
)
def test_what_is_not_our_store_is_left_untouched(script, cause, write):
    path = write("" if script else "a,b\n" * 100)
    if script:
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    before = path.read_bytes()
    with pytest.raises(rg.StoreError, match=cause):
        bandit(path)
    assert path.read_bytes() == before


def test_a_store_of_format_1_opens_whole(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.executescript((Path(__file__).parent / "stores/format_1.sql").read_text())
    store = rg.Store(tmp_path / "a.db")
    for name in "knobs", "forecasts", "routes":
        stored = store.open(name)
        assert (stored.rounds, stored.open_tickets) == (20, [20])
        stored.tell(20, 1.0)
    assert (stored.best, stored.arms) == ("us", ["eu", "us", "asia"])
    assert_allclose(store.open("forecasts").ask([1, 3]).action, 1.5, atol=0.2)


def test_from_the_shell(command, where, tmp_path):
    command("new", where, "routes", "--arms", "=eu,us", "--seed", 0)
    for _ in range(20):
        key, action = command("ask", where, "routes").split()
        command("tell", where, "routes", key, -5.0 if action == "us" else 2)
    assert command.json("ask", where, "routes", "--available", "us")["probability"] == 1
    status = command.json("status", where, "routes", "--report", tmp_path / "r.html")
    assert (status["rounds"], status["open"], status["oldest"][0]["id"]) == (20, 1, 20)
    assert status["probabilities"]["us"] > 0.5
    assert "mean loss" in command("status", where, "routes")
    command("export", where, "routes", "--output", tmp_path / "log.csv")
    assert ",'=eu," in (tmp_path / "log.csv").read_text()
    assert command.json("evaluate", tmp_path / "log.csv", "--always", "=eu")[
        "snips"
    ] == pytest.approx(2)
    assert "differently" in command.refused("tell", where, "routes", 0, 9)
    assert "sesame" not in command.refused("ask", where, "absent")
    command("new", where, "job", "--knob", "size=1:64:log:int")
    assert command.json("status", where, "job")["recommendation"] == {"size": 8}


def test_a_mistyped_path_creates_nothing(command, tmp_path):
    assert "there is no store" in command.refused("ask", tmp_path / "typo.db", "routes")
    assert not list(tmp_path.iterdir())


def test_finding_a_ticket_does_not_read_the_whole_log(tmp_path):
    stored = bandit(tmp_path / "a.db")
    stored.ask_many(5000)
    steps = []
    with stored._database.connect() as connection:
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    stored.tell(2500, 1.0)
    assert 0 < len(steps) < 1000  # instructions of SQLite's virtual machine
