from typing import final

from typing_extensions import disjoint_base

from fastbandit._core.engines.selection.base import MasterEngine
from fastbandit._core.engines.selection.regret_bounds import RegretBoundCache
from fastbandit._core.interface.engine import Engine
from fastbandit._typing import FloatArray

@disjoint_base
class BalancingEngine(MasterEngine):
    reward_counts: FloatArray
    reward_sums: FloatArray
    pending_counts: FloatArray
    tie_break_seed: int
    def __init__(
        self, bases: tuple[Engine, ...], *, noise: float, delta: float, tie_break_seed: int
    ) -> None: ...

@final
class RBBEEngine(BalancingEngine):
    elimination_rounds: FloatArray
    regret_bound_values: FloatArray
    def __init__(
        self,
        bases: tuple[Engine, ...],
        *,
        regret_bounds: RegretBoundCache,
        noise: float,
        delta: float,
        tie_break_seed: int,
    ) -> None: ...

@final
class RegretBalancingEngine(BalancingEngine):
    coefficients: FloatArray
    potentials: FloatArray
    def __init__(
        self,
        bases: tuple[Engine, ...],
        *,
        min_coefficient: float,
        doubles_coefficients: bool,
        noise: float,
        delta: float,
        tie_break_seed: int,
    ) -> None: ...
