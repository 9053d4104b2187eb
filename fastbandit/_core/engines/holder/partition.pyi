from collections.abc import Sequence

from numpy.typing import ArrayLike

from fastbandit._core.interface.domain import BoxDomain
from fastbandit._typing import FloatArray

class Tiling:
    bins: int
    features: FloatArray
    def __init__(self, features: FloatArray) -> None: ...

class BoxTiling(Tiling):
    centres: ArrayLike
    offsets: ArrayLike
    powers: ArrayLike
    def __init__(
        self,
        domain: BoxDomain,
        degree: int,
        per_axis: Sequence[int],
        pitch: Sequence[float],
        half_span: Sequence[float],
        nodes: Sequence[FloatArray],
        only: int | None,
    ) -> None: ...
