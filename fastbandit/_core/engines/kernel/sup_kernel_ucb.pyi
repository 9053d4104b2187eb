from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbandit._core.engines.kernel.base import KernelEngine
from fastbandit._core.gp.posterior import Posterior
from fastbandit._core.interface.domain import Domain
from fastbandit._typing import FloatArray

@final
class SupKernelUCBEngine(KernelEngine):
    is_active: NDArray[np.uint8]
    is_exploiting: bool
    level: int
    pending_counts: NDArray[np.int64]
    def __init__(
        self,
        posterior: Posterior,
        domain: Domain,
        candidates: FloatArray,
        *,
        has_arms: bool,
        tie_break_seed: int,
        radius: float,
        max_abs_mean: float,
        horizon: int,
    ) -> None: ...
    @property
    def level_posterior(self) -> Posterior: ...
    @property
    def radius(self) -> float: ...
