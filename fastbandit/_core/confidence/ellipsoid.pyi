from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fastbandit._core.common.state import Stateful
from fastbandit._typing import FloatArray

@disjoint_base
class Ellipsoid(Stateful):
    center: FloatArray
    inverse_sqrt: FloatArray
    radius: float
    observation_count: float
    query_point: FloatArray
    deferred_weight: float
    deferred_residual: float
    def __init__(self, dim: int, ridge: float) -> None: ...
    @property
    def dim(self) -> int: ...
    @property
    def requires_gil(self) -> bool: ...
    @property
    def reward_support(self) -> dict[str, float]: ...
    def update(self, features: FloatArray, rewards: FloatArray) -> None: ...
    def compute_current_radius(self) -> float: ...
    def compute_current_set(self) -> tuple[FloatArray, FloatArray, float]: ...
    def predict(self, points: FloatArray) -> tuple[FloatArray, FloatArray, float]: ...
    def copy_history(self) -> NDArray[np.void] | None: ...

@disjoint_base
class RidgeEllipsoid(Ellipsoid):
    log_det_ratio: float
    def __init__(
        self, dim: int, ridge: float, radius_formula: Mapping[str, float], epsilon: float
    ) -> None: ...
