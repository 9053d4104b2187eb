from typing_extensions import disjoint_base

from fastbandit._core.gp.posterior import Posterior
from fastbandit._core.interface.domain import Domain
from fastbandit._core.interface.engine import Engine
from fastbandit._typing import FloatArray

@disjoint_base
class KernelEngine(Engine):
    candidates: FloatArray
    remaining_repeats: int
    selected_index: int
    tie_break_seed: int
    def __init__(
        self, posterior: Posterior, domain: Domain, *, has_arms: bool, tie_break_seed: int
    ) -> None: ...
    @property
    def posterior(self) -> Posterior: ...
