"""The default way to combine: its bound, its defence against bad cells, and its intervals."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import regretless as rg
from regretless.learners.full.ada_hedge import HedgeRule

LOSSES = {
    "square": lambda f, y: (f - y) ** 2,
    "absolute": lambda f, y: np.abs(f - y),
    "percentage": lambda f, y: np.abs(f / y - 1),
    "pinball": lambda f, y: np.abs(f - y) / 2,
    "log": lambda f, y: -y * np.log(f) - (1 - y) * np.log(1 - f),
}


def near_500(rng, rows):
    target = 500 + 30 * np.sin(np.arange(rows) / 20) + rng.normal(size=rows).cumsum()
    return target[:, None] + rng.normal([0, 20, -10, 60], [5, 20, 40, 60], (rows, 4)), target


def test_the_rule_is_the_library_s_hedge(rng):
    hedge, rule = rg.Hedge(5), HedgeRule(np.full(5, 0.2), boldness=math.log(5))
    for losses in rng.normal(np.arange(5) / 9, 1, (60, 5)):
        ticket = hedge.ask()
        assert_allclose(rule.weights, ticket.action, atol=1e-9)
        rule.record(rule.weights @ losses - losses)
        hedge.tell(ticket, losses)


@given(st.integers(0, 999), st.sampled_from(list(LOSSES)), st.integers(0, 3), st.integers(1, 4))
def test_the_bound_holds_on_tables_that_turn(seed, loss, delay, block):
    rng = np.random.default_rng(seed)
    forecasts = rng.uniform(0.05, 0.95, (60, 3))
    target = forecasts[np.arange(60), np.arange(60) // rng.integers(1, 20) % 3]
    forecasts[rng.random((60, 3)) < [0, 0.1, 0.1]] = target[rng.random(60) < 0.1] = np.nan
    result = rg.combine(forecasts, target, loss=loss, delay=delay, block=block)
    ours, mean = (LOSSES[loss](f, target) for f in (result.predictions, np.nanmean(forecasts, 1)))
    assert result.regret == pytest.approx(np.nansum(ours - mean), abs=1e-9)
    assert result.regret <= result.bound + 1e-12
    assert rg.combine(forecasts, target, "mlpol").bound is None


@pytest.mark.compiled
def test_the_bound_is_small_even_against_an_adversary():
    combiner, costs = rg.Combiner(2), []
    for t in range(20_000):
        ticket = combiner.ask([0.0, 1.0])
        combiner.tell(ticket, float(ticket.action < 0.5 if t % 7 else t % 2))
        costs.append((combiner.regret, combiner.bound))
    regrets, bounds = np.array(costs).T
    assert (regrets <= bounds + 1e-12).all()
    assert 0 < regrets[-1] <= bounds[-1] < 2  # of an average's loss of 5,000


@pytest.mark.parametrize("absurd", [99_999, 1e9, -1e9])
@pytest.mark.parametrize("rows", [[0], [1], [30], [300], [20, 90, 150, 220, 300]], ids=str)
@pytest.mark.compiled
def test_absurd_cells_do_no_lasting_harm(absurd, rows, rng):
    forecasts, target = near_500(rng, 1000)
    later = slice(rows[-1] + 50, None)

    def run(table):
        result = rg.combine(table[:, :4], table[:, 4], level=90)
        low, high = result.intervals[90]
        return np.std((result.predictions - target)[later]), (high - low)[later].mean()

    clean = np.array(run(np.c_[forecasts, target]))
    for column in 0, 3, 4:
        table = np.c_[forecasts, target]
        table[rows, column] = absurd
        assert (run(table) < 1.1 * clean).all()


@pytest.mark.compiled
def test_experts_who_agree_are_not_contradicted(rng):
    for _ in range(20):
        chance = rng.uniform(0.2, 0.7, 60)
        forecasts = chance[:, None] + rng.normal(0, 0.015, (60, 6))
        result = rg.combine(forecasts, rng.random(60) < chance)
        assert np.abs(result.predictions - chance).max() < 0.06


@pytest.mark.compiled
def test_a_bias_that_all_experts_share_is_corrected(rng):
    target = near_500(rng, 1000)[1]
    forecasts = target[:, None] + rng.normal([20, 30, 45], 4, (1000, 3))
    scores = rg.combine(forecasts, target).scores
    assert scores["combination"] < 0.7 * scores["best expert"]


@pytest.mark.parametrize(("delay", "block"), [(0, 1), (5, 1), (0, 12)])
@pytest.mark.compiled
def test_intervals_cover_nest_and_follow_the_errors(delay, block, rng):
    forecasts, target = near_500(rng, 3000)
    wild = np.arange(3000) // 300 % 2 == 1
    target = target + np.where(wild, 60, 6) * rng.standard_t(3, 3000)
    result = rg.combine(forecasts, target, delay=delay, block=block, level=[95, 50, 80])
    ends = [*(result.intervals[k][0] for k in (95, 80, 50)), result.predictions]
    ends += [result.intervals[k][1] for k in (50, 80, 95)]
    assert (np.diff(np.array(ends)[:, 30:], axis=0) >= 0).all()
    for level, (low, high) in result.intervals.items():
        inside = ((low <= target) & (target <= high))[~np.isnan(low)].mean()
        assert result.coverage[level].inside == inside == pytest.approx(level / 100, abs=0.02)
        assert np.nanmedian((high - low)[wild]) > 4 * np.nanmedian((high - low)[~wild])
    plain = rg.combine(forecasts, target, delay=delay, block=block)
    assert_array_equal(plain.predictions, result.predictions)


def test_intervals_of_probabilities_are_probabilities(rng):
    chance = rng.random(80)
    low, high = rg.combine(np.c_[chance, chance**2], rng.random(80) < chance, level=90).intervals[
        90
    ]
    assert (np.nanmin(low), np.nanmax(high)) == (0, 1)


@pytest.mark.parametrize("level", [0.9, 100, "90", [80, math.nan]], ids=str)
def test_a_bad_level(level):
    with pytest.raises(rg.SettingsError, match="level"):
        rg.Combiner(2, level=level)


@pytest.mark.parametrize("method", ["auto", "mlpol"])
def test_the_combiner_carries_on_from_the_table(method, rng):
    forecasts, target = near_500(rng, 50)
    whole = rg.combine(forecasts, target, method, level=90)
    combiner = rg.combine(forecasts[:40], target[:40], method, level=90).combiner
    for row in range(40, 50):
        ticket = combiner.ask(forecasts[row])
        assert ticket.action == whole.predictions[row]
        assert ticket.intervals[90] == tuple(end[row] for end in whole.intervals[90])
        combiner.tell(ticket, target[row])
