from fastbandit._core.common.state import Stateful
from fastbandit._core.gp.kernels import Kernel
from fastbandit._typing import FloatArray

MAX_POINTS: int

class Posterior(Stateful):
    kernel: Kernel
    ridge: float
    size: int
    gain: float
    locations: FloatArray
    counts: FloatArray
    totals: FloatArray
    watched: FloatArray
    means: FloatArray
    variances: FloatArray
    def __init__(self, kernel: Kernel, ridge: float) -> None: ...
    def absorb(self, points: FloatArray, counts: FloatArray, totals: FloatArray) -> None: ...
    def update(self) -> None: ...
    def refresh(self, points: FloatArray | None = None) -> None: ...
    def watch(self, points: FloatArray) -> None: ...
    def predict(self, points: FloatArray) -> tuple[FloatArray, FloatArray, float]: ...
