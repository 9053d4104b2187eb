import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fastbandit._core.common.growable_array import GrowableArray
from fastbandit._core.confidence.ellipsoid import Ellipsoid

def make_history_dtype(dim: int) -> np.dtype[np.void]: ...

@disjoint_base
class HistoryEllipsoid(Ellipsoid):
    history_records: NDArray[np.void]
    @property
    def history(self) -> GrowableArray: ...
