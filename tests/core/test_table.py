import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import regretless as rg

COLUMNS = {
    "Year": [2020, 2021, 2022],
    "note": ["low", "high", "low"],
    "step": [0.5, 1.5, 2.5],
    "model": [1, 2, 3],
    "actual": [1.0, 2.0, 2.0],
}


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_and_its_file_have_the_same_labels(library, write):
    table = rg.read_table(write(pd.DataFrame(COLUMNS).to_csv(index=False)))
    from_frame = rg.combine(library.DataFrame(COLUMNS), "actual", "mlpol").names
    assert from_frame == table.choose(ignore=["actual"]) == ["step", "model"]


DAYS = pd.to_datetime(["2023-12-30", "2023-12-31", "2024-01-01", "2024-01-02"])
MONTHS = pd.date_range("2023-11-01", periods=4, freq="MS")
HOURS = pd.date_range("2024-03-30 22:00", periods=4, freq="h")
DAY_FORMS = (
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d/%m/%y",
    "%m/%d/%Y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%Y%m%d",
    "%Y/%m/%d",
)
TIMES = {
    **{form: {"when": DAYS.strftime(form)} for form in DAY_FORMS if form != "%Y%m%d"},
    **{
        form: {"month": MONTHS.strftime(form)}
        for form in ("%Y%m", "%Y-%m", "%b %Y", "%YM%m", "%m/%Y", "%b-%y")
    },
    **{
        form: {"at": HOURS.strftime(form)}
        for form in ("%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%SZ")
    },
    "compact": {"date": DAYS.strftime("%Y%m%d")},
    "a count": {"day": [1, 2, 3, 4]},
    "years": {"Year": [2019, 2020, 2021, 2022]},
    "a spreadsheet's days": {"Date": [45290, 45291, 45292, 45293]},
    "Unix time": {"timestamp": [1_700_000_000 + 60 * i for i in range(4)]},
    "quarters": {"when": ["Q3 2023", "Q4 2023", "Q1 2024", "Q2 2024"]},
    "weeks": {"when": ["2023-W51", "2023-W52", "2024-W01", "2024-W02"]},
    "German months": {"Monat": ["Okt 2023", "Dez 2023", "Mär 2024", "Mai 2024"]},
    "year and month": {"month": MONTHS.month, "year": MONTHS.year},
    "year and named month": {"year": MONTHS.year, "month": MONTHS.strftime("%B")},
    "date and clock": {"date": HOURS.strftime("%Y-%m-%d"), "clock": HOURS.strftime("%H:%M")},
    "date and hour": {"hour": HOURS.hour, "date": HOURS.strftime("%Y-%m-%d")},
    "a change of the clocks": {
        "at": [f"2024-10-27 02:{m}+0{z}:00" for z in "21" for m in ("00", "30")]
    },
    "a label before the date": {"region": ["north"] * 4, "when": DAYS},
}


@pytest.mark.parametrize("time", TIMES.values(), ids=TIMES)
@pytest.mark.parametrize("order", [[2, 3, 0, 1], [3, 2, 1, 0]], ids=str)
def test_rows_go_in_order_of_time_however_it_is_written(time, order, write):
    rising = 1.1 ** np.arange(4)
    frame = pd.DataFrame(time | {"A": 10 * rising, "B": 20 * rising}).iloc[order]
    path = write(frame.to_csv())
    for table in frame, pd.read_csv(path), pl.read_csv(path), rg.read_table(path):
        assert rg.backtest(prices=table).wealth == pytest.approx(1.331)
        assert_allclose(rg.environments.Table(table).table[:, 0], 10 * rising)


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        MONTHS.to_period(),
        DAYS.date,
        pd.Index([1, 2, 3, 4], name="t"),
    ],
)
def test_an_index_of_times(index):
    frame = pd.DataFrame({"A": [1, 2, 4, 8.0], "B": [1, 2, 4, 8.0]}, index).iloc[[2, 0, 3, 1]]
    assert rg.backtest(prices=frame).wealth_curve.to_dict() == dict(
        zip(index[1:], [2, 4, 8], strict=True)
    )


@pytest.mark.parametrize(
    "time",
    [
        {"month": [11, 12, 1, 2]},
        {"hour": [22, 23, 0, 1]},
        {"clock": ["23:00", "23:30", "00:00", "00:30"]},
        {"id": [4, 1, 3, 2]},
        {"year": [2020, 2020, 2021, 2021]},
    ],
)
def test_what_does_not_give_the_order(time):
    frame = pd.DataFrame(time | {"A": [1, 2, 4, 8.5]})
    assert rg.backtest(prices=frame).wealth_curve.tolist() == [2, 4, 8.5]


def test_dates_that_could_be_either_way_round():
    def wealth(*dates):
        return rg.backtest(prices=pd.DataFrame({"date": dates, "A": [1.5, 3, 6]}))

    same_order = wealth("01/01/2024", "01/02/2024", "01/03/2024")
    assert (same_order.wealth, same_order.sharpe) == (4, None)
    with pytest.raises(rg.TableError, match="the day or the month first"):
        wealth("01/04/2024", "03/05/2024", "02/03/2024")
    with pytest.raises(rg.TableError, match="'soon' is not a time"):
        wealth("2024-01-02", "soon", "2024-01-01")


def test_data_with_the_name_of_a_label(rng):
    target = rng.integers(400, 600, 200)
    experts = {
        name: target + rng.integers(-20, 20, 200) for name in ("day", "week", "year", "hybrid")
    }
    assert rg.combine(pd.DataFrame(experts), target).names == list(experts)


AWKWARD = {  # a file, and what the command must say of it
    "newest_first.csv": ("backtest --prices", {"wealth": 4}),
    "month_column.csv": ("backtest --relatives --method uniform", {"wealth": 1.005 * 1.005}),
    "long_prices.csv": ("backtest --prices", {"wealth": 1, "columns": ["AAA", "BBB"]}),
    "one_ticker.csv": ("backtest --prices", {"columns": ["Close"]}),
    "three_header_rows.csv": ("backtest --prices", {"columns": ["AAA", "BBB"], "rounds": 2}),
    "two_sections.csv": (
        "backtest --returns --percent --method uniform",
        {"wealth": 1.06 * 0.995 * 1.02},
    ),
    "listing.csv": ("backtest --prices --method uniform", {"wealth": 0.95 * (12 / 11 + 1.05) / 2}),
    "serial_date_no_header.txt": ("combine --target column2", {"columns": ["column3", "column4"]}),
    "gaps_marked_nd.xls": ("combine --target Charge", {"rounds": 5, "scored": 3}),
    "label_before_date.csv": (
        "combine --target y --method mean",
        {"weights": {"a": 0.5, "b": 0.5}},
    ),
    "panel_upcoming.csv": ("combine --target y", {"rounds": 8, "scored": 6}),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_the_awkward_files(name, data, command):
    (verb, *options), expected = AWKWARD[name][0].split(), AWKWARD[name][1]
    printed = command.json(verb, data / "awkward" / name, *options)
    for key, value in expected.items():
        assert printed[key] == (pytest.approx(value) if key == "wealth" else value)
