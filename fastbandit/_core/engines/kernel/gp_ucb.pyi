from typing import Protocol, final, type_check_only

from fastbandit._core.engines.kernel.base import KernelEngine
from fastbandit._core.gp.posterior import Posterior
from fastbandit._core.interface.domain import Domain
from fastbandit._typing import FloatArray

@type_check_only
class Refiner(Protocol):
    def compute_next_round(self, round_count: int) -> int: ...
    def sample_proposals(
        self, candidates: FloatArray, means: FloatArray, bonuses: FloatArray
    ) -> FloatArray: ...
    def select_candidates(
        self,
        candidates: FloatArray,
        means: FloatArray,
        bonuses: FloatArray,
        proposals: FloatArray,
        proposal_ucbs: FloatArray,
    ) -> FloatArray | None: ...

@final
class GPUCBEngine(KernelEngine):
    deferred_count: float
    deferred_residual: float
    has_certificate: bool
    has_fantasies: bool
    next_refinement_round: int
    pending_count: int
    round_count: int
    selection_id: int
    def __init__(
        self,
        posterior: Posterior,
        domain: Domain,
        candidates: FloatArray | None,
        *,
        has_arms: bool,
        tie_break_seed: int,
        radius: dict[str, float],
        switching: float,
        refiner: Refiner | None,
    ) -> None: ...
    @property
    def fantasy_posterior(self) -> Posterior: ...
