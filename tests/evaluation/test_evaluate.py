import numpy as np
import pytest

import regretless as rg

LOG = "arm,Propensity,reward\na,0.25,1\nb,0.5,0\n"


def test_by_hand(command, write):
    figures = command.json(
        "evaluate", write(LOG), "--policy", write("arm,p\na,0.75\nb,0.25\n", "p.csv")
    )
    assert (figures["ips"], figures["snips"]) == (1.5, pytest.approx(3 / 3.5))
    assert command.json("evaluate", write(LOG), "--always", "a")["ips"] == 2
    assert "too thin" in command("evaluate", write(LOG))


@pytest.mark.parametrize("bad", ["0", "-0.1", "", "1.5"])
def test_a_bad_propensity_names_its_row(command, write, bad):
    assert "line 3 (row 2)" in command.refused("evaluate", write(LOG.replace("0.5", bad)))
    with pytest.raises(rg.TableError, match="row 2"):
        rg.evaluate([1, 0], [0.5, float(bad or "nan")], 0.5)


@pytest.mark.parametrize("binary", [True, False])
def test_the_interval_covers_the_truth(binary, rng):
    logged, target, means = (
        np.array([0.9, 0.08, 0.02]),
        np.array([0.2, 0.3, 0.5]),
        np.array([0.1, 0.2, 0.5]),
    )
    covered, widths = 0, []
    for _ in range(400):
        arms = rng.choice(3, 2000, p=logged)
        outcomes = rng.random(2000) < means[arms] if binary else rng.normal(means[arms])
        low, high = rg.evaluate(outcomes, logged[arms], target[arms]).interval
        covered += low <= target @ means <= high
        widths.append(high - low)
    assert covered >= 370
    assert np.mean(widths) < 0.4


def test_a_target_that_the_log_never_tried_is_flagged():
    result = rg.evaluate(np.arange(1000), 1.0, 0.5)
    assert not result.reliable
    assert "never did" in result.verdict


@pytest.mark.parametrize("name", ["bts_all", "bts_women", "random_all"])
def test_the_open_bandit_logs(name, command, data, reference):
    file = f"bandit/obd_{name}.csv"
    target = ["--policy", data / "bandit/obd_target_bts_prior_all.csv", "--by", "position"]
    figures, expected = (
        command.json("evaluate", data / file, *target * (name == "random_all")),
        reference(file, "ips"),
    )
    assert figures["ips"] == pytest.approx(expected["value"], rel=1e-9)
    assert figures["snips"] == pytest.approx(reference(file, "snips")["value"], rel=1e-9)
    assert (figures["ess"], figures["standard_error"]) == pytest.approx(
        (expected["ess"], expected["ips_se"]), rel=1e-9
    )
    assert figures["reliable"] == (figures["interval"][1] < 0.5) == (name != "bts_women")


def log_with_features(seed, rounds=2000):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rounds)
    chance = np.where(size > 0, 0.8, 0.3)
    action = (rng.random(rounds) < chance).astype(int)
    outcome = 100 + 20 * size + 5 * action + rng.normal(size=rounds)
    return outcome, np.where(action, chance, 1 - chance), action, 1e6 * size[:, None]


def test_the_doubly_robust_estimate_is_steadier_and_covers():
    results = [
        rg.evaluate(outcome, logged, action, contexts=features)
        for outcome, logged, action, features in map(log_with_features, range(100))
    ]
    robust, plain = np.array([(one.doubly_robust, one.snips) for one in results]).T - 105
    assert np.abs(robust).mean() < 0.85 * np.abs(plain).mean()
    assert (
        sum(low < 105 < high for low, high in (one.doubly_robust_interval for one in results)) > 88
    )
    assert rg.evaluate([1], [1], [1]).doubly_robust is None


def test_it_survives_wrong_probabilities():
    outcome, _, action, features = log_with_features(0, 20_000)
    result = rg.evaluate(outcome, 0.5, {0: 0.1, 1: 0.9}, actions=action, contexts=features)
    assert abs(result.doubly_robust - 104.5) < 0.5 < 4 < abs(result.snips - 104.5)
    with pytest.raises(rg.TableError, match="sum to 1"):
        rg.evaluate(outcome, 0.5, {0: 0.1, 1: 0.5}, actions=action)
