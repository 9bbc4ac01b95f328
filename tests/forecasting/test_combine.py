import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize

import regretless as rg

TABLES = "electric_load_3", "rte_regional_65", "m3_h1_24"
methods = st.sampled_from(["auto", "mlpol", "boa"])
losses = st.sampled_from(["square", "absolute", "percentage", "pinball"])


def made_up(seed, rows=40):
    rng = np.random.default_rng(seed)
    target = 50 + rng.normal(size=rows).cumsum()
    forecasts = target[:, None] + rng.normal([0, 1, -2, 0], [1, 0.5, 1, 3], (rows, 4))
    forecasts[rng.random(forecasts.shape) < 0.1] = target[rng.random(rows) < 0.1] = np.nan
    return forecasts, target


def real(data, name):
    values = rg.read_table(data / f"experts/{name}.csv").numbers(gaps=True)
    return values[:, 1:], values[:, 0]


@given(
    st.integers(0, 999), methods, losses, st.integers(0, 3), st.integers(1, 3), st.integers(5, 35)
)
def test_no_output_depends_on_anything_later(seed, method, loss, delay, block, row):
    (forecasts, target), (others, other_target) = made_up(seed), made_up(seed + 1)
    before = rg.combine(forecasts, target, method, loss, delay, block=block)
    forecasts[row + 1 :], target[row - delay :] = others[row + 1 :], other_target[row - delay :]
    after = rg.combine(forecasts, target, method, loss, delay, block=block)
    assert_array_equal(after.weights[: row + 1], before.weights[: row + 1])
    assert_array_equal(after.predictions[: row + 1], before.predictions[: row + 1])


@given(
    st.integers(0, 999), methods, losses, st.permutations(range(4)), st.sampled_from([1e-6, 1, 1e6])
)
def test_neither_column_order_nor_units_matter(seed, method, loss, order, unit):
    forecasts, target = made_up(seed)
    plain = rg.combine(forecasts, target, method, loss)
    changed = rg.combine(unit * forecasts[:, order], unit * target, method, loss)
    assert_allclose(changed.weights, plain.weights[:, order], atol=1e-7)
    spoken = ~np.isnan(plain.predictions)
    assert_allclose(np.nansum(plain.weights * forecasts, axis=1)[spoken], plain.predictions[spoken])
    assert_allclose(plain.weights[spoken].sum(axis=1), 1)
    assert not plain.weights[np.isnan(forecasts)].any()


@pytest.mark.parametrize("method", ["auto", "mlpol", "boa"])
def test_known_cases(method):
    perfect = rg.combine([[6, 6]] * 5, [6] * 5, method)
    assert (perfect.weights == 0.5).all()
    assert (perfect.predictions == 6).all()
    assert_allclose(rg.combine([[1000, 1100]] * 9, [1050] * 9, method).predictions, 1050)
    forecasts, target = made_up(0)
    known = ~np.isnan(target)
    assert_allclose(
        rg.combine(forecasts, target, method).weights[known],
        rg.combine(forecasts[known], target[known], method).weights,
    )


def test_live_play_equals_the_table_through_refusals_and_pickling():
    (forecasts, target), combiner, live, waiting = made_up(1), rg.Combiner(4, level=80), [], []
    for row, truth in zip(forecasts, target, strict=True):
        waiting.append((combiner.ask(row), truth))
        live.append((waiting[-1][0].action, *waiting[-1][0].intervals[80]))
        combiner = pickle.loads(pickle.dumps(combiner))
        with pytest.raises(rg.FeedbackError, match="not finite"):
            combiner.tell(waiting[0][0], math.inf)
        with pytest.raises(rg.InputError, match="every forecast is missing"):
            combiner.ask([None] * 4)
        if len(waiting) > 2:
            ticket, due = waiting.pop(0)
            combiner.drop(ticket) if np.isnan(due) else combiner.tell(ticket, due)
    result = rg.combine(forecasts, target, delay=2, level=80)
    assert_array_equal(live, np.column_stack([result.predictions, *result.intervals[80]]))


def test_probabilities_stay_probabilities_and_convex_means_convex(rng):
    chance = rng.beta(0.3, 0.3, 600)
    forecasts, target = (
        np.c_[0.2 + 0.6 * chance, 0.4 + 0.2 * chance, rng.random(600)],
        rng.random(600) < chance,
    )
    free = rg.combine(forecasts, target)
    assert free.weights.min() < 0 <= free.predictions.min() + 1e-15
    assert free.predictions.max() <= 1 + 1e-15
    assert rg.combine(forecasts, target, convex=True).weights.min() >= 0
    scores = rg.combine(forecasts, target, loss="log").scores
    assert scores["combination"] < scores["plain average"]
    assert_allclose(rg.combine(forecasts, target, prior=[2, 1, 1]).weights[0], [0.5, 0.25, 0.25])


@pytest.mark.compiled
def test_interchangeable_experts_cost_next_to_nothing(rng):
    truth = rng.normal(size=(10, 1500)).cumsum(axis=1)
    runs = [
        rg.combine(y[:, None] + rng.normal(size=(1500, 8)), y + rng.normal(size=1500)).scores
        for y in truth
    ]
    assert np.mean([run["combination"] / run["plain average"] for run in runs]) < 1.001


def test_the_best_mixture_under_a_kinked_loss_against_a_linear_programme(rng):
    target = rng.normal(size=80)
    forecasts = target[:, None] + rng.normal([0, 1, -1], 1, (80, 3))
    rows = np.block([[forecasts, np.eye(80), -np.eye(80)], [np.ones(3), np.zeros(160)]])
    best = (
        optimize.linprog([0] * 3 + [0.9] * 80 + [0.1] * 80, A_eq=rows, b_eq=[*target, 1]).fun / 80
    )
    assert rg.combine(forecasts, target, loss="pinball", quantile=0.9).scores[
        "best fixed mixture"
    ] == pytest.approx(best, rel=1e-4)


def test_frames_come_back_as_they_went_in():
    forecasts, target = made_up(2)
    frame = pd.DataFrame(forecasts, pd.date_range("2024", periods=40), list("abcd")).assign(
        y=target
    )
    expected, from_pandas = rg.combine(forecasts, target), rg.combine(frame, "y")
    assert from_pandas.weights.index.equals(frame.index)
    assert list(from_pandas.weights) == list("abcd")
    assert_array_equal(
        rg.combine(frame[list("abcd")], frame.y[::-1]).predictions, expected.predictions
    )
    polars = pl.DataFrame(
        {"when": [f"day {i}" for i in range(40)]} | {c: frame[c].to_numpy() for c in frame}
    )
    from_polars = rg.combine(polars.fill_nan(None), "y")
    assert from_polars.weights.columns == ["when", *"abcd"]
    assert_array_equal(from_polars.predictions.to_numpy(), expected.predictions)


def test_the_command(command, write, tmp_path):
    table = write("day,Y,=a,b\nmon,10,9,12\ntue,11,10,13\nwed,,20,30\n")
    figures = command.json(
        "combine",
        table,
        "--target",
        "y",
        "--method",
        "mlpol",
        "--output",
        tmp_path / "o.csv",
        "--report",
        tmp_path / "r.html",
    )
    assert (figures["rounds"], figures["scored"], figures["upcoming"][0][0]) == (3, 2, "wed")
    assert figures["rmse"] == pytest.approx(math.sqrt((0.25 + 1) / 2))
    assert (tmp_path / "o.csv").read_text().splitlines()[:2] == [
        "day,Y,forecast,weight =a,weight b",
        "mon,10.0,10.5,0.5,0.5",
    ]
    assert (tmp_path / "r.html").read_text().count("<img") == 4
    assert "nearest is 'Y'" in command.refused("combine", table, "--target", "yy")
    assert "outside [0, 1]" in command.refused("combine", table, "--target", "y", "--loss", "log")


@pytest.mark.compiled
def test_the_real_tables(data, reference):
    ratios = []
    for name in TABLES:

        def value(metric, file=f"experts/{name}.csv"):
            return reference(file, f"rmse/{metric}")["value"]

        scores = rg.combine(*real(data, name), "mlpol").scores
        assert list(scores.values()) == pytest.approx(
            [value(m) for m in ("opera_R/MLpol", "uniform", "best_expert", "best_convex")]
        )
        ratios.append(rg.combine(*real(data, name)).rmse / scores["combination"])
    assert max(ratios) <= 1


def test_delays_blocks_and_pinball_agree_with_opera(data, reference, command):
    load, regional = real(data, TABLES[0]), real(data, TABLES[1])
    for delay in 1, 2, 7:
        expected = reference(f"experts/{TABLES[1]}.csv", f"rmse/MLpol_weights_lagged_{delay}")[
            "value"
        ]
        assert rg.combine(*regional, "mlpol", delay=delay).rmse == pytest.approx(expected)
    assert rg.combine(*regional, "mlpol", "pinball", quantile=0.9).mean_loss == pytest.approx(
        206.281049
    )
    assert rg.combine(*load, "mlpol", block=4).rmse == pytest.approx(1488.952051)
    apart = (
        data / "as_saved/opera_experts.csv",
        "--target-file",
        data / "as_saved/opera_targets.csv",
    )
    assert command.json("combine", *apart, "--method", "mlpol")["rmse"] == pytest.approx(
        1457.476154
    )


@pytest.mark.parametrize("seed", [6, 8, 10])
@pytest.mark.compiled
def test_a_long_stretch_of_identical_rows_does_no_harm(seed, rng):
    stuck = np.tile(np.random.default_rng(seed).random(10), (20_000, 1))
    truth = rng.normal(size=500)
    lively = truth[:, None] + rng.normal(size=(500, 10)) * np.geomspace(0.2, 3, 10)
    table = np.vstack([stuck, np.zeros((20_000, 10)), lively])
    result = rg.combine(table, np.r_[np.full(20_000, 0.1), np.zeros(20_000), truth])
    assert np.isfinite(result.predictions).all()
    assert np.std(result.predictions[-500:] - truth) < np.std(lively.mean(axis=1) - truth)


def test_only_the_last_weights_may_be_kept(rng):
    table = pd.DataFrame(rng.normal(size=(30, 3)), columns=["a", "b", "y"])
    whole, last = (rg.combine(table, "y", all_weights=kept) for kept in (True, False))
    assert last.weights.equals(whole.weights[-1:])
    assert last.predictions.equals(whole.predictions)


def test_a_blank_line_among_the_targets_does_not_shift_them(command, write):
    forecasts, targets = write("a,b\n1,2\n2,3\n3,4\n"), write("y\n1\n\n3\n", "y.csv")
    assert "write NA" in command.refused("combine", forecasts, "--target-file", targets)


def test_a_label_with_a_line_break_stays_one_cell_in_the_output(command, tmp_path):
    labels = ["first\nday", "second, day"]
    table = pl.DataFrame({"day": labels, "y": [1.5, 2.5], "a": [1.0, 2.0], "b": [2.0, 3.0]})
    table.write_parquet(tmp_path / "t.parquet")
    command("combine", tmp_path / "t.parquet", "--target", "y", "--output", tmp_path / "o.csv")
    assert pd.read_csv(tmp_path / "o.csv")["day"].tolist() == labels
