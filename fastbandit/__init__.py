"""Bandit optimization with a compiled core: find the best parameters of a noisy system."""

import importlib
from types import ModuleType

from fastbandit import integrations as integrations
from fastbandit import kernels, links, losses, noise, tails, theory
from fastbandit._confidence.sequence import ConfidenceSequence, Ellipsoid
from fastbandit._core.interface.trial import Trial
from fastbandit._environment.environment import Environment
from fastbandit._maximize import Optimum, Progress, maximize
from fastbandit._policies.auto.policy import AutoBandit
from fastbandit._policies.base import Policy, Recommendation
from fastbandit._policies.baselines import Constant, Uniform
from fastbandit._policies.compositions import AdaptiveHolder, AdaptiveMatern, CorralMeta
from fastbandit._policies.doubling import Doubling
from fastbandit._policies.holder.misspecified import MisspecifiedLinUCB
from fastbandit._policies.holder.ucb_meta import UCBMeta
from fastbandit._policies.kernel.gp_ucb import GPUCB
from fastbandit._policies.kernel.sup_kernel_ucb import SupKernelUCB
from fastbandit._policies.linear import GLMUCB, LinUCB, MEstimatorUCB, RobustUCB
from fastbandit._policies.selection.balancing import RBBE, RegretBalancing
from fastbandit._policies.selection.corral import Corral
from fastbandit._results.comparison import Comparison
from fastbandit._results.run import History, Run
from fastbandit._serialization.archive import load
from fastbandit._simulation.compare import compare
from fastbandit._simulation.simulate import simulate
from fastbandit._spaces.arms import Arms
from fastbandit._spaces.axes import Integer, Real
from fastbandit._spaces.box import Box
lazy from fastbandit import problems as problems  # it imports Numba
lazy from fastbandit import testing as testing

__version__ = "0.2.0"
__all__ = [
    "GLMUCB",
    "GPUCB",
    "RBBE",
    "AdaptiveHolder",
    "AdaptiveMatern",
    "Arms",
    "AutoBandit",
    "Box",
    "Comparison",
    "ConfidenceSequence",
    "Constant",
    "Corral",
    "CorralMeta",
    "Doubling",
    "Ellipsoid",
    "Environment",
    "History",
    "Integer",
    "LinUCB",
    "MEstimatorUCB",
    "MisspecifiedLinUCB",
    "Optimum",
    "Policy",
    "Progress",
    "Real",
    "Recommendation",
    "RegretBalancing",
    "RobustUCB",
    "Run",
    "SupKernelUCB",
    "Trial",
    "UCBMeta",
    "Uniform",
    "compare",
    "kernels",
    "links",
    "load",
    "losses",
    "maximize",
    "noise",
    "simulate",
    "tails",
    "theory",
]


def __getattr__(name: str) -> ModuleType:
    # A `lazy import` would make `help` and `inspect.getmembers` fail where the `plot` extra is not installed.
    if name != "plotting":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
