from typing_extensions import disjoint_base

from fastbandit._core.confidence.ellipsoid import Ellipsoid
from fastbandit._core.interface.engine import Engine
from fastbandit._typing import FloatArray

@disjoint_base
class LinearUCBEngine(Engine):
    fantasy_inverse_sqrt: FloatArray
    trial_count: int
    fantasy_count: int
    has_query_trial: bool
    expected_weight: float
    tie_break_seed: int
    def __init__(self, ellipsoid: Ellipsoid, tie_break_seed: int) -> None: ...
    @property
    def ellipsoid(self) -> Ellipsoid: ...
