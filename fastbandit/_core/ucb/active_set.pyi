from typing import Final, final

import numpy as np
from numpy.typing import NDArray

from fastbandit._core.common.state import Stateful
from fastbandit._typing import FloatArray

SCREENING_MIN_SIZE: Final[int]

@final
class ActiveSet(Stateful):
    size: int
    active_indices: NDArray[np.intp]
    variance_bounds: FloatArray
    reference_center: FloatArray
    reference_radius: float
    squared_drift: float
    drift_tolerance: float
    index_threshold: float
    variance_inflation: float
    updates_since_refresh: int
    refresh_count: int
    def __init__(self, features: FloatArray) -> None: ...
