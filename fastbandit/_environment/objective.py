"""Mean reward functions, and their conversion to the reward models that the simulation loop calls."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.simulation.reward_models import (
    KernelRewardModel,
    NumbaRewardModel,
    PythonRewardModel,
    RewardModel,
)
from fastbandit._spaces.base import Space
from fastbandit._typing import FloatArray
from fastbandit._utils.numba_wrapper import is_numba_function, wrap_numba_function
from fastbandit.kernels import compile_kernel


class CompiledMean(ABC):
    """A deterministic mean reward function of the library, which provides its own reward model."""

    @abstractmethod
    def __call__(self, x: Any) -> float:
        """Return the mean reward of the action `x`."""

    @abstractmethod
    def make_reward_model(self, dim: int, best: float) -> RewardModel:
        """Return a new reward model for actions of length `dim`, whose regret is measured from `best`."""

    @abstractmethod
    def get_fingerprint(self) -> dict[str, Any]:
        """Return the values that identify the function. The keys and names are part of the file format."""


class NumbaObjective(CompiledMean):
    """A Numba `function(x, parameters)` with its parameters, so that a family of problems compiles once.

    `name` is a literal that identifies `function` in checkpoints. It can change only with a migration.
    """

    def __init__(
        self, name: str, function: Callable[[FloatArray, FloatArray], float], parameters: ArrayLike
    ) -> None:
        self.name = name
        self.function = function
        self.parameters = np.array(parameters, float)

    def __call__(self, x: Any) -> float:
        return self.function(np.array(x, float, ndmin=1), self.parameters)

    def make_reward_model(self, dim: int, best: float) -> RewardModel:
        function = wrap_numba_function(self.function, dim, argument_count=2)
        return NumbaRewardModel(function, self.parameters, best)

    def get_fingerprint(self) -> dict[str, Any]:
        return {"objective": self.name, "parameters": self.parameters}


class KernelExpansion(CompiledMean):
    """The function sum_j weights[j] kernel(x, centers[j]), with `centers` of shape (len(weights), dim)."""

    def __init__(self, kernel: Any, centers: FloatArray, weights: FloatArray) -> None:
        self.kernel = kernel
        self.centers = centers
        self.weights = weights

    def __call__(self, x: Any) -> float:
        model = self.make_reward_model(self.centers.shape[1], math.nan)
        return float(model.compute_means(np.array(x, float, ndmin=2))[0])

    def make_reward_model(self, dim: int, best: float) -> RewardModel:
        return KernelRewardModel(compile_kernel(self.kernel, dim), self.centers, self.weights, best)

    def get_fingerprint(self) -> dict[str, Any]:
        return {
            "objective": "kernel_expansion",
            "kernel": self.kernel,
            "centers": self.centers,
            "weights": self.weights,
        }


def is_compiled(function: Any) -> bool:
    """Return whether `function` is an objective of the library or an `@njit` function."""
    return isinstance(function, CompiledMean) or is_numba_function(function)


def make_reward_model(function: Callable[..., Any], space: Space, best: float) -> RewardModel:
    """Return a new reward model that evaluates `function` on the actions of `space`."""
    if isinstance(function, CompiledMean):
        return function.make_reward_model(space.dim, best)
    if is_numba_function(function):
        unused_parameters = np.zeros(1)
        wrapped = wrap_numba_function(function, space.dim, argument_count=1)
        return NumbaRewardModel(wrapped, unused_parameters, best)
    return PythonRewardModel(function, space._domain, best)
