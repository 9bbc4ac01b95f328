"""Decide well, round after round, in a world that drifts or fights back.

Names are imported when first used, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regretless import environments as environments
    from regretless.errors import FeedbackError as FeedbackError
    from regretless.errors import InputError as InputError
    from regretless.errors import RegretlessError as RegretlessError
    from regretless.errors import SettingsError as SettingsError
    from regretless.errors import SolverError as SolverError
    from regretless.errors import StoreError as StoreError
    from regretless.errors import TableError as TableError
    from regretless.errors import TicketError as TicketError
    from regretless.experiments.checks import check as check
    from regretless.experiments.comparison import Comparison as Comparison
    from regretless.experiments.flow import mirror_flow as mirror_flow
    from regretless.experiments.result import Result as Result
    from regretless.experiments.run import replay as replay
    from regretless.experiments.run import simulate as simulate
    from regretless.geometry.barriers import Barrier as Barrier
    from regretless.geometry.domains import Ball as Ball
    from regretless.geometry.domains import Box as Box
    from regretless.geometry.domains import Domain as Domain
    from regretless.geometry.domains import Reals as Reals
    from regretless.geometry.domains import Simplex as Simplex
    from regretless.geometry.p_norm import PNorm as PNorm
    from regretless.geometry.polytope import Polytope as Polytope
    from regretless.geometry.regularizers import Quadratic as Quadratic
    from regretless.geometry.regularizers import Regularizer as Regularizer
    from regretless.geometry.separable import LogBarrier as LogBarrier
    from regretless.geometry.separable import Negentropy as Negentropy
    from regretless.geometry.separable import Tsallis as Tsallis
    from regretless.geometry.smoothing import one_point_gradients as one_point_gradients
    from regretless.geometry.smoothing import sample_ball as sample_ball
    from regretless.geometry.smoothing import sample_sphere as sample_sphere
    from regretless.geometry.smoothing import smoothed as smoothed
    from regretless.geometry.steps import regularized_step as regularized_step
    from regretless.learners.arms.bandit import Bandit as Bandit
    from regretless.learners.arms.base import ArmLearner as ArmLearner
    from regretless.learners.arms.base import importance_weighted as importance_weighted
    from regretless.learners.arms.delayed import DelayedTsallis as DelayedTsallis
    from regretless.learners.arms.exp3 import Exp3 as Exp3
    from regretless.learners.arms.exp3_ix import Exp3IX as Exp3IX
    from regretless.learners.arms.exp4 import Exp4 as Exp4
    from regretless.learners.arms.switching import SwitchingExp3 as SwitchingExp3
    from regretless.learners.arms.tsallis import TsallisINF as TsallisINF
    from regretless.learners.arms.ucb import UCB as UCB
    from regretless.learners.continuous.base import ValueLearner as ValueLearner
    from regretless.learners.continuous.dekel_eldan_koren import DekelEldanKoren as DekelEldanKoren
    from regretless.learners.continuous.fkm import FKM as FKM
    from regretless.learners.continuous.geometric_hedge import GeometricHedge as GeometricHedge
    from regretless.learners.continuous.hazan_levy import HazanLevy as HazanLevy
    from regretless.learners.continuous.kernel import KernelMethod as KernelMethod
    from regretless.learners.continuous.knobs import Knob as Knob
    from regretless.learners.continuous.multi_point import MultiPoint as MultiPoint
    from regretless.learners.continuous.residual import Residual as Residual
    from regretless.learners.continuous.saha_tewari import SahaTewari as SahaTewari
    from regretless.learners.continuous.scrible import SCRiBLe as SCRiBLe
    from regretless.learners.continuous.tuner import Tuner as Tuner
    from regretless.learners.continuous.two_point import TwoPoint as TwoPoint
    from regretless.learners.full.adagrad import AdaGrad as AdaGrad
    from regretless.learners.full.ader import Ader as Ader
    from regretless.learners.full.base import GradientLearner as GradientLearner
    from regretless.learners.full.boa import BOA as BOA
    from regretless.learners.full.coin_betting import CoinBetting as CoinBetting
    from regretless.learners.full.fixed_share import FixedShare as FixedShare
    from regretless.learners.full.ftrl import FTRL as FTRL
    from regretless.learners.full.ftrl import Hedge as Hedge
    from regretless.learners.full.leader import FollowTheLeader as FollowTheLeader
    from regretless.learners.full.mirror_descent import GradientDescent as GradientDescent
    from regretless.learners.full.mirror_descent import MirrorDescent as MirrorDescent
    from regretless.learners.full.ml_poly import MLPoly as MLPoly
    from regretless.learners.full.newton import OnlineNewtonStep as OnlineNewtonStep
    from regretless.learners.full.optimistic import OptimisticFTRL as OptimisticFTRL
    from regretless.learners.schedules import Decay as Decay
    from regretless.learners.shell import Learner as Learner
    from regretless.learners.shell import Ticket as Ticket
    from regretless.store.store import Store as Store
    from regretless.store.stored import StoredLearner as StoredLearner
    from regretless.tables.reader import read_table as read_table
    from regretless.tasks.backtest import Backtest as Backtest
    from regretless.tasks.backtest import backtest as backtest
    from regretless.tasks.combine import Combination as Combination
    from regretless.tasks.combine import combine as combine
    from regretless.tasks.combiner import Combiner as Combiner
    from regretless.tasks.evaluate import Evaluation as Evaluation
    from regretless.tasks.evaluate import evaluate as evaluate

__version__ = "0.2.0"

_MODULES = {
    "errors": [
        "FeedbackError",
        "InputError",
        "RegretlessError",
        "SettingsError",
        "SolverError",
        "StoreError",
        "TableError",
        "TicketError",
    ],
    "experiments.checks": ["check"],
    "experiments.comparison": ["Comparison"],
    "experiments.flow": ["mirror_flow"],
    "experiments.result": ["Result"],
    "experiments.run": ["replay", "simulate"],
    "geometry.barriers": ["Barrier"],
    "geometry.domains": ["Ball", "Box", "Domain", "Reals", "Simplex"],
    "geometry.p_norm": ["PNorm"],
    "geometry.polytope": ["Polytope"],
    "geometry.regularizers": ["Quadratic", "Regularizer"],
    "geometry.separable": ["LogBarrier", "Negentropy", "Tsallis"],
    "geometry.smoothing": ["one_point_gradients", "sample_ball", "sample_sphere", "smoothed"],
    "geometry.steps": ["regularized_step"],
    "learners.arms.bandit": ["Bandit"],
    "learners.arms.base": ["ArmLearner", "importance_weighted"],
    "learners.arms.delayed": ["DelayedTsallis"],
    "learners.arms.exp3": ["Exp3"],
    "learners.arms.exp3_ix": ["Exp3IX"],
    "learners.arms.exp4": ["Exp4"],
    "learners.arms.switching": ["SwitchingExp3"],
    "learners.arms.tsallis": ["TsallisINF"],
    "learners.arms.ucb": ["UCB"],
    "learners.continuous.base": ["ValueLearner"],
    "learners.continuous.dekel_eldan_koren": ["DekelEldanKoren"],
    "learners.continuous.fkm": ["FKM"],
    "learners.continuous.geometric_hedge": ["GeometricHedge"],
    "learners.continuous.hazan_levy": ["HazanLevy"],
    "learners.continuous.kernel": ["KernelMethod"],
    "learners.continuous.knobs": ["Knob"],
    "learners.continuous.multi_point": ["MultiPoint"],
    "learners.continuous.residual": ["Residual"],
    "learners.continuous.saha_tewari": ["SahaTewari"],
    "learners.continuous.scrible": ["SCRiBLe"],
    "learners.continuous.tuner": ["Tuner"],
    "learners.continuous.two_point": ["TwoPoint"],
    "learners.full.adagrad": ["AdaGrad"],
    "learners.full.ader": ["Ader"],
    "learners.full.base": ["GradientLearner"],
    "learners.full.boa": ["BOA"],
    "learners.full.coin_betting": ["CoinBetting"],
    "learners.full.fixed_share": ["FixedShare"],
    "learners.full.ftrl": ["FTRL", "Hedge"],
    "learners.full.leader": ["FollowTheLeader"],
    "learners.full.mirror_descent": ["GradientDescent", "MirrorDescent"],
    "learners.full.ml_poly": ["MLPoly"],
    "learners.full.newton": ["OnlineNewtonStep"],
    "learners.full.optimistic": ["OptimisticFTRL"],
    "learners.schedules": ["Decay"],
    "learners.shell": ["Learner", "Ticket"],
    "store.store": ["Store"],
    "store.stored": ["StoredLearner"],
    "tables.reader": ["read_table"],
    "tasks.backtest": ["Backtest", "backtest"],
    "tasks.combine": ["Combination", "combine"],
    "tasks.combiner": ["Combiner"],
    "tasks.evaluate": ["Evaluation", "evaluate"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __dir__() -> list[str]:
    return sorted([*_HOMES, "environments"])


if not TYPE_CHECKING:
    __all__ = __dir__()

    def __getattr__(name: str) -> Any:
        if name == "environments":
            return importlib.import_module("regretless.environments")
        if name not in _HOMES:
            raise AttributeError(f"module 'regretless' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"regretless.{_HOMES[name]}"), name)
        return globals()[name]
