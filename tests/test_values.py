"""Values as people pass them are read by their meaning, or refused."""

import enum
import math
import uuid
from collections import Counter, namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regretless as rg
from regretless import environments as env

NAMES = ["eu", "us", "asia"]
ROWS = pd.DataFrame({"arm": [1, 2, 3, 4, 5], "up": [False, True, True, False, True]})


class Region(enum.Enum):
    EU, US, ASIA = 1, 2, 3


@pytest.fixture(params=["in memory", "stored"])
def live(request, tmp_path):
    """Gives a learner itself, or a stored copy that is opened afresh for every call."""
    if request.param == "in memory":
        return lambda learner: learner

    class Reopened:
        def __init__(self, learner):
            rg.Store(tmp_path / "a.db").open(name := uuid.uuid4().hex, default=learner)
            self.name = name

        def __getattr__(self, attribute):
            return getattr(rg.Store(tmp_path / "a.db").open(self.name), attribute)

    return Reopened


def offered(learner, available):
    """The arms that an even learner draws, checked against the probability that it reports."""
    tickets = [learner.ask(available=available) for _ in range(25)]
    drawn = {ticket.action for ticket in tickets}
    assert [ticket.probability for ticket in tickets] == pytest.approx([1 / len(drawn)] * 25)
    return drawn


@pytest.mark.parametrize(
    ("arms", "available", "meant"),
    [
        ([1, 2, 3, 4, 5], ROWS[ROWS.up].arm, {2, 3, 5}),
        (6, ROWS.arm.where(ROWS.up).dropna(), {2, 3, 5}),
        (6, ROWS.arm[::-2], {1, 3, 5}),
        (6, ROWS[ROWS.up].arm.astype("category"), {2, 3, 5}),
        (6, ROWS[ROWS.up].arm.astype("Int64"), {2, 3, 5}),
        (6, pl.Series([2, 3, 5]), {2, 3, 5}),
        (6, pd.Index([2, 3, 5]), {2, 3, 5}),
        (6, {2, 3, 5}, {2, 3, 5}),
        ([1, 2, 3, 4, 5], ROWS.up, {2, 3, 5}),
        ([1, 2, 3, 4, 5], ROWS.up.astype("boolean"), {2, 3, 5}),
        ([1, 2, 3, 4, 5], ROWS.set_index("arm").up[::-1], {2, 3, 5}),
        (5, ROWS.sort_values("up").up, {1, 2, 4}),
        (4, np.array([False, False, True, True]), {2, 3}),
        (4, [np.False_, np.False_, np.True_, np.True_], {2, 3}),
        (4, pl.Series([False, False, True, True]), {2, 3}),
        (4, [1, 0], {0, 1}),
        (2, np.arange(2), {0, 1}),
        (NAMES, pd.Series(["asia", "us"], index=pd.date_range("2024", periods=2)), {"us", "asia"}),
        (NAMES, pd.Series(["asia"], index=["eu"]), {"asia"}),
        (NAMES, pl.Series(["asia", "us"], dtype=pl.Enum(NAMES)), {"us", "asia"}),
        (NAMES, pd.Series({"asia": 1, "eu": 0, "us": 1}), {"us", "asia"}),
        (NAMES, pd.Series({"asia": True, "eu": False}), {"asia"}),
        (NAMES, {"asia": True, "us": np.True_, "eu": False}, {"us", "asia"}),
        ([None, "a", "b"], [None, "b"], {None, "b"}),
        ([True, False], [False], {False}),
        ([True, False], {True: True, False: True}, {True, False}),
        ([("a", 1), ("a", 2), ("b", 1)], [("a", np.int64(2))], {("a", 2)}),
    ],
)
def test_available_is_read_by_its_meaning(arms, available, meant, live):
    assert offered(live(rg.Exp3(arms, seed=0)), available) == meant


@pytest.mark.parametrize(
    ("arms", "available", "cause"),
    [
        (4, np.array([0, 0, 1, 1]), "mask or the arms"),
        (4, [0.0, 0.0, 1.0, 1.0], "mask or the arms"),
        (5, pd.Series([0, 0, 1, 1]), "mask or the arms"),
        (2, pl.Series([1, 1]), "mask or the arms"),
        ([True, False], [True, False], "mask or the arms"),
        ([1, 2, 3, 4, 5], ROWS.up[1:], "no entry for 5"),
        ([2, 0, 1], pd.Series([True, False, False]), "names or positions"),
        (3, [True, False], "length 3"),
        (3, [True, 2], "True or False"),
        (3, pd.Series([True, None, False], dtype="boolean"), "True or False"),
        (3, pl.Series([True, None, False]), "True or False"),
        (3, np.ma.array([True, True, False], mask=[0, 1, 0]), "True or False"),
        (3, np.ma.array([2, 1], mask=[0, 1]), "no arm nan"),
        ([None, "a"], ["a", pd.NA], "no arm nan"),
        (NAMES, {"eu": "down"}, "True or False"),
        (NAMES, pd.DataFrame({"eu": [False], "us": [True]}), "list of arms"),
        (NAMES, [Region.EU], "no arm <Region.EU"),
        (NAMES, "eu", "list of arms"),
    ],
)
def test_what_available_could_mean_twice_is_refused(arms, available, cause, live):
    learner = live(rg.Exp3(arms, seed=0))
    with pytest.raises(rg.InputError, match=cause):
        learner.ask(available=available)
    assert learner.ask().id == 0


def test_experts_and_advice_take_the_same_forms(live):
    weights = live(rg.MLPoly([1, 2, 3, 4, 5])).ask(available=ROWS[ROWS.up].arm).action
    assert [arm for arm, weight in weights.items() if weight] == [2, 3, 5]
    advice = pd.DataFrame({"asia": [1.0, 1.0], "eu": [0.0, 0.0], "us": [0.0, 0.0]})
    assert live(rg.Exp4(NAMES, 2)).ask(advice=advice).action == "asia"
    assert live(rg.Exp4(NAMES, advice)).ask().action == "asia"
    optimist = live(rg.OptimisticFTRL(rg.Simplex(NAMES), rg.Negentropy(), rate=50))
    assert optimist.ask(hint=pd.Series({"us": 1, "asia": 0, "eu": 1})).action["asia"] > 0.99


@pytest.mark.parametrize(
    "names",
    [
        pd.Series(NAMES, index=[7, 3, 9]),
        pd.Series(NAMES, dtype="category"),
        pd.Index(NAMES),
        pl.Series(NAMES),
        np.array(NAMES),
        list(np.array(NAMES)),
        dict.fromkeys(NAMES, object()),
        pl.DataFrame(dict.fromkeys(NAMES, 1.0)),
    ],
    ids=lambda names: type(names).__name__,
)
def test_names_come_back_as_plain_values(names, live):
    arms = live(rg.Bandit(names)).arms
    assert (arms, set(map(type, arms))) == (NAMES, {str})


@pytest.mark.parametrize(
    "names", [["a", pd.NA], pd.Series(["a", None]), np.ma.masked_less([1, 2], 2)]
)
def test_a_missing_name_is_refused(names):
    with pytest.raises(rg.SettingsError, match="missing"):
        rg.Bandit(names)


def test_enums_and_dates_are_arms_as_they_are():
    assert offered(rg.Exp3(Region, seed=0), [Region.US, Region.EU]) == {Region.US, Region.EU}
    days = pd.date_range("2024", periods=2)
    assert rg.Bandit(days).arms == rg.Bandit(pd.Series(days)).arms == list(days)
    with pytest.raises(rg.FeedbackError, match=r"Region\.US"):
        (bandit := rg.Bandit(2)).tell(bandit.ask(), Region.US)


@pytest.mark.parametrize(
    ("names", "losses"),
    [
        (NAMES, pd.Series({"asia": 2, "eu": 0, "us": 1})),
        (NAMES, pd.Series([0, 1, 2], dtype="Int64")),
        (NAMES, pl.Series([0, 1, 2])),
        (NAMES, next(pd.DataFrame({"asia": [2], "eu": 0, "us": 1}).itertuples(index=False))),
        (NAMES, np.ma.array([0, 1, 2])),
        (NAMES, [Decimal(0), np.float32(1), 2]),
        (3, pd.Series([0, 1, 2]).sort_values(ascending=False)),
        (3, pd.Series([0, 1, 2])[::-1]),
        (3, pd.Series({"x": 0, "y": 1, "z": 2})),
        (3, {2: 2, 0: 0, 1: 1}),
        ([3, 2, 1], pd.Series([2, 1, 0], index=pd.RangeIndex(1, 4))),
    ],
)
def test_a_vector_is_matched_by_its_labels(names, losses, live):
    hedge = live(rg.Hedge(names, rate=math.log(2)))
    hedge.tell(hedge.ask(), losses)
    weights = hedge.ask().action
    assert_allclose(list(weights.values()) if names != 3 else weights, [4 / 7, 2 / 7, 1 / 7])


WITH_A_GAP = [
    np.ma.array([1.0, 1e20, 3.0], mask=[0, 1, 0]),
    np.ma.array([1, 999, 3], mask=[0, 1, 0]),
    [1, np.ma.masked, 3],
    [1, pd.NA, 3],
    [1, None, 3],
    np.array([1, pd.NA, 3], object),
    pd.Series([1, pd.NA, 3]),
    pd.Series([1, None, 3], dtype="Float64"),
    pd.Series([1, None, 3], dtype="Int64"),
    pl.Series([1, None, 3]),
]


@pytest.mark.parametrize(
    "row", [*WITH_A_GAP, {"asia": 3, "us": pd.NA, "eu": 1}, pd.Series({"asia": 3, "eu": 1})]
)
def test_a_missing_entry_is_a_gap_in_live_play(row, live):
    assert live(rg.Combiner(NAMES)).ask(row).action == 2
    sleeping, hedge = live(rg.MLPoly(NAMES)), live(rg.Hedge(NAMES))
    sleeping.tell(sleeping.ask(available=["eu", "asia"]), row)
    assert sleeping.ask().action == {"eu": 1, "us": 0, "asia": 0}
    with pytest.raises(rg.FeedbackError, match=r"'us' is missing|no entry for 'us'"):
        hedge.tell(hedge.ask(), row)


@pytest.mark.filterwarnings("ignore:.*masked element")
@pytest.mark.parametrize("column", WITH_A_GAP)
def test_a_missing_entry_is_a_gap_in_a_table(column):
    forecasts, plain = [[0, 4], [1, 5], [2, 6]], [1, math.nan, 3]
    expected = rg.combine(forecasts, plain, "mlpol")
    assert_array_equal(rg.combine(forecasts, column, "mlpol").predictions, expected.predictions)
    assert rg.combine(forecasts, column, "mlpol").scored == 2
    assert_array_equal(rg.combine([column, column], [1, 1], "mean").predictions, [2, 2])
    with pytest.raises(rg.TableError, match=r"row 2 .* missing"):
        rg.evaluate(column, 0.5, 0.5)
    with pytest.raises(rg.TableError, match=r"\[0, 1\] is missing"):
        rg.replay(rg.Hedge(3), [column])
    assert rg.backtest(prices=[column, column]).weights.tolist() == [[0.5, 0, 0.5]]
    for make in env.Linear, env.Bowl, env.LogWealth, lambda given: rg.Box(0, given):
        with pytest.raises(rg.InputError, match="missing"):
            make(column)


@pytest.mark.parametrize(
    "table",
    [
        np.ma.masked_greater([[1.0, 3.0], [1.0, 999.0]], 100),
        pd.DataFrame({"a": [1, 1], "b": [3, pd.NA]}),
        pd.DataFrame({"a": [1, 1], "b": [3, None]}).convert_dtypes(),
        pd.DataFrame({"a": [1, 1], "b": ["3", pd.NA]}),
        pd.DataFrame({"a": [1.0, "1"], "b": [3, None]}),
        pl.DataFrame({"a": [1, 1], "b": [3, None]}),
        pl.DataFrame({"a": [Decimal(1)] * 2, "b": [3, None], "c": [None, None]}),
        pl.DataFrame({"a": [1, 1], "b": pl.Series(["3", None], dtype=pl.Categorical)}),
    ],
)
def test_a_frame_with_a_gap(table):
    assert list(rg.combine(table, [2, 2], "mean").predictions) == [2, 1]
    with pytest.raises(rg.TableError, match=r"missing|real numbers"):
        rg.replay(rg.Hedge(table.shape[1]), table)


@pytest.mark.parametrize(
    ("feedback", "cause"),
    [
        ({"eu": 1.0}, "one number, not a dictionary"),
        ([1.0, 2.0], "one number, but has length 2"),
        (pd.NA, "missing"),
        (np.ma.masked, "missing"),
        (np.ma.array([5.0], mask=[1]), "missing"),
        (None, "missing"),
        ("182", "'182' is not one"),
        (np.timedelta64(5, "ns"), "real numbers"),
        (pd.Timedelta(1, "s"), "real numbers"),
        (10**400, "real numbers"),
        (1j, "real numbers"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_feedback_that_is_not_one_number(feedback, cause, live):
    bandit = live(rg.Bandit(NAMES))
    with pytest.raises(rg.FeedbackError, match=cause):
        bandit.tell(bandit.ask(), feedback)
    assert (bandit.rounds, bandit.open_tickets) == (0, [0])


def test_evaluate_matches_columns_by_their_index():
    log = pd.DataFrame({"reward": [1.0, 0.0] * 50, "chance": 0.5, "target": [1.0, 0.0] * 50})
    for shuffled in log.target[::-1], log.target.sample(frac=1, random_state=0):
        assert rg.evaluate(log.reward, log.chance, shuffled).snips == 1
        assert rg.evaluate(log.reward, 0.5, shuffled).snips == 1
        with pytest.raises(rg.TableError, match="different orders"):
            rg.evaluate(log.reward, log.chance.to_numpy(), shuffled)
    for other in log.target.set_axis(range(1, 101)), log.target.set_axis([0, 1] * 50):
        with pytest.raises(rg.TableError, match="index of target_probabilities"):
            rg.evaluate(log.reward, log.chance, other)


def test_tables_are_matched_by_their_columns():
    frame = pd.DataFrame({1: [0.0, 0.0], 0: [1.0, 1.0]})
    assert rg.replay(rg.Hedge(2), frame).best == 1
    rows = [pd.Series({"b": 0.0, "a": 1.0}), {"a": 1.0, "b": 0.0}]
    dated = pl.DataFrame({"day": ["Mon"], "b": [0.0], "a": [1.0]})
    for table in rows, dated, dated.lazy(), list(pd.DataFrame(rows[:1]).itertuples(index=False)):
        assert rg.replay(rg.Hedge(["a", "b"]), table).best == "b"
    flow = rg.mirror_flow(rg.Simplex(["a", "b"]), rg.Negentropy(), pd.DataFrame(rows[:1]))
    assert flow.loss_vector == pytest.approx([1, 0])
    assert flow.regret(rows[0]) == pytest.approx(flow.total_loss - 1)


@pytest.mark.parametrize("make", [env.Bernoulli, env.Bowl, env.Logistic, env.LogWealth, env.Table])
def test_an_environment_in_another_order_is_refused(make):
    given = pd.Series({"b": 0.2, "a": 0.9})
    losses = make(given.to_frame().T if make is env.Table else given)
    with pytest.raises(rg.SettingsError, match="'b' where the learner has 'a'"):
        rg.simulate(rg.Hedge(["a", "b"]), losses, rounds=1)


def test_settings_are_matched_by_their_labels(live):
    start, steps = pd.Series({"y": 15.0, "x": 0.25}), pd.Series({"y": 1.0, "x": 0.01})
    tuner = live(rg.Tuner({"x": (0, 1), "y": (10, 20)}, start=start, max_step=steps))
    assert tuner.best == pytest.approx({"x": 0.25, "y": 15})
    assert tuner.ask().action["x"] == pytest.approx(0.25, abs=0.01)
    low, high = pd.Series({"x": 0, "y": 10}), pd.Series({"y": 20, "x": 1})
    assert_array_equal(live(rg.FKM(rg.Box(low, high))).best, [0.5, 15])
    assert live(rg.FKM(rg.Box(low, high, names=["y", "x"]))).best == {"y": 15, "x": 0.5}
    rows = pd.DataFrame({"y": [0, -1, 1], "x": [-1, 0, 2]})
    triangle = rg.Polytope(rows, pd.Series([0, 0, 2])[::-1], names=["x", "y"])
    assert_allclose(triangle.bounding_box()[1], [1, 2])
    prior = pd.Series({"us": 3, "eu": 1})
    assert live(rg.Combiner(["eu", "us"], prior=prior, method="mean")).ask([0, 4]).action == 3


@pytest.mark.parametrize("form", [pd.Series, dict])
def test_what_a_function_returns_is_matched_by_its_labels(form):
    hedge, row = rg.Hedge(["a", "b"]), form({"b": 0.0, "a": 1.0})
    assert rg.simulate(hedge, lambda t: row, rounds=3).best == "b"
    losses = env.Function(lambda t, x: x[0], 2, gradient=lambda t, x: row)
    assert rg.simulate(hedge, losses, rounds=9).actions[-1, 1] > 0.9


Row = namedtuple("Row", "b a")


@pytest.mark.parametrize(
    ("names", "function", "best"),
    [(["a", "b"], lambda t: Row(0.0, 1.0), "b"), ([1, 0], lambda t: {0: 0.0, 1: 1.0}, 0)],
)
def test_labels_count_even_in_a_function_that_numba_could_compile(names, function, best):
    assert rg.simulate(rg.Hedge(names), function, rounds=3).best == best


@pytest.mark.parametrize(
    "function", [lambda t: (1.0, 0.0), lambda t: [1.0, 0.0], lambda t: np.array([1.0, 0.0])]
)
@pytest.mark.slow
def test_a_function_of_plain_values_is_compiled(function):
    result = rg.simulate(rg.Hedge(["a", "b"]), function, rounds=3)
    assert (result.best, result.compiled) == ("b", True)


def test_a_target_is_matched_by_its_index():
    frame = pd.DataFrame({"a": [1.0, 2.0, 3.0]}, index=[7, 8, 9])
    result = rg.combine(frame, pd.Series({9: 3.0, 7: 1.0}), "mean")
    assert (result.scored, result.rmse) == (2, 0)
    with pytest.raises(rg.TableError, match="index of target"):
        rg.combine(frame, pd.Series([1.0, 2.0, 3.0]))


@pytest.mark.parametrize("arm", [pd.NA, np.array([0, 1])], ids=["missing", "an array"])
def test_what_cannot_be_an_arm_is_neither_added_nor_retired(arm, live):
    bandit = live(rg.Bandit(2))
    for change in bandit.add, bandit.retire:
        with pytest.raises(rg.InputError):
            change(arm)
    assert bandit.arms == [0, 1]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_s_columns_are_not_taken_for_pairs(library, tmp_path):
    stored = rg.Store(tmp_path / "a.db").open("a", default=rg.Bandit(2))
    stored.ask_many(2)
    frame = library.DataFrame({"id": [0, 1], "loss": [1, 7]})
    with pytest.raises(rg.FeedbackError, match="pairs"):
        stored.tell_many(frame)
    stored.tell_many(zip(frame["id"], frame["loss"], strict=True))
    assert [one.feedback for one in stored.history.answered()] == [1, 7]


def test_a_name_given_twice_is_refused():
    hedge = rg.Hedge(["a", "b"])
    with pytest.raises(rg.FeedbackError, match="'a' twice"):
        hedge.tell(hedge.ask(), pd.Series([1, 2, 3], index=["a", "b", "a"]))


def test_a_bad_forecast_is_named(command, write):
    file = write("y,model,analyst\n1,0.5,0.5\n0,0.5,1.5\n")
    assert "column 'analyst'" in command.refused("combine", file, "--target", "y", "--loss", "log")
    assert "column 'analyst'" in command.refused(
        "combine", file, "--target", "analyst", "--loss", "log"
    )
    with pytest.raises(rg.InputError, match="'analyst'"):
        rg.Combiner(["model", "analyst"], loss="log").ask([0.5, 1.5])


def test_a_message_holds_nothing_that_a_terminal_would_act_on(command, write, tmp_path):
    file = write("actual,\x1b[31mred\x1b]0;title\x07,b\n1,2,3\n2,3,4\n")
    messages = [command.refused("combine", file, "--target", "actul")]
    messages.append(command.refused("combine", tmp_path / "\x1b[2J.csv", "--target", "y"))
    with pytest.raises(rg.InputError) as caught:
        rg.Bandit(["\x1b[31m", "a\nb"]).ask(available=["c"])
    for message in *messages, f"{caught.value}\n":
        assert Counter(c for c in message if not c.isprintable()) == {"\n": 1}
        assert "\\x1b[" in message
