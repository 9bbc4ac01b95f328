"""One protocol for every learner: context, failure, silence, results from elsewhere, rebuilds."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.learners import EVERY, LOSSES, K, build, feedback_for, inputs_for, play

import regretless as rg


@pytest.fixture(params=EVERY.values(), ids=EVERY)
def kind(request):
    return request.param


def live_a_life(learner, rng):
    """Decisions with every kind of input, and outcomes of every kind in any order."""
    records, waiting = [], []
    for losses in LOSSES[:60]:
        named = inputs_for(learner, losses)
        if "available" in learner.ask_takes and rng.random() < 0.4:
            named["available"] = rng.permutation(K)[:2].tolist()
        if "hint" in learner.ask_takes and rng.random() < 0.4:
            named["hint"] = losses
        if "advice" in learner.ask_takes and rng.random() < 0.4:
            named["advice"] = rng.dirichlet(np.ones(K), 2)
        ticket, record = learner.ask_for_record(learner.read_inputs((), named))
        records.append(record)
        waiting.append((ticket, feedback_for(learner, ticket, losses)))
        while waiting and rng.random() < 0.5:
            ticket, feedback = waiting.pop(rng.integers(len(waiting)))
            outcome = rng.choice(["tell", "fail", "drop"], p=[0.8, 0.1, 0.1])
            records.append(rg.Record(outcome, ticket.id, ticket.draw, value=feedback))
            learner.apply_record(records[-1])
    return records


def test_its_records_rebuild_it(kind, rng):
    learner, rebuilt = build(kind), build(kind)
    for record in live_a_life(learner, rng):
        rebuilt.apply_record(record)
    assert (rebuilt.rounds, rebuilt.next_id) == (learner.rounds, 60)
    assert_array_equal(play(rebuilt, LOSSES[:20]), play(learner, LOSSES[:20]))


@pytest.mark.parametrize("positions", ["known", "unknown"])
def test_what_it_learns_does_not_depend_on_its_own_draws(kind, positions, rng):
    learner, other = build(kind), build(kind)
    other.fix_stream(12345)
    for record in live_a_life(learner, rng):
        forgotten = record.kind == "ask" and positions == "unknown"
        other.apply_record(record._replace(value=None) if forgotten else record)
    assert other.standing() == learner.standing()


def test_every_learner_has_the_same_ask_and_tell(kind):
    assert (kind.ask, kind.tell, kind.fail) == (rg.Learner.ask, rg.Learner.tell, rg.Learner.fail)
    learner = build(kind)
    with pytest.raises(rg.InputError, match="takes no colour"):
        learner.ask(colour="red")
    if not set(learner.ask_takes) - {"available"}:
        assert_array_equal(learner.ask(context={"bytes": 0}).action, build(kind).ask().action)


def test_a_failure_closes_its_ticket(kind):
    learner = build(kind)
    play(learner, LOSSES[:3])
    learner.fail(ticket := learner.ask(**inputs_for(learner, LOSSES[0])))
    one_loss = learner.sees != "target" and np.size(feedback_for(learner, ticket, LOSSES[0])) == 1
    assert (learner.rounds, learner.open_tickets) == (3 + one_loss, [])
    with pytest.raises(rg.TicketError, match="already answered"):
        learner.fail(ticket)


@pytest.mark.parametrize(("maximize", "worst"), [(False, 9.0), (True, 2.0)])
def test_a_failure_costs_the_worst_of_the_range(maximize, worst):
    failed, told = (rg.Exp3(3, loss_range=(2, 9), maximize=maximize, seed=0) for _ in range(2))
    failed.fail(failed.ask())
    told.tell(told.ask(), worst)
    assert_array_equal(failed.probabilities, told.probabilities)


def test_with_no_range_an_arm_that_fails_is_left(rng):
    bandit = rg.Bandit(["up", "down"], seed=0)
    for _ in range(200):
        ticket = bandit.ask()
        bandit.tell(ticket, rng.normal(100, 5)) if ticket.action == "up" else bandit.fail(ticket)
    assert bandit.probabilities[0] > 0.9


def test_a_result_from_elsewhere_teaches_what_its_own_would(kind):
    learner, observer = build(kind), build(kind)
    for losses in LOSSES[:20]:
        ticket = learner.ask(**(inputs := inputs_for(learner, losses)))
        learner.tell(ticket, feedback := feedback_for(learner, ticket, losses))
        if learner.sees == "values" and kind is not rg.Tuner:
            with pytest.raises(rg.InputError, match="only from its own draws"):
                observer.observe(ticket.action, feedback)
            return
        observer.observe(ticket.action, feedback, probability=ticket.probability, **inputs)
    assert (observer.rounds, observer.next_id) == (20, 0)
    slack = 1e-3 if kind is rg.Tuner else 1e-7  # it trusts others' points a little less
    assert_allclose(*(list(one.standing()[1].values()) for one in (observer, learner)), slack)


@pytest.mark.parametrize(
    ("learner", "action", "feedback", "fault"),
    [
        (rg.DelayedTsallis(["a", "b"]), "c", 0.5, "no arm 'c'"),
        (rg.DelayedTsallis(["a", "b"]), "a", 7, "outside the declared range"),
        (rg.Hedge(2), [2, -1], [0, 1], "not in the learner's domain"),
        (rg.Hedge(2), [1, 0], [0, np.nan], "position 1 is missing"),
    ],
)
def test_a_refused_observation_changes_nothing(learner, action, feedback, fault):
    before = pickle.dumps(learner)
    with pytest.raises(rg.InputError, match=fault):
        learner.observe(action, feedback)
    assert pickle.dumps(learner) == before


def test_a_context_goes_by_the_learner_s_own_word_too():
    combiner = rg.Combiner(2)
    assert combiner.ask([1, 3]).action == combiner.ask(context=[1, 3]).action == 2
    with pytest.raises(rg.InputError, match="given twice"):
        combiner.ask([1, 3], context=[1, 3])
    with pytest.raises(rg.InputError, match="must be given forecasts"):
        combiner.ask()


def test_a_store_keeps_every_kind_of_record(where):
    plain = rg.Bandit(["a", "b"], seed=0)
    stored = rg.Store(where).open("one", default=plain)
    for learner in plain, stored:
        for turn in range(40):
            learner.observe("ab"[turn % 2], turn % 2 + turn / 100, {"from": "elsewhere"})
            ticket = learner.ask(context={"bytes": 18_000, "region": None})
            [learner.fail, learner.drop, lambda t: learner.tell(t, 0.5)][turn % 3](ticket)  # noqa: B023
    stored.fail(0)  # a retry
    with pytest.raises(rg.TicketError, match="it failed"):
        stored.tell(0, 1.0)
    with pytest.raises(rg.TicketError, match="answered differently"):
        stored.fail(2)
    again = rg.Store(where).open("one")
    assert (again.rounds, again.open_tickets) == (plain.rounds, [])
    assert_array_equal(again.probabilities, plain.probabilities)
    assert [again.ask().action for _ in range(20)] == [plain.ask().action for _ in range(20)]


@pytest.mark.parametrize(
    "record",
    [
        rg.Record("tell", 0, b"short", value=0.5),
        rg.Record("tell", 0, np.array([K, 0.5]).tobytes(), value=0.5),
        rg.Record("ask", 0, np.array([0, 0.5]).tobytes(), {"available": np.ones(1)}, 1),
        rg.Record("add", value="x"),
        rg.Record("shrug", 0, np.array([0, 0.5]).tobytes()),
    ],
)
def test_a_record_that_does_not_fit_is_refused(record):
    learner = rg.Exp3(K, seed=0)
    with pytest.raises(rg.InputError):
        learner.apply_record(record)
    assert pickle.dumps(learner) == pickle.dumps(rg.Exp3(K, seed=0))
