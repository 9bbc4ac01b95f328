"""Mistakes in a user's own parts: each gives the plain Python result, or an error at its line."""

import traceback

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.learners import EVERY, LOSSES, K, build, feedback_for, inputs_for, play
from support.servers import execute

import regretless as rg
from regretless._jit import why_interpreted
from regretless._numerics import vectors

pytestmark = pytest.mark.slow
STEP = 1.0


def shown(caught):
    return "".join(traceback.format_exception(caught.value))


def live_and_simulated(learner):
    return lambda: play(learner, LOSSES), lambda: rg.replay(learner, LOSSES, seeds=4)


class Even(rg.ArmLearner):
    def __init__(self, **fields):
        super().__init__(K, seed=0)
        vars(self).update(fields)

    def weigh(self, out):
        out.fill(1.0)

    def update(self, arm, probability, loss):
        self.total += loss


def test_a_float_added_to_a_field_that_began_as_an_integer():
    learner = Even(total=0)
    for _ in range(100):
        learner.tell(learner.ask(), 0.9)
    assert learner.total == pytest.approx(90)
    assert "runs interpreted" in rg.check(Even(total=0))


@pytest.mark.compiled
def test_check_says_how_to_stay_compiled_and_compares_with_python():
    assert "start a float as 0.0, not 0" in rg.check(Even(total=0))

    class Doubling(Even):
        def weigh(self, out):
            out.fill(0.0)
            out[0 if self.total > 0 else 1] = 1.0

        def update(self, arm, probability, loss):
            self.total *= 4  # which passes 2**63

    with pytest.raises(rg.SettingsError, match="other results compiled"):
        rg.check(Doubling(total=1))


@pytest.mark.parametrize("arm", [K, -1, 10**9])
def test_an_arm_that_does_not_exist(arm):
    class Stray(rg.Exp3):
        def choose(self):
            return self.stray, 0.5

    learner = Stray(K)
    learner.stray = arm
    for run in live_and_simulated(learner)[: 1 + (arm == K)]:
        with pytest.raises(rg.PartError, match="choose must give an arm") as caught:
            run()
        assert "return self.stray, 0.5" in shown(caught)


@pytest.mark.parametrize("size", [1, 50])
def test_a_hessian_of_the_wrong_shape(size):
    class Wrong(rg.Quadratic):
        def hessian(self, x):
            return np.eye(size)

    with pytest.raises(rg.PartError, match="hessian must give") as caught:
        rg.FTRL(rg.Ball(3), Wrong())
    assert "return np.eye(size)" in shown(caught)


def test_an_index_out_of_range_shows_its_line():
    class Short(Even):
        def update(self, arm, probability, loss):
            self.means[arm] += loss

    for run in live_and_simulated(Short(means=np.zeros(1))):
        with pytest.raises(IndexError) as caught:
            run()
        assert "self.means[arm] += loss" in shown(caught)


def test_a_user_s_value_is_checked_inside_the_library_s_loops():
    class Overrun(rg.Exp3):
        def update(self, arm, probability, loss):
            self.arm_weights.add(10**6, loss, 1.0)

    with pytest.raises(IndexError) as caught:
        play(Overrun(K), LOSSES)
    assert "self.arm_weights.add(10**6, loss, 1.0)" in shown(caught)
    with pytest.raises(IndexError):
        vectors.assign(np.ones(3), np.ones(2))
    with pytest.raises(IndexError):
        rg.Ball(2, center=[1, 1]).project_in_place(np.ones(10**5))


def test_weights_that_are_not_weights():
    class Negative(Even):
        def weigh(self, out):
            out.fill(-1.0)

    with pytest.raises(rg.PartError, match="weigh must write"):
        Negative(total=0.0).ask()


class Descent(rg.GradientLearner):
    def learn(self, played, gradient):
        for i in range(len(gradient)):
            self.point[i] -= STEP * gradient[i]


def test_assignment_to_a_user_s_learner_is_obeyed():
    learner = Descent(rg.Reals(K))
    play(learner, LOSSES[:2])
    learner.point = np.ones(K)
    assert_allclose(play(learner, LOSSES[:2]), [np.ones(K), 1 - LOSSES[0]])
    learner.point = np.ones(K + 1)
    with pytest.raises(rg.PartError, match="one number for each coordinate"):
        learner.ask()
    with pytest.raises(AttributeError, match="point"):
        rg.Hedge(K).point = np.ones(K)


def test_assignment_to_an_inner_part_is_obeyed():
    class Cap(rg.Domain):
        def project_in_place(self, x):
            x[0] = min(x[0], self.most)

    cap = Cap([0.0], 1, 10)
    cap.most = 1
    descent = rg.GradientDescent(cap, rate=1)
    descent.tell(descent.ask(), [-9])
    descent.domain.most = 2.5
    descent.tell(descent.ask(), [-9])
    assert descent.ask().action == 2.5


def test_a_new_learner_sees_a_global_that_has_changed(monkeypatch):
    first = play(Descent(rg.Reals(K)), LOSSES[:2])
    monkeypatch.setitem(globals(), "STEP", 2.0)
    assert_allclose(play(Descent(rg.Reals(K)), LOSSES[:2]), 2 * first)


def test_a_result_keeps_to_the_losses_that_it_met(monkeypatch):
    result = rg.simulate(rg.Hedge(2), lambda t: (STEP, 0.0), rounds=10)
    monkeypatch.setitem(globals(), "STEP", 100.0)
    assert result.actions[:, 0].sum() == pytest.approx(result.total_loss)
    assert result.dynamic_regret == pytest.approx(result.total_loss)


class Remembering(rg.ArmLearner):
    """Plain NumPy, with a context, and with state that grows."""

    def __init__(self, k, seed=None):
        super().__init__(k, seed=seed)
        self.seen, self.losses, self.regions = np.zeros((0, 2)), {}, []

    def use_context(self, context):
        self.regions.append(context["region"])

    def weigh(self, out):
        out[:] = [np.exp(-np.median(self.losses.get(arm, [0]))) for arm in range(self.k)]

    def update(self, arm, probability, loss):
        self.seen = np.vstack([self.seen, [arm, loss]])
        self.losses.setdefault(arm, []).append(loss)


def test_state_that_grows_goes_through_a_store_s_snapshots(tmp_path):
    plain, path = Remembering(K, seed=0), tmp_path / "a.db"
    stored = rg.Store(path).open("own", default=plain)
    for turn in range(6):
        context = {"region": f"r{turn}"}
        tickets = stored.ask_many(100, context=context)
        assert [plain.ask(context=context).action for _ in tickets] == [t.action for t in tickets]
        stored.tell_many({t.id: t.action + t.id / 1000 for t in tickets})
        for ticket in tickets:
            plain.tell(ticket.id, ticket.action + ticket.id / 1000)
    execute(path, "DELETE FROM regretless_events WHERE number < 900")  # so the snapshot must serve
    again = rg.Store(path).open("own", default=Remembering(K, seed=0)).current()
    assert (again.losses, again.regions) == (plain.losses, plain.regions)
    assert_array_equal(again.seen, plain.seen)


def test_a_learner_that_joblib_maps_from_a_file(tmp_path):
    joblib.dump(rg.Hedge(K), tmp_path / "hedge")
    mapped = joblib.load(tmp_path / "hedge", mmap_mode="r")
    assert_array_equal(play(mapped, LOSSES), play(rg.Hedge(K), LOSSES))


@pytest.mark.compiled
@pytest.mark.parametrize("kind", EVERY.values(), ids=EVERY)
@pytest.mark.exhaustive
def test_every_learner_with_bounds_checks(kind):
    """A user's subclass is compiled with them throughout."""
    checked, plain = build(type(kind.__name__, (kind,), {"__module__": __name__})), build(kind)
    played = []
    for learner in checked, plain:
        tickets = [learner.ask(**inputs_for(learner, losses)) for losses in LOSSES[:5]]
        for ticket in reversed(tickets):
            learner.tell(ticket, feedback_for(learner, ticket, LOSSES[0]))
        played.append(play(learner, LOSSES))
    assert why_interpreted(checked) is None
    assert_allclose(*played, atol=1e-6)


@pytest.mark.parametrize("size", [2, 5])
def test_an_environment_whose_losses_change_size(size):
    class Resized(rg.environments.LinearEnvironment):
        def advance(self, t):
            self.means = np.zeros(size)
            return t + 1

    with pytest.raises(rg.PartError, match="one number for each"):
        rg.simulate(rg.Exp3(3), Resized(3), rounds=5)


def test_a_label_of_one_s_own_can_be_changed_but_a_field_cannot_be_deleted():
    learner = rg.Exp3(3)
    for label in "first", "second":
        learner.label = label
        learner.tell(learner.ask(), 0.5)
    assert learner.label == "second"
    del learner.label
    assert not hasattr(learner, "label")
    with pytest.raises(AttributeError, match="make a new Exp3"):
        del learner.chances
