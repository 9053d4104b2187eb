from typing import final

from fastbandit._core.confidence.ellipsoid import Ellipsoid
from fastbandit._core.engines.linear.base import LinearUCBEngine
from fastbandit._core.ucb.active_set import ActiveSet
from fastbandit._typing import FloatArray

@final
class FixedArmsEngine(LinearUCBEngine):
    means: FloatArray
    variances: FloatArray
    fantasy_variances: FloatArray
    has_cached_argmax: bool
    selection_radius: float
    updates_since_selection: int
    def __init__(self, ellipsoid: Ellipsoid, features: FloatArray, tie_break_seed: int) -> None: ...
    @property
    def active_set(self) -> ActiveSet: ...
