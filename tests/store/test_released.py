"""What users saved with a release opens whole, and goes on as that release would have.

released/write.py made the samples.
"""

import json
import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest
from support.servers import execute

import regretless as rg

FOLDER = Path(__file__).parents[1] / "released/0.2.0"


def sample(name):
    return lzma.decompress((FOLDER / f"{name}.xz").read_bytes())


EXPECTED = json.loads(sample("expected.json"))


def as_json(value):
    return json.loads(json.dumps(value, default=np.ndarray.tolist))


def leaves(value):
    if isinstance(value, dict):
        value = list(value.items())
    return (
        [leaf for one in value for leaf in leaves(one)]
        if isinstance(value, list | tuple)
        else [value]
    )


def assert_goes_on_alike(learner, name):
    expected = EXPECTED[name]
    assert (learner.rounds, learner.open_tickets) == (expected["rounds"], expected["open"])
    assert as_json(getattr(learner, "arms", None)) == expected["arms"]
    for answer in expected["answers"]:
        learner.tell(*answer)
    for step in expected["next"]:
        given = dict(step["ask"])
        if "available" in given:
            given["available"] = [
                tuple(a) if isinstance(a, list) else a for a in given["available"]
            ]
        ticket = learner.ask(**given)
        assert ticket.id == step["id"]
        if "Bandit" not in name and name != "Tuner":  # these now choose otherwise
            action = leaves(as_json(ticket.action))
            near = 0.01 if name == "Combiner" else 1e-7  # its default has another method
            assert action == pytest.approx(leaves(step["action"]), abs=near)
        learner.tell(ticket, step["feedback"])


def test_every_learner_of_the_release_has_a_sample():
    assert (
        len({type(rg.load(one)) for one in pickle.loads(sample("learners.pickle")).values()}) == 33
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_a_pickle(name):
    learner = rg.load(pickle.loads(sample("learners.pickle"))[name])
    assert_goes_on_alike(pickle.loads(pickle.dumps(learner)), name)


def test_load_takes_a_path_or_a_file_of_any_release(tmp_path):
    old = pickle.loads(sample("learners.pickle"))["Hedge"]
    for saved in old, pickle.dumps(rg.load(old)):
        (path := tmp_path / "hedge.pickle").write_bytes(saved)
        with path.open("rb") as file:
            assert rg.load(path).rounds == rg.load(file).rounds == EXPECTED["Hedge"]["rounds"]


@pytest.fixture
def released(where):
    if isinstance(where, Path):
        where.write_bytes(sample("store.db"))
    else:
        execute(where, sample("store.sql").decode())
    return where


@pytest.mark.parametrize("snapshots", ["kept", "deleted"])
def test_a_store(released, snapshots):
    assert execute(released, "SELECT count(*) FROM regretless_snapshots") == [(4,)]
    if snapshots == "deleted":
        execute(released, "DELETE FROM regretless_snapshots")
    store = rg.Store(released)
    assert store.names() == sorted(EXPECTED)
    for name, expected in EXPECTED.items():
        stored = store.open(name)
        assert [[one.id, one.feedback] for one in stored.history.answered()] == expected["history"]
        assert_goes_on_alike(stored, name)


def test_a_bandit_keeps_what_it_has_learned(released):
    stored = rg.Store(released).open("Bandit")
    pickled = rg.load(pickle.loads(sample("learners.pickle"))["Bandit"])
    for arm, figures in stored.summary().arms.items():
        told = [one.feedback for one in stored.history.answered() if one.action == arm]
        assert figures.answers == len(told)
        assert figures.low < np.mean(told) < figures.high
    for bandit in stored, pickled:  # "us" and the newcomer are level, and well ahead
        assert bandit.best in ("us", "=oceania")
        assert bandit.probabilities[bandit.arms.index("africa")] < 0.01


def test_a_tuner_goes_on_from_where_it_was(released):
    pickled = rg.load(pickle.loads(sample("learners.pickle"))["Tuner"])
    stored, probes = rg.Store(released).open("Tuner"), EXPECTED["Tuner"]["next"]
    for knob in "batch", "timeout":
        near = [probe["action"][knob] for probe in probes]
        assert min(near) <= pickled.best[knob] <= max(near)
    answered = list(stored.history.answered())
    assert stored.summary().best_trial == min(answered, key=lambda one: one.feedback).action
    assert stored.summary().answers == len(answered)


def test_the_programs_that_made_it_still_open_it(released):
    from released.write import learners

    for name, default in learners().items():
        assert rg.Store(released).open(name, default=default).rounds == EXPECTED[name]["rounds"]


def test_an_ask_that_is_now_refused_does_not_stop_a_store_opening(released):
    misread = json.dumps({"available": [0, 0, 1]}), json.dumps({"available": {"pairs": [[1, 2]]}})
    for name, detail in zip(["Exp3IX", "UCB"], misread, strict=True):
        mine = f"learner = (SELECT id FROM regretless_learners WHERE name = '{name}')"
        change = f"UPDATE regretless_events SET detail = '{detail}' WHERE {mine} AND number = 1"
        execute(released, change)
        assert_goes_on_alike(rg.Store(released).open(name), name)


@pytest.mark.parametrize("content", [b"", b"# text", pickle.dumps(rg.Simplex(2))[:-9]])
def test_what_is_not_a_whole_pickle(content):
    with pytest.raises(rg.InputError, match="not a whole pickle"):
        rg.load(content)


def test_a_combiner_keeps_what_it_has_learned():
    combiner, ticket = rg.load(sample("combiner.pickle"))
    combiner.tell(ticket, 100.0)
    assert combiner.rounds == 301
    assert combiner.ask({"good": 100, "high": 130, "noisy": 160}).action < 108  # the mean is 130
