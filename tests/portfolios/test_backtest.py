import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regretless as rg


@pytest.fixture
def prices(rng):
    return 50 * np.exp(rng.normal(0, 0.02, (120, 3)).cumsum(axis=0))


@pytest.mark.parametrize(
    "method", ["eg", "ons", "universal", "market", rg.FKM(rg.Simplex(3), seed=0)], ids=str
)
def test_the_last_price_changes_no_weight_already_held(method, prices):
    before = rg.backtest(prices=prices, method=method)
    assert before.wealth == pytest.approx(
        (before.weights * prices[1:] / prices[:-1]).sum(axis=1).prod()
    )
    prices[-1] *= [2, 1, 0.5]
    after = rg.backtest(prices=prices, method=method)
    assert_array_equal(after.weights, before.weights)
    assert not np.array_equal(after.next_weights, before.next_weights)


def test_by_hand():
    frame = pd.DataFrame({"A": [10, 20, 10], "B": [5, 5, 5]}, index=["mon", "tue", "wed"])
    result = rg.backtest(prices=frame, method="uniform")
    assert result.wealth_curve.to_dict() == {"tue": 1.5, "wed": 1.125}
    assert (result.drawdown, result.turnover, result.next_weights) == (
        0.25,
        pytest.approx(1 / 6),
        {"A": 0.5, "B": 0.5},
    )
    assert rg.backtest(
        relatives=[[2, 1], [0.5, 1]], method="uniform", fee=0.06
    ).wealth == pytest.approx(1.125 * 0.97 * 0.99)
    assert_allclose(rg.backtest(relatives=[[2, 1], [0.5, 1]] * 30, method="bcrp").weights, 0.5)


def test_a_table_of_the_other_kind_is_refused(prices):
    for scaled in prices, prices / prices[0]:
        with pytest.raises(rg.TableError, match="look like prices"):
            rg.backtest(relatives=scaled)
    with pytest.raises(rg.TableError, match="like price relatives"):
        rg.backtest(prices=prices[1:] / prices[:-1])
    with pytest.raises(rg.TableError, match="1 plus the return"):
        rg.backtest(relatives=prices[1:] / prices[:-1] - 1)


def test_the_command(command, write, tmp_path):
    table = write("day,A,B\nmon,10,5\ntue,20,5\nwed,10,5\n")
    assert "--prices or --relatives" in command.refused("backtest", table)
    files = "--output", tmp_path / "o.csv", "--report", tmp_path / "r.html"
    assert (
        command.json("backtest", table, "--prices", "--method", "uniform", *files)["wealth"]
        == 1.125
    )
    assert (tmp_path / "o.csv").read_text().splitlines()[1] == "tue,1.5,0.5,0.5,0.5"
    assert command.json("backtest", table, "--prices", "--method", "ftl")["wealth"] == 0.75


@pytest.mark.parametrize("market", ["nyse_o", "djia", "msci", "iroqu_kinar"])
@pytest.mark.compiled
def test_the_real_markets(market, data, reference):
    file = f"portfolio/{market}.csv"
    relatives = rg.read_table(data / file).numbers()
    methods = {
        "market": "market",
        "best_stock": "best-stock",
        "uniform_crp": "uniform",
        "bcrp": "bcrp",
        "eg": "eg",
        "ons": "ons",
        "eg_tc": "eg",
        "ons_tc": "ons",
    }
    for metric, method in methods.items():
        paper = {"beta": 1, "delta": 1 / 8} if method == "ons" else {}
        fee = 0.005 * metric.endswith("tc")
        wealth = rg.backtest(relatives=relatives, method=method, fee=fee, **paper).wealth
        assert wealth == pytest.approx(reference(file, f"wealth/{metric}")["value"], rel=1e-6)
    cover = reference(file, "wealth/up")
    wealth = rg.backtest(relatives=relatives, method="universal").wealth
    assert wealth == pytest.approx(cover["value"], abs=4 * cover["standard_error"] + 1e-6)


def dated(values, names="ABC"):
    return pd.DataFrame(values, pd.bdate_range("2024", periods=len(values)), list(names))


def test_prices_relatives_returns_and_long_tables_agree(prices, command, write):
    frame = dated(prices)
    expected, changes = rg.backtest(prices=frame), frame.pct_change()
    long = frame.stack().rename_axis(["date", "ticker"]).rename("close").reset_index()
    long = long.assign(volume=np.arange(len(long)) * 7 % 900 + 1).sample(frac=1, random_state=0)
    runs = [
        rg.backtest(returns=changes),
        rg.backtest(returns=100 * changes[1:], percent=True),
        rg.backtest(relatives=1 + changes[:0:-1]),
        rg.backtest(prices=long),
        rg.backtest(prices=long.set_index(["ticker", "date"])),
        rg.backtest(prices=long.rename(columns={"ticker": "firm"})),
        rg.backtest(prices=pd.concat({"Close": frame, "Open": frame + 1}, axis=1)),
    ]
    for run in runs:
        pd.testing.assert_frame_equal(
            run.weights, expected.weights, check_names=False, check_freq=False
        )
        assert run.figures() == pytest.approx(expected.figures())
    with pytest.raises(rg.TableError, match="the dates repeat"):
        rg.backtest(prices=long.drop(columns="ticker"))
    text = long.to_csv(index=False)
    assert rg.backtest(prices=pl.read_csv(text.encode())).weights.columns == ["date", *"ABC"]
    assert command.json("backtest", write(text), "--prices")["sharpe"] == pytest.approx(
        expected.sharpe
    )


@pytest.mark.parametrize(("step", "periods"), [("B", 252), ("D", 365), ("W", 52), ("ME", 12)])
def test_the_annual_figures(step, periods, prices):
    frame = pd.DataFrame(prices, pd.date_range("2020", periods=120, freq=step))
    result, returns = rg.backtest(prices=frame, method="uniform"), frame.pct_change().mean(axis=1)
    assert result.annual_return == pytest.approx(result.wealth ** (periods / 119) - 1)
    assert result.volatility == pytest.approx(returns.std() * periods**0.5)
    assert result.sharpe == pytest.approx(returns.mean() / returns.std() * periods**0.5)
    assert rg.backtest(prices=prices).sharpe is None


@pytest.mark.parametrize("method", ["eg", "ons", "universal", "market", "bcrp", "best-stock"])
def test_assets_that_list_late_or_leave(method, prices):
    prices[:30, 1] = prices[80:, 2] = prices[50, 0] = np.nan
    result = rg.backtest(prices=prices, method=method)
    assert not result.weights[:30, 1].any()
    assert not result.weights[79:, 2].any()
    assert result.next_weights[2] == 0
    assert_allclose(result.weights.sum(axis=1), 1)
    prices[50, 0] = prices[49, 0]
    growths = np.nansum(result.weights * prices[1:] / prices[:-1], axis=1)
    assert result.wealth == pytest.approx(growths.prod())


def test_ons_keeps_its_bound(rng, command, write):
    steady = np.tile([1.001, 0.999], (1000, 1))
    for relatives in steady, np.exp(rng.normal([0, 0.01, -0.01], 0.15, (1000, 3))):
        result, count = rg.backtest(relatives=relatives, method="ons"), relatives.shape[1]
        gradients = relatives / (result.weights * relatives).sum(axis=1, keepdims=True)
        bound = count / 4 + np.linalg.slogdet(np.eye(count) + gradients.T @ gradients / count)[1]
        assert np.log(result.yardsticks["best rebalanced"].wealth / result.wealth) < bound
    ons = "backtest", write("a,b\n" + "1.001,0.999\n" * 1000), "--relatives", "--method", "ons"
    assert command.json(*ons)["next_weights"]["a"] > 0.99
    assert command.json(*ons, "--beta", 1, "--delta", 0.125)["next_weights"]["a"] < 0.01


def test_what_is_no_asset(prices, rng):
    frame = dated(prices[:, :1], ["Close"])
    quotes = frame.assign(
        Open=frame.Close + 1, Low=frame.Close - 1, Volume=rng.integers(1, 1e6, 120)
    )
    assert rg.backtest(prices=quotes).wealth == pytest.approx(prices[-1, 0] / prices[0, 0])
    assert rg.backtest(prices=dated(prices, ["LOW", "OPEN", "V"])).names == ["LOW", "OPEN", "V"]
    for stray in rng.integers(1, 1e6, 120), np.arange(1, 121):
        with pytest.raises(rg.TableError, match="'Umsatz' does not move"):
            rg.backtest(prices=dated(prices).assign(Umsatz=stray))
    with pytest.raises(rg.TableError, match="say so with percent"):
        rg.backtest(returns=100 * dated(prices).pct_change())
    for other in prices, prices[1:] / prices[:-1]:
        with pytest.raises(rg.TableError, match="given as returns"):
            rg.backtest(returns=other)
