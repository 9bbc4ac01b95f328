"""A learner against an environment, for each kind of feedback."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._checks import LARGEST
from regretless._jit import Array, Copies, Part, cold, noinline
from regretless._numerics.random import branch
from regretless._numerics.vectors import add_scaled, assign, dot, scale
from regretless.core.spaces import ARM
from regretless.experiments.hindsight import Tally
from regretless.experiments.loop import Loop

PAID, BEST, BOUND = range(3)  # the rows of `Episode.curves`
FAULT_ROUND, FAULT_INDEX, FAULT_VALUE, OVERSTEPPED = range(4)  # the entries of `Episode.remarks`


class Episode(Loop):
    """One seed's run.

    Parameters
    ----------
    marks
        The rising numbers of rounds after which the curves are read. The last ends the run.
    keys
        The keys from which the seeds' streams branch: the environment's, and the learner's or -1
        to let it continue its own.
    """

    def __init__(
        self,
        learner: Any,
        environment: Any,
        tally: Tally,
        marks: NDArray[np.int64],
        keys: tuple[int, int],
        certified: bool,
    ) -> None:
        super().__init__(learner, int(marks[-1]), environment.delay)
        self.environment, self.tally = environment, tally
        self.marks, self.certified = marks, certified
        self.environment_key, self.learner_key = keys
        self.curves = np.full((3, len(marks)), math.nan)
        self.remarks = np.array([-1.0, 0.0, 0.0, math.nan])
        self.actions, self.trail = np.zeros((0, 1)), np.zeros((0, 1))  # empty unless asked for
        self.round = self.until = self.mark = 0
        self.paid = self.paid_lately = 0.0

    @cold
    def start(self, seed: int) -> None:
        """Take one seed's streams."""
        self.environment.key = branch(self.environment_key, seed)
        if self.learner_key >= 0:
            self.learner.random.switch_to(branch(self.learner_key, seed))
        self.tally.start(seed)
        self.learner.keep_accounts(self.certified)

    def play(self, budget: int) -> int:
        """Play up to `budget` rounds, and give how many of them are left over."""
        while budget > 0 and self.mark < len(self.marks):
            first, mark = self.round, self.marks[self.mark]
            self.round = min(self.meet(first, mark), first + budget)
            self.play_rounds(first, self.round)
            if self.refused:
                self.mark = len(self.marks)
            elif self.round == mark:
                self.read_curves()
            budget -= self.round - first
        return budget

    def meet(self, t: int, mark: int) -> int:
        """Bring the environment to round t, and give the round until which its loss holds."""
        if t == self.until:
            self.until = max(t + 1, int(min(self.environment.meet(t, self.learner), mark)))
            self.environment.check_size()
            self.tally.record(self.environment, self.until - t)
        return self.until

    def keep(self, t: int, draw: Array) -> None:
        """Write down the action, if that is wanted."""
        if len(self.actions):
            assign(self.actions[t], draw)

    def refuse(self, t: int, index: int, value: float) -> None:
        """Stop at feedback that the learner cannot take."""
        self.refused, self.remarks[FAULT_ROUND] = True, t
        self.remarks[FAULT_INDEX], self.remarks[FAULT_VALUE] = index, value

    def noise_allowance(self) -> float:
        """What must be added to a bound on the losses seen, to bound regret on the true ones."""
        return 0.0

    @cold
    def extend_trail(self) -> None:
        """Write down where the learner stands."""
        self.learner.locate(self.trail[self.mark])

    @noinline
    def read_curves(self) -> None:
        """Write down the figures at a mark."""
        self.paid += self.paid_lately  # adding in stages keeps a billion rounds accurate
        self.paid_lately = 0.0
        self.curves[PAID, self.mark] = self.paid
        self.curves[BEST, self.mark] = self.tally.best_loss()
        if len(self.trail):
            self.extend_trail()
        finished = self.mark + 1 == len(self.marks)
        if self.certified and (finished or not self.environment.delay):
            self.arrival.flush(self, self.round)
            bound = self.learner.certificate(self.tally.comparator) + self.noise_allowance()
            # Some bounds are met exactly, so allow for rounding in the sums and in each step.
            totals = abs(self.paid) + abs(self.curves[BEST, self.mark])
            rounding = 1e-15 * math.sqrt(self.round) * totals + 1e-10 * abs(bound)
            self.curves[BOUND, self.mark] = bound + rounding
        self.mark += 1


class ArmEpisode(Episode):
    """The learner sees the loss of the arm that it drew."""

    def answer(self, t: int, draw: Array) -> Array:
        learner, arm = self.learner, int(draw[ARM])
        self.keep(t, draw)
        truth = self.environment.vector()[arm]
        seen = self.environment.observe(t, arm, truth)
        self.paid_lately += learner.sign * truth
        learner.note_truth(draw, learner.sign * truth)
        if not learner.low <= seen <= learner.high:
            self.refuse(t, arm, seen)
        feedback: Array = learner.feedback
        feedback[0] = learner.sign * seen
        return feedback


class ContextEpisode(ArmEpisode):
    """The same, once it has seen the round's context."""

    contexts: Array

    def act(self, t: int) -> Array:
        draw: Array = self.learner.draw
        self.learner.hold(self.contexts[t])
        self.learner.act(draw)
        self.learner.note_draw(draw)
        return draw


class GradientEpisode(Episode):
    """The learner sees the gradient at the point that it played."""

    def __init__(self, learner: Any, *arguments: Any) -> None:
        super().__init__(learner, *arguments)
        self.errors = np.zeros(learner.domain.dim)  # the sum of the true less the seen losses
        self.errors_played = 0.0
        self.unproved = not (self.environment.proved or self.environment.linear)
        self.slopes = np.zeros(learner.domain.dim if self.unproved else 0)  # the gradients' sum
        self.slopes_played = 0.0

    def answer(
        self,
        t: int,
        draw: Array,
    ) -> Array:
        learner, environment = self.learner, self.environment
        feedback: Array = learner.feedback
        self.keep(t, draw)
        self.paid_lately += learner.sign * environment.value(draw[: len(feedback)])
        environment.gradient(draw[: len(feedback)], feedback)
        if self.unproved:
            add_scaled(self.slopes, learner.sign, feedback)
            self.slopes_played += learner.sign * dot(feedback, draw)
        if environment.noisy:
            self.add_noise(t, draw, feedback)
        entry = -1 if environment.vetted else learner.first_refused(draw, feedback)
        if entry >= 0:
            self.refuse(t, entry, feedback[entry])
        if learner.sign < 0.0:
            scale(feedback, -1.0)
        return feedback

    def add_noise(self, t: int, draw: Array, gradient: Array) -> None:
        """Turn the true gradient into the one that is seen, and keep count of the difference."""
        for i in range(len(gradient)):
            seen = self.environment.observe(t, i, gradient[i])
            error = self.learner.sign * (gradient[i] - seen)
            self.errors[i] += error
            self.errors_played += error * draw[i]
            gradient[i] = seen

    def noise_allowance(self) -> float:
        comparator = self.tally.comparator
        noise = self.errors_played - dot(self.errors, comparator)
        if not self.unproved:
            return noise
        # The bound is on the regret of the tangent planes. That is at least the true regret if
        # the gradients are exact, so add whatever their errors made it fall short.
        of_planes = self.slopes_played - dot(self.slopes, comparator)
        return noise + max(0.0, self.paid - self.tally.best_loss() - of_planes)


class TableEpisode(Episode):
    """The same for a checked table of losses without delay, where nothing need be copied."""

    def meet(self, t: int, mark: int) -> int:
        return mark

    def act(self, t: int) -> Array:
        draw: Array = self.learner.act_at_once(self.learner.draw)
        return draw

    def answer(self, t: int, draw: Array) -> Array:
        self.keep(t, draw)
        self.environment.advance(t)
        self.tally.record(self.environment, 1)
        losses: Array = self.environment.vector()
        self.paid_lately += dot(losses, draw)
        return losses


class ValueEpisode(Episode):
    """The learner sees the loss at each of its points, and pays their mean."""

    def answer(
        self,
        t: int,
        draw: Array,
    ) -> Array:
        learner, size = self.learner, self.environment.dim
        feedback: Array = learner.feedback
        self.keep(t, draw)
        for i in range(len(feedback)):
            truth = self.environment.value(draw[i * size : (i + 1) * size])
            seen = self.environment.observe(t, i, truth)
            self.paid_lately += learner.sign * truth / len(feedback)
            feedback[i] = learner.sign * seen
            if not learner.low <= seen <= learner.high:
                if not abs(seen) <= LARGEST:
                    self.refuse(t, i, seen)
                    break
                self.remarks[OVERSTEPPED] = seen
        return feedback


class Survey(Episode):
    """The tally alone meets the losses, which must not depend on the learner."""

    def play_rounds(self, first: int, stop: int) -> None:
        pass


class Batch(Part):
    """Consecutive seeds' episodes, played one after another."""

    def __init__(self, episode: Episode, seeds: range) -> None:
        self.episodes = Copies(episode, len(seeds))
        self.first_seed = seeds.start
        self.finished = self.started = 0

    def play(self, budget: int) -> bool:
        """Play up to `budget` rounds, and say whether every episode is over."""
        while budget > 0 and self.finished < len(self.episodes):
            episode = self.episodes[self.finished]
            if self.started == self.finished:
                episode.start(self.first_seed + self.started)
                self.started += 1
            budget = episode.play(budget)
            self.finished += episode.mark == len(episode.marks)
        return self.finished == len(self.episodes)
