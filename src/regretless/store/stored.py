"""A learner whose every decision and answer is in a store before the call returns."""

import copy
import json
import operator
import os
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from regretless import _checks, _values
from regretless.core.availability import available_arms, positions
from regretless.core.learner import Learner
from regretless.core.results import Result, at_result, read_results
from regretless.core.tickets import Ticket, ticket_id
from regretless.errors import FeedbackError, InputError, StoreError, TicketError
from regretless.store import codec, log
from regretless.store.database import Database, Transaction
from regretless.store.history import History
from regretless.store.log import Event
from regretless.store.replica import NotReadyError, Replica, apply, arguments

Answer = TypeVar("Answer")

MOST_AT_ONCE = 1_000_000
_OUTCOMES = "tell", "fail", "drop"
_SHOWN = "arms", "best", "maximize", "probabilities", "rounds", "weights"
_HANDLES: "weakref.WeakSet[StoredLearner]" = weakref.WeakSet()


def _unlock_all() -> None:
    """The threads that held these locks do not exist in a forked child."""
    for handle in _HANDLES:
        handle._lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_all)


class StoredLearner:
    """Has the `ask` and `tell` of the learner inside it. Threads and processes may share it.

    `probabilities`, `best`, `weights`, `arms` and `rounds` are read from the latest state.
    """

    def __init__(self, database: Database, replica: Replica) -> None:
        self.name, self._database, self._replica = replica.name, database, replica
        self.reordered = False  # whether the caller lists the names in another order
        self._lock = threading.Lock()
        self.history = History(database, replica)
        _HANDLES.add(self)
        self._read(lambda: None)

    def _locked(self, work: Callable[[float], Answer]) -> Answer:
        """Work while no other thread uses the replica. It is told how long it may still wait."""
        while True:
            try:
                with self._database.holding(self._lock, self._database.timeout) as rest:
                    return work(rest)
            except NotReadyError as pause:
                prepare = pause.prepare
            prepare()

    def _read(self, look: Callable[[], Answer]) -> Answer:
        """Look at the replica, once it is up to date."""

        def work(wait: float) -> Answer:
            self._replica.follow(self._database)
            return look()

        return self._locked(work)

    def _write(self, decide: Callable[[Transaction], Answer]) -> Answer:
        """Change the replica and the log together, while no other worker can."""
        replica = self._replica

        def work(wait: float) -> Answer:
            if replica.stale:  # building it again may take long, so do that before the lock
                replica.follow(self._database)
            with self._database.writing(replica.entry.id, wait) as transaction:
                replica.follow(transaction)
                if replica.witness.misled:  # unless it had only read an older copy
                    replica.witness.check(transaction, replica.entry.id)
                if misled := replica.witness.misled:
                    self._log_restore(transaction)
                else:
                    answer = decide(transaction)
            replica.witness.misled = False
            replica.confirm()
            if misled:
                raise NotReadyError
            return answer

        return self._locked(work)

    def _record(self, transaction: Transaction, kind: str, **fields: Any) -> None:
        """Apply one event, and log it."""
        event = Event(self._replica.last.number + 1, time.time(), kind, **fields)
        self._replica.change(kind, partial(apply, event=event))
        self._replica.append(transaction, [event])

    def _log_restore(self, transaction: Transaction) -> None:
        replica = self._replica
        detail = replica.witness.testimony(transaction, replica.entry.id, replica.learner.next_id)
        self._record(transaction, "restore", detail=detail)

    def current(self) -> Learner:
        """A copy of the learner as it stands, which is not stored."""
        learner: Learner = self._read(lambda: copy.copy(self._replica.learner))
        return learner

    def summary(self, confidence: float = 0.95) -> Any:
        """A `Bandit`'s or `Tuner`'s summary, from the latest state."""
        learner = self.current()
        return learner.summary_with((one.action for one in self.history.open()), confidence)

    def probabilities_for(self, context: Any) -> Any:
        """The chance of each arm with this context, from the latest state. No ticket is issued."""
        step = operator.methodcaller("probabilities_for", _lasting(context))
        if not self._replica.learner.learns_context:
            raise InputError(
                f"{type(self._replica.learner).__name__} does not learn from a context"
            )
        return self._read(lambda: self._replica.run("probabilities_for", step))

    def __getattr__(self, name: str) -> Any:
        if name not in _SHOWN:
            raise AttributeError(f"a stored learner has no attribute {name!r}")
        return self._read(lambda: self._replica.run(name, operator.attrgetter(name)))

    def ask(self, *inputs: Any, **named: Any) -> Ticket:
        """Make the next decision, and record it."""
        return self.ask_many(1, *inputs, **named)[0]

    def ask_many(self, count: int, *inputs: Any, **named: Any) -> list[Ticket]:
        """Make several decisions in one transaction."""
        number = _checks.count("count", count, 0, MOST_AT_ONCE)
        given = tuple(map(_lasting, inputs)), {k: _lasting(v) for k, v in named.items()}
        return self._write(partial(self._ask, number, given))

    def _ask(self, count: int, given: Any, transaction: Transaction) -> list[Ticket]:
        replica, detail, inputs = self._replica, None, {}
        if any(given) or replica.learner.needs_context:
            detail = replica.run("inputs", partial(self._as_detail, *given))
        if detail:  # as every other worker will read them
            inputs = replica.learner.read_inputs((), arguments(detail))
        kind, step = ("ask", *inputs), operator.methodcaller("ask_for_record", inputs)
        decisions, now = [replica.change(kind, step) for _ in range(count)], time.time()
        events = []
        for number, (ticket, record) in enumerate(decisions, replica.last.number + 1):
            ticket.asked = now
            decision = codec.dump_action(ticket.action), ticket.probability, record.draw
            events.append(
                Event(number, now, "ask", ticket.id, *decision, float(record.value), detail)
            )
        replica.append(transaction, events)
        return [ticket for ticket, _ in decisions]

    def _as_detail(self, given: Any, named: dict[str, Any], learner: Learner) -> str | None:
        """The inputs of an ask, checked, as the log keeps them."""
        for name, value in (*zip(learner.ask_takes, given, strict=False), *named.items()):
            if name != "context" or set(learner.ask_takes) - {"available"}:
                self._check_order(name, value, InputError)
        inputs = learner.read_inputs(given, named)
        if "available" in inputs:
            inputs["available"] = available_arms(inputs["available"], learner.domain)
        return json.dumps({k: codec.encode(v) for k, v in inputs.items()}) if inputs else None

    def tell(self, ticket: Ticket | int, feedback: Any) -> None:
        """Record an answer and learn from it. The same answer again does nothing."""
        self._write(partial(self._tell, [(ticket, feedback)]))

    def tell_many(self, answers: Iterable[tuple[Ticket | int, Any]] | Mapping[Any, Any]) -> None:
        """Record pairs of ticket and feedback in one transaction: all of them, or none."""
        fault = "answers must be pairs of a ticket and its feedback, as zip(ids, values) gives"
        if hasattr(type(answers), "columns") or not _values.is_collection(answers):
            raise FeedbackError(fault)
        listed = list(answers.items() if hasattr(answers, "items") else answers)
        try:
            pairs = [(ticket, feedback) for ticket, feedback in listed]
        except (TypeError, ValueError):
            raise FeedbackError(fault) from None
        _checks.count("the number of answers", len(pairs), 0, MOST_AT_ONCE)
        self._write(partial(self._tell, pairs))

    def _tell(self, pairs: list[tuple[Any, Any]], transaction: Transaction) -> None:
        replica, events, now = self._replica, list[Event](), time.time()
        ids, known = self._look_up(transaction, [ticket for ticket, _ in pairs])
        for key, (_, feedback) in zip(ids, pairs, strict=True):
            value, detail = self._as_logged(feedback)
            if (key, "fail") in known:
                raise TicketError(f"ticket {key} was answered differently: it failed")
            if (first := known.get((key, "tell"))) is None:
                number, draw = replica.last.number + len(events) + 1, known[key, "ask"].draw
                known[key, "tell"] = Event(
                    number, now, "tell", key, None, None, draw, value, detail
                )
                events.append(known[key, "tell"])
            elif (first.value, first.detail) != (value, detail):
                told = first.detail or first.value
                raise TicketError(f"ticket {key} was answered differently: {told}")
        for event in events:
            replica.change("tell", partial(apply, event=event))
        replica.append(transaction, events)

    def _as_logged(self, feedback: Any) -> tuple[float | None, str | None]:
        """A number, or else a JSON list in the learner's own order."""
        learner = self._replica.learner
        if self.reordered and learner.feedback_names():
            self._check_order("feedback", feedback, FeedbackError)
        value = learner.read_feedback(feedback)
        return (value, None) if isinstance(value, float) else (None, json.dumps(value.tolist()))

    def _check_order(self, name: str, value: Any, error: type[InputError]) -> None:
        """Refuse values by position, if the caller's order of the names is not the store's."""
        if not self.reordered or not _values.is_collection(value):
            return
        values = _values.read(value, nested=False)
        lists_arms = name == "available" and bool not in set(map(type, values.listed()))
        if not (values.named or lists_arms):
            raise error(
                f"{self.name!r} is stored with its names in another order: give {name} by name"
            )

    def fail(self, ticket: Ticket | int) -> None:
        """Record that the action was worse than any answer. Saying so again does nothing."""
        self._write(partial(self._fail, ticket))

    def _fail(self, ticket: Any, transaction: Transaction) -> None:
        (key,), known = self._look_up(transaction, [ticket])
        if told := known.get((key, "tell")):
            raise TicketError(f"ticket {key} was answered differently: {told.detail or told.value}")
        if (key, "fail") not in known:
            self._record(transaction, "fail", ticket=key, draw=known[key, "ask"].draw)

    def observe(
        self, action: Any, feedback: Any, context: Any = None, *, probability: float | None = None
    ) -> None:
        """Record an action that was taken elsewhere, and learn from it."""
        given = _lasting(action), _lasting(feedback), _lasting(context), probability
        self._write(partial(self._observe, [given]))

    def observe_many(
        self, actions: Any, feedback: Any = None, contexts: Any = None, *, probabilities: Any = None
    ) -> None:
        """Record many such results in one transaction: columns, or one list of pairs."""
        results = read_results(actions, feedback, contexts, probabilities)
        _checks.count("the number of results", len(results), 0, MOST_AT_ONCE)
        self._write(partial(self._observe, results))

    def _observe(self, results: list[Result], transaction: Transaction) -> None:
        replica, events, now = self._replica, list[Event](), time.time()
        for place, result in enumerate(results):
            try:
                logged = self._as_observed(result)
                events.append(Event(replica.last.number + place + 1, now, "observe", **logged))
                replica.change("observe", partial(apply, event=events[-1]))
            except InputError as error:
                raise at_result(place, len(results), error) from None
        replica.append(transaction, events)

    def _as_observed(self, result: Result) -> dict[str, Any]:
        replica, (action, feedback, context, _) = self._replica, result
        if replica.learner.feedback_names():
            self._check_order("action", action, InputError)
            self._check_order("feedback", feedback, FeedbackError)
        record = replica.run("observed", operator.methodcaller("record_of", *result))
        detail = {"feedback": codec.encode(record.value)}
        if context is not None:
            inputs = replica.run("inputs", partial(self._as_detail, (), {"context": context}))
            detail |= json.loads(inputs or "{}")
        return {"action": codec.dumps(action), "draw": record.draw, "detail": json.dumps(detail)}

    def drop(self, ticket: Ticket | int) -> None:
        """Close a ticket without an answer. One that comes after all still counts, once."""
        self._write(partial(self._drop, [ticket]))

    def expire(self, older_than: float) -> list[int]:
        """Drop the tickets open for more than so many seconds, and give their ids."""
        return self._write(partial(self._drop, self.history.open(older_than)))

    def _drop(self, tickets: list[Any], transaction: Transaction) -> list[int]:
        replica, events, now = self._replica, list[Event](), time.time()
        ids, known = self._look_up(transaction, tickets)
        waiting = [key for key in ids if not any((key, kind) in known for kind in _OUTCOMES)]
        for number, key in enumerate(waiting, replica.last.number + 1):
            events.append(Event(number, now, "drop", key, draw=known[key, "ask"].draw))
            replica.change("drop", partial(apply, event=events[-1]))
        replica.append(transaction, events)
        return waiting

    @property
    def open_tickets(self) -> list[int]:
        """The ids of the tickets that wait for feedback, oldest first. `history.open` says more."""
        return [ticket.id for ticket in self.history.open()]

    def add(self, arm: Hashable) -> None:
        """Add an arm to a `Bandit`. If it is there already, nothing changes."""
        codec.check_names([arm := _checks.one_name("arms", arm)])
        self._write(partial(self._change, "add", arm))

    def retire(self, arm: Hashable) -> None:
        """Remove an arm from a `Bandit`. If it has been retired already, nothing changes."""
        self._write(partial(self._change, "retire", _checks.one_name("arms", arm)))

    def _change(self, kind: str, arm: Any, transaction: Transaction) -> None:
        learner: Any = self._replica.learner
        if not learner.changes_arms:
            raise StoreError(f"{type(learner).__name__} cannot {kind} an arm")
        if (arm in learner.arms) != (kind == "add"):
            if kind == "retire":
                arm = learner.arms[learner.arms.index(arm)]
            self._record(transaction, kind, detail=codec.dumps(arm))
        elif kind == "retire":
            changes = log.changes(transaction, self._replica.entry.id)
            if not any(codec.loads(other) == arm for _, other in reversed(changes)):
                positions([arm], learner.domain)  # which refuses it by name

    def _look_up(
        self, transaction: Transaction, tickets: list[Any]
    ) -> tuple[list[int], dict[tuple[Any, str], Event]]:
        """The tickets' ids, and their logged events. Refuses any that is not this learner's."""
        ids = list(map(ticket_id, tickets))
        known = log.of_tickets(transaction, self._replica.entry.id, ids)
        for ticket, key in zip(tickets, ids, strict=True):
            logged, asked = known.get((key, "ask")), getattr(ticket, "asked", None)
            if logged is not None and asked == logged.time:
                continue
            if any(first <= key < stop for first, stop in self._replica.lost):
                raise TicketError(
                    f"ticket {key} was lost when the store went back to an earlier state"
                )
            if logged is None:
                raise TicketError(f"ticket {key} is unknown: {self.name!r} has no record of it")
            if asked is not None or getattr(ticket, "draw", logged.draw) != logged.draw:
                raise TicketError(
                    f"ticket {key} was issued by another learner, or before a restore"
                )
        return ids, known

    def __repr__(self) -> str:
        return f"<StoredLearner {self.name!r} in {self._database.label}>"


def _lasting(value: Any) -> Any:
    """A generator as a list, since a call may have to start again."""
    return list(value) if isinstance(value, Iterator) else value
