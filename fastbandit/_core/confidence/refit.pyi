from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fastbandit._core.confidence.history import HistoryEllipsoid
from fastbandit._core.confidence.links import Link
from fastbandit._typing import FloatArray

type _Refit = Callable[[NDArray[np.void], FloatArray], tuple[FloatArray, FloatArray, float]]

@disjoint_base
class RefitEllipsoid(HistoryEllipsoid):
    next_refit_count: float
    def __init__(self, dim: int, link: Link, refit: _Refit) -> None: ...

@disjoint_base
class HeavyOfulEllipsoid(RefitEllipsoid):
    design_inverse_sqrt: FloatArray
    def __init__(
        self,
        dim: int,
        link: Link,
        refit: _Refit,
        *,
        ridge: float,
        min_noise_scale: float,
        width_coefficient: float,
        sqrt_width_coefficient: float,
        base_threshold: float,
    ) -> None: ...
