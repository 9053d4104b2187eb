from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import disjoint_base

from fastbandit._core.common.numba_function import NumbaFunction
from fastbandit._core.gp.kernels import Kernel
from fastbandit._core.interface.domain import Domain
from fastbandit._typing import FloatArray

@disjoint_base
class RewardModel:
    def compute_means(self, points: FloatArray) -> FloatArray: ...

@disjoint_base
class PythonRewardModel(RewardModel):
    def __init__(self, function: Callable[[Any], Any], domain: Domain, best_mean: float) -> None: ...

@disjoint_base
class NumbaRewardModel(RewardModel):
    def __init__(self, function: NumbaFunction, parameters: FloatArray, best_mean: float) -> None: ...

@disjoint_base
class KernelRewardModel(RewardModel):
    def __init__(
        self, kernel: Kernel, centers: FloatArray, weights: FloatArray, best_mean: float
    ) -> None: ...

@disjoint_base
class TabularRewardModel(RewardModel):
    def __init__(self, means: FloatArray, best_mean: float) -> None: ...

@disjoint_base
class PooledArmsModel(RewardModel):
    def __init__(
        self, features: FloatArray, means: FloatArray, best_means: FloatArray, max_norms: FloatArray
    ) -> None: ...

@disjoint_base
class SampledArmsModel(RewardModel):
    def __init__(
        self,
        sample_arm_set: Callable[[np.random.Generator], ArrayLike],
        rng: np.random.Generator,
        objective: RewardModel,
        domain: Domain,
    ) -> None: ...
