"""The two ways to run an experiment: `replay` and `simulate`."""

from typing import Any

from regretless import _checks
from regretless.experiments.experiment import (
    Experiment,
    as_environment,
    checked_learner,
    checkpoints,
)
from regretless.experiments.result import Result
from regretless.experiments.workers import play_all
from regretless.geometry.random import key_from


def simulate(
    learner: Any,
    environment: Any,
    *,
    rounds: int | None = None,
    seeds: int | None = None,
    workers: int | None = None,
    seed: Any = None,
    comparator: Any = None,
) -> Result:
    """Play a copy of a learner against an environment."""
    losses = as_environment(environment, checked_learner(learner))
    key = learner.random.key if seed is None else key_from(seed)
    experiment = Experiment(learner, losses, rounds, seeds, key, comparator)
    lanes = None if workers is None else _checks.count("workers", workers, most=4096)
    game = experiment.game(experiment.exact_judge(), checkpoints(experiment.rounds, 64))
    return Result(experiment, game, play_all([(game, experiment.runs)], lanes)[0], lanes)


def replay(learner: Any, losses: Any, **options: Any) -> Result:
    """Play a copy of a learner through a table of losses."""
    return simulate(learner, losses, **options)
