from typing import final

from fastbandit._core.confidence.ellipsoid import Ellipsoid
from fastbandit._core.engines.linear.base import LinearUCBEngine

@final
class VaryingArmsEngine(LinearUCBEngine):
    max_eigenvalue_bound: float
    updates_since_refresh: int
    def __init__(self, ellipsoid: Ellipsoid, tie_break_seed: int) -> None: ...
