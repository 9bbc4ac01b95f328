"""Each arm's loss in the present context: the predictors, stacked by one more regression."""

import math

import numpy as np

from regretless._jit import Array, Part, noinline
from regretless._numerics import vectors
from regretless._numerics.vectors import assign, dot, fill
from regretless.models.logistic import laplace, logit_of, sigmoid
from regretless.models.per_arm import PerArm
from regretless.models.regressions import ArmRegressions
from regretless.routing.predictors import Predictors
from regretless.routing.rows import Asked
from regretless.routing.waiting import NONE

ONE, PLAIN, LINEAR, ADDITIVE, NEAR, INPUTS = range(6)  # of the stack
_ISSUED = INPUTS  # a ticket's notes are its arm's inputs, then its logit
_STACK = 0.08  # the prior variance of each of its weights
_ON_PLAIN = 0.05  # the least weight of the plain mean's variance
_STRENGTH, _NEAR_VARIANCE = 0.3, 0.4  # the other predictors are worth so many neighbours
_TRIAL, _SHOWN = 150, 2.0  # after so many answers, features must have gained so many nats
_LEAST_GAIN, _MOST_GAIN = -3.0, 50.0  # so that the verdict can change
_FALL, _FALL_SLACK = 24.0, 0.25  # in standard deviations: when a sum sounds, and its drift
_SCATTER, _SCATTER_SLACK = 50.0, 1.55  # the same in variances
_LIFT, _LIFT_SLACK = 12.0, 0.5
_EXACT = 30_000  # products, for which arms get the linear model's exact variance
_NOISE_MEMORY = 0.998
_IDLE, _STARTLING = 100, 3.0  # an arm idle for so many answers, then so many deviations better,
_FOLLOW_UP = 0.1  # gets this much weight until that is explained
_SOON = 32  # answers after which a new feature is first fitted
_LAGS = 3  # late answers judge old predictions, so the trial and the settling last so many more
_SETTLING = 100  # asks after a fresh start, in which no change is looked for


class Blind(Part):
    """Stands in until a context is given, and costs nothing."""

    def write(self, losses: Array, variances: Array) -> bool:
        """Write each arm's loss in the context that is held, and its variance. False if unknown."""
        return False

    def hold(self, row: Array) -> None:
        """Take the context of the coming decision."""

    def follow_up(self, out: Array) -> None:
        """Add weight for an arm that may have got better."""

    def release(self) -> None:
        """Let it go."""

    def note(self, arm: int, turn: int) -> None:
        """Note that an arm was played in the context that is held, and let that go."""

    def learn(self, arm: int, turn: int, loss: float) -> None:
        """Take in a ticket's loss, or the loss that takes its place."""


class Stacking(ArmRegressions):
    """One regression that serves every arm."""

    def add_arm(self) -> None:
        pass

    def remove_arm(self, arm: int) -> None:
        pass


class Alarms(PerArm):
    """Page's tests for a change: rewards fall short, or scatter more, or one arm's are higher."""

    lifts: Array
    lifted_from: Array  # how many answers there had been when each sum last stood at 0,
    seen: Array  # and at the arm's last one
    curious: Array  # 1 while an arm that had been idle does better than was forecast

    def __init__(self, count: int) -> None:
        super().__init__(count, lifts=0.0, lifted_from=0.0, seen=0.0, curious=0.0)
        self.fall, self.fallen_from = 0.0, 0
        self.scatter, self.scattered_from = 0.0, 0

    def record(self, arm: int, surprise: float, answers: int) -> None:
        """Take in how many standard deviations a reward was above its forecast."""
        if self.fall == 0.0:
            self.fallen_from = answers
        if self.scatter == 0.0:
            self.scattered_from = answers
        self.scatter = max(self.scatter + min(surprise * surprise, 9.0) - _SCATTER_SLACK, 0.0)
        if self.lifts[arm] == 0.0:
            self.lifted_from[arm] = answers
        self.fall = max(self.fall - min(max(surprise, -2.0), 2.0) - _FALL_SLACK, 0.0)
        self.lifts[arm] = max(self.lifts[arm] + min(surprise, 3.0) - _LIFT_SLACK, 0.0)
        woken = answers - self.seen[arm] > _IDLE and surprise > _STARTLING
        self.curious[arm] = (woken or self.curious[arm] > 0.0) and self.lifts[arm] > 0.0
        self.seen[arm] = answers


class Contextual(PerArm, Blind):
    """The stack is judged on the predictions that were really made, and has no negative weights.

    While the features have not beaten each arm's plain mean, it leaves the choice to the filters.
    """

    means: Array  # each arm's logit in the context that is held; then scratch
    variances: Array
    near_counts: Array
    near_totals: Array
    hopes: Array

    def __init__(self, count: int) -> None:
        super().__init__(
            count,
            **dict.fromkeys(["means", "variances", "near_counts", "near_totals", "hopes"], 0.0),
        )
        self.predictors = Predictors(count)
        self.asked = Asked(INPUTS + 1)
        self.alarms = Alarms(count)
        self.stack, self.inputs = Stacking(1, INPUTS, _STACK), np.zeros((count, INPUTS))
        self.row, self.held, self.predicted = np.zeros(0), False, False
        self.errors = self.coin_errors = 0.25  # squared: as they were, and as a coin's would be
        self.due, self.grown_at, self.latest, self.settled = 2, 0, 0, _SETTLING
        self.lag = 0  # the asks between the latest answer and its ticket
        self.gain = 0.0  # in nats, of the stack over each arm's plain mean
        self.young = True  # while all that it has learned from is still among the latest answers
        self.start_stack()

    def add_arm(self) -> None:
        super().add_arm()
        self.inputs = np.zeros((len(self.means), INPUTS))

    def remove_arm(self, arm: int) -> None:
        super().remove_arm(arm)
        self.inputs = np.zeros((len(self.means), INPUTS))

    def grow(self, is_text: list[bool]) -> None:
        """Take more features."""
        self.predictors.grow(is_text)
        self.asked.grow(len(is_text))
        self.row, self.grown_at = np.zeros(len(is_text)), self.predictors.answered.count
        self.due = min(self.due, self.grown_at + _SOON)

    # The methods below run compiled.

    def start_stack(self) -> None:
        """Trust the predictors alike."""
        self.stack.restart(0, INPUTS)
        fill(self.stack.slopes[0, PLAIN:], 1.0 / (INPUTS - PLAIN))

    def hold(self, row: Array) -> None:
        assign(self.row, row)
        self.held, self.predicted = True, False

    def release(self) -> None:
        self.held = False

    def follow_up(self, out: Array) -> None:
        vectors.add_scaled(out, _FOLLOW_UP, self.alarms.curious)

    def write(self, losses: Array, variances: Array) -> bool:
        if not (self.held and self.predictors.is_ready()):
            return False
        trial = _TRIAL * self.predictors.rarity() + _LAGS * self.lag
        if self.gain < _SHOWN and self.predictors.answered.count > trial:
            return False
        self.predict()
        for arm in range(len(losses)):
            losses[arm], variances[arm] = -self.means[arm], self.variances[arm]
        return True

    @noinline
    def predict(self) -> None:
        """Work out each arm's inputs, logit and variance. Only the likeliest get the exact one."""
        models, weights, effects = self.predictors, self.stack.slopes[0], self.predictors.effects
        design, self.predicted = models.read(self.row), True
        effects.predict()
        models.add_near(self.near_counts, self.near_totals)
        strength, on_plain = _STRENGTH * models.rarity(), weights[PLAIN] + _ON_PLAIN
        scale = 1.0 / (vectors.total(weights[PLAIN:]) + _ON_PLAIN)
        for arm in range(len(self.means)):
            inputs, near = self.inputs[arm], self.near_counts[arm]
            inputs[PLAIN], plain = models.plain(arm)
            inputs[ONE], inputs[LINEAR] = 1.0, models.linear.mean(arm, design)
            inputs[ADDITIVE] = effects.means[0] + effects.means[1 + arm]
            others = sigmoid(
                models.zero + dot(inputs[:NEAR], weights) / max(1 - weights[NEAR], 0.5)
            )
            inputs[NEAR] = logit_of((self.near_totals[arm] + strength * others) / (near + strength))
            inputs[NEAR] -= models.zero
            local = _NEAR_VARIANCE / (1.0 + near * others * (1.0 - others) / models.noise)
            variance = on_plain * plain + weights[ADDITIVE] * effects.variances[1 + arm]
            variance += weights[NEAR] * local + weights[LINEAR] * models.doubts[arm]
            self.means[arm] = models.zero + dot(inputs, weights)
            self.variances[arm] = scale * variance
            self.hopes[arm] = -self.means[arm] - math.sqrt(self.variances[arm])
        cost = len(design) * min(len(design), 1 + len(self.row))
        for _ in range(min(len(self.means), max(_EXACT // cost, 3))):
            arm = vectors.first_least(self.hopes)
            exact, self.hopes[arm] = models.linear.variance(arm, design), math.inf
            change = scale * weights[LINEAR] * (exact - models.doubts[arm])
            self.variances[arm] = max(self.variances[arm] + change, 1e-12)

    def note(self, arm: int, turn: int) -> None:
        slot, ready = self.asked.put(turn, self.row, self.held), self.predictors.is_ready()
        self.asked.notes[slot, _ISSUED], self.latest = math.nan, max(self.latest, turn)
        if self.held and ready and arm != NONE:
            if not self.predicted:
                self.predict()
            assign(self.asked.notes[slot, :INPUTS], self.inputs[arm])
            self.asked.notes[slot, _ISSUED] = self.means[arm]
        self.held = False

    @noinline
    def learn(self, arm: int, turn: int, loss: float) -> None:
        asked, models, answered = self.asked, self.predictors, self.predictors.answered
        own, self.predicted = asked.slot(turn), False
        if asked.turns[own] != turn:
            return
        taught, notes = asked.taught[own], asked.notes[own]
        if taught != NONE and answered.count - taught <= len(answered.arms):
            answered.arms[taught % len(answered.arms)] = NONE  # it was only a stand-in
        asked.taught[own] = answered.count
        slot = answered.put(asked.rows[own], arm, loss)
        if not models.is_ready():
            if loss != models.low:
                self.renew(True)
            return
        if not math.isnan(notes[_ISSUED]) and taught == NONE:
            self.lag = 0 if turn == NONE else self.latest - turn
            settled = turn == NONE or turn >= self.settled + _LAGS * self.lag
            self.judge(arm, notes, models.reward(loss), settled)
        models.train(slot)
        if self.has_changed(arm):
            self.renew(True)
        elif answered.count >= self.due:
            self.renew(self.young)

    def judge(self, arm: int, notes: Array, reward: float, settled: bool) -> None:
        """Learn from a prediction's error: the noise, any change, and the stack."""
        models, mean = self.predictors, sigmoid(notes[_ISSUED])
        if settled:
            spread = math.sqrt(self.errors / self.coin_errors * mean * (1.0 - mean))
            self.alarms.record(arm, (reward - mean) / spread, models.answered.count - 1)
        plain = sigmoid(models.zero + notes[PLAIN])
        better = ((reward - plain) ** 2 - (reward - mean) ** 2) / (
            2.0 * models.noise * mean * (1.0 - mean)
        )
        self.gain = min(max(self.gain + min(max(better, -2.0), 2.0), _LEAST_GAIN), _MOST_GAIN)
        self.errors = (
            _NOISE_MEMORY * self.errors + (reward - mean) ** 2 + 0.25 * (1 - _NOISE_MEMORY)
        )
        self.coin_errors = (
            _NOISE_MEMORY * self.coin_errors + mean * (1.0 - mean) + 0.25 * (1 - _NOISE_MEMORY)
        )
        models.noise = min(self.errors / self.coin_errors, 1.0)

        inputs = notes[:INPUTS]
        weights = self.stack.slopes[0]
        covariance = self.stack.covariances[0]
        variance = self.stack.variance(0, inputs)
        step, shrink = laplace(models.zero + dot(inputs, weights), variance, reward, models.noise)
        self.stack.update(0, INPUTS, step, shrink)
        for i in range(PLAIN, INPUTS):
            if weights[i] < 0.0:
                vectors.add_scaled(weights, -weights[i] / covariance[i, i], covariance[i])
        for i in range(PLAIN, INPUTS):
            weights[i] = max(weights[i], 0.0)

    def has_changed(self, arm: int) -> bool:
        """Whether an alarm has gone off. If so, the answers from before the change are dropped."""
        alarms, answered = self.alarms, self.predictors.answered
        if alarms.fall > _FALL or alarms.scatter > _SCATTER:
            since = alarms.fallen_from if alarms.fall > _FALL else alarms.scattered_from
            answered.forget(NONE, min(since, answered.count - _SOON // 2))
            self.start_stack()
        elif alarms.lifts[arm] > _LIFT:  # an arm in use may only be the first to show it
            answered.forget(arm if alarms.curious[arm] else NONE, int(alarms.lifted_from[arm]))
        else:
            return False
        fill(alarms.lifts, 0.0)
        fill(alarms.curious, 0.0)
        alarms.fall, alarms.scatter, self.settled = 0.0, 0.0, self.latest + _SETTLING
        return True

    @noinline
    def renew(self, afresh: bool) -> None:
        """Refit each time the answers double. Once they outlast the ring, only add slopes."""
        models, answered = self.predictors, self.predictors.answered
        size = len(answered.arms)
        wait = min(max(answered.count - self.grown_at, _SOON), size)
        if afresh:
            kept = models.refit()
            wait, self.young = min(wait, max(kept, 4)), kept + min(wait, kept) <= size
        else:
            models.extend(answered.pick(), models.features.width)
        self.due = answered.count + wait
