"""Many series and horizons in one table."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import regretless as rg

MODELS = ["ETS", "ARIMA", "Naive"]
methods = st.sampled_from(["auto", "auto", "mlpol"])


def panel(seed, series=3, windows=5, horizon=3, step=2):
    """Cross-validation, whose windows overlap if `step` is less than `horizon`."""
    rng = np.random.default_rng(seed)
    s, c, h = np.indices((series, windows, horizon)).reshape(3, -1)
    truth = 50 + rng.normal(size=(series, windows * step + horizon + 1))
    start, days = pd.Timestamp("2024-01-08"), c * step + h + 1
    keys = {"unique_id": [f"s{i}" for i in s], "ds": start + pd.to_timedelta(days, "D")}
    frame = pd.DataFrame(keys | {"cutoff": start + pd.to_timedelta(c * step, "D")})
    frame["y"] = truth[s, days]
    frame[MODELS] = truth[s, days, None] + rng.normal(0, [1, 2, 5], (len(s), 3))
    return frame.round(dict.fromkeys(["y", *MODELS], 3))


def outputs(frame, method="auto", **options):
    result = rg.combine(frame, "y", method, level=[80, 90], **options)
    return np.column_stack([result.predictions, *result.intervals[80], *result.intervals[90]])


@given(st.integers(0, 999), methods, st.integers(1, 3), st.integers(1, 4), st.booleans())
def test_a_target_changes_nothing_whose_cutoff_precedes_it(seed, method, series, step, cutoffs):
    frame = panel(seed, series, 6, 3, step if cutoffs else 3).sample(frac=0.9, random_state=seed)
    known = frame.cutoff if cutoffs else frame.ds - pd.Timedelta(hours=1)
    frame = frame if cutoffs else frame.drop(columns="cutoff")
    before, row = outputs(frame, method), frame.index[0]
    frame.loc[row, "y"] = [np.nan, 1e9, 58.0][seed % 3]
    earlier = known < frame.ds[row]
    assert_array_equal(outputs(frame, method)[earlier], before[earlier])


def test_a_target_at_the_cutoff_is_used():
    frame = panel(0, series=1, step=3)
    before, last = outputs(frame), frame.cutoff.max()
    frame.loc[frame.ds == last, "y"] += 1
    assert (outputs(frame) != before)[frame.cutoff == last].all()


@given(
    st.integers(0, 999),
    methods,
    st.sampled_from([[], ["cutoff"], ["cutoff", "unique_id"]]),
    st.integers(0, 2),
    st.integers(1, 2),
)
def test_the_order_of_the_rows_does_not_matter(seed, method, without, delay, block):
    frame = panel(seed).drop(columns=without)
    shuffled = frame.sample(frac=1, random_state=seed)
    expected = outputs(frame, method, delay=delay, block=block)
    assert_array_equal(
        outputs(shuffled, method, delay=delay, block=block), expected[shuffled.index]
    )


@given(st.integers(0, 999), methods, st.sampled_from(["square", "absolute", "percentage"]))
def test_the_unit_of_a_series_does_not_matter(seed, method, loss):
    frame = panel(seed)
    units = np.where(frame.unique_id == f"s{seed % 3}", 1e6, 1e-3)[:, None]
    scaled = frame.assign(**(frame[["y", *MODELS]] * units))
    assert_allclose(
        outputs(scaled, method, loss=loss) / units, outputs(frame, method, loss=loss), rtol=1e-7
    )


@pytest.mark.compiled
def test_series_share_what_they_learn():
    frame = panel(0, series=200, windows=5, horizon=2)
    together = rg.combine(frame, "y", level=90)
    alone = [rg.combine(one, "y").predictions for _, one in frame.groupby("unique_id")]
    assert together.rmse < 0.9 * np.std(pd.concat(alone) - frame.y)
    assert together.coverage[90].inside == pytest.approx(0.9, abs=0.02)
    assert together.regret < 0 < together.bound


def spelt(form):
    return lambda f: f.assign(ds=f.ds.dt.strftime(form), cutoff=f.cutoff.dt.strftime(form))


def counted(frame):
    return frame.assign(**{k: (frame[k] - frame.cutoff.min()).dt.days for k in ("ds", "cutoff")})


SAVED = {
    "day first": spelt("%d/%m/%Y"),
    "month first": spelt("%m/%d/%y"),
    "named months": spelt("%a, %d %B %Y"),
    "compact": spelt("%Y%m%d"),
    "zones": spelt("%Y-%m-%dT00:00:00+01:00"),
    "counted": counted,
    "upper case": lambda f: f.rename(columns=lambda name: name if name in MODELS else name.upper()),
    "other names": lambda f: f.rename(columns={"unique_id": "shop", "ds": "for", "cutoff": "made"}),
    "numbered series": lambda f: f.assign(unique_id=f.unique_id.str[1:].astype(int) + 7),
    "numbered shops": lambda f: f.assign(unique_id=f.unique_id.str[1:].astype(int) + 7).rename(
        columns={"unique_id": "shop"}
    ),
    "two columns of series": lambda f: f.assign(
        size=f.unique_id.eq("s2").map({False: "L", True: "M"}),
        unique_id=f.unique_id.replace("s2", "s1"),
    ),
    "horizons": lambda f: f.assign(horizon=(f.ds - f.cutoff).dt.days).drop(columns="cutoff"),
    "origins and horizons": lambda f: counted(f).assign(h=(f.ds - f.cutoff).dt.days),
    "intervals of the models": lambda f: f.assign(
        **{"ETS-lo-90": f.ETS - 9, "ETS-hi-90": f.ETS + 9}
    ),
    "a year and an index": lambda f: f.assign(year=2024).reset_index(),
    "a name in another case": lambda f: f.assign(unique_id=f.unique_id.mask(f.index == 4, "S0 ")),
    "keys last": lambda f: f[["y", *MODELS, "cutoff", "ds", "unique_id"]],
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_long_table_as_people_save_it(saved, write):
    frame = panel(0).sample(frac=1, random_state=0)
    text, expected = saved(frame).to_csv(), outputs(frame)
    for table in (
        pd.read_csv(io.StringIO(text)),
        pl.read_csv(text.encode()),
        rg.read_table(write(text)),
    ):
        assert_allclose(outputs(table), expected, rtol=1e-12)


def test_the_output_keeps_keys_and_order(command, write, tmp_path):
    frame = panel(1, step=3).sample(frac=1, random_state=0)
    frame.loc[
        frame.ds > frame.ds.max() - pd.to_timedelta(1 + (frame.unique_id == "s1"), "D"), "y"
    ] = None
    result = rg.combine(frame.set_index(["unique_id", "ds"]), "y", level=90)
    assert result.predictions.index.equals(frame.set_index(["unique_id", "ds"]).index)
    assert result.upcoming == np.flatnonzero(frame.y.isna()).tolist()
    files = "--output", tmp_path / "o.csv", "--report", tmp_path / "r.html"
    printed = command.json(
        "combine", write(frame.to_csv(index=False)), "--target", "y", "--level", "90%", *files
    )
    assert [row[0] for row in printed["upcoming"]] == ["s0", "s1", "s1", "s2"]
    saved = pd.read_csv(tmp_path / "o.csv", parse_dates=["ds", "cutoff"]).iloc[:, :7]
    pd.testing.assert_frame_equal(saved, result.to_frame().reset_index(), check_dtype=False)
    page = (tmp_path / "r.html").read_text()
    assert all(words in page for words in ("cutoff from cutoff", "method auto", "targets inside"))


def test_targets_in_a_table_of_their_own(command, write):
    frame = panel(2)
    truth = frame[["unique_id", "ds", "y"]].drop_duplicates().sample(frac=1, random_state=0)
    expected = rg.combine(frame, "y").rmse
    assert rg.combine(frame.drop(columns="y"), truth).rmse == expected
    files = (
        write(frame.drop(columns="y").to_csv()),
        write(truth.to_csv(date_format="%d.%m.%Y"), "y.csv"),
    )
    assert command.json("combine", files[0], "--target-file", files[1])["rmse"] == pytest.approx(
        expected
    )


def test_live_series_equal_the_table_in_memory_and_in_a_store(tmp_path):
    frame, store = panel(3, step=3), rg.Store(tmp_path / "a.db")
    expected, combiner = outputs(frame), rg.Combiner(MODELS, level=[80, 90])
    stored = store.open("demand", default=combiner)
    for _, window in frame.groupby("cutoff"):
        tickets = {}
        for row in window.itertuples():
            given = {"series": row.unique_id, "horizon": (row.ds - row.cutoff).days}
            tickets[row.Index], twin = (
                one.ask(list(row[5:]), **given) for one in (combiner, stored)
            )
            for ticket in tickets[row.Index], twin:
                found = [ticket.action, *ticket.intervals[80], *ticket.intervals[90]]
                assert_array_equal(found, expected[row.Index])
        combiner, stored = (
            pickle.loads(pickle.dumps(combiner)),
            rg.Store(tmp_path / "a.db").open("demand"),
        )
        for row in window.sort_values("ds", kind="stable").itertuples():
            for one in combiner, stored:
                one.tell(tickets[row.Index].id, row.y)
    onward = rg.combine(frame, "y", level=[80, 90]).combiner
    for name in "s1", "new":
        assert (
            len(
                {
                    repr(one.ask([49, 50, 55], series=name).intervals)
                    for one in (onward, combiner, stored)
                }
            )
            == 1
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: f.rename(columns={"ds": "cutoff", "cutoff": "ds"}), "later than the time"),
        (lambda f: f.assign(ds=f.ds.mask(f.index == 4)), "row 5 .*'ds': the value is missing"),
        (lambda f: f.assign(unique_id=f.unique_id.mask(f.index == 4)), "row 5 .*'unique_id'"),
        (lambda f: f.assign(cutoff=3), "both be dates"),
        (lambda f: f.assign(postcode=75_000 + f.index % 7), "'postcode' cannot be a forecast"),
        (lambda f: f.melt(list(f)[:4], var_name="model"), "pivot"),
    ],
    ids=range(6),
)
def test_what_is_wrong_is_named(change, cause):
    with pytest.raises(rg.TableError, match=cause):
        rg.combine(change(panel(0)), "y")


def test_columns_and_keys_are_given_by_one_name_or_several():
    frame = panel(0)
    assert rg.combine(frame, "y", ignore="ETS", series=("unique_id",)).names == MODELS[1:]
    assert rg.combine(frame, "y", columns=frame.columns[4:6]).names == MODELS[:2]
    with pytest.raises(rg.TableError, match="series must be the name"):
        rg.combine(frame, "y", series=frame.unique_id)
