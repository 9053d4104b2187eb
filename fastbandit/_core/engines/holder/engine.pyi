from fastbandit._core.engines.holder.partition import Tiling
from fastbandit._core.interface.engine import Engine
from fastbandit._typing import FloatArray

class MisspecifiedEngine(Engine):
    epsilon: float
    def __init__(
        self,
        tiling: Tiling,
        *,
        roots: FloatArray,
        epsilon: float,
        centre: float,
        radius: dict[str, float],
        visit_all: bool,
        salt: int,
    ) -> None: ...
    def describe(self, points: FloatArray) -> FloatArray: ...
    def finalists(self) -> FloatArray: ...
    def visits(self) -> FloatArray: ...
    def bequest(self) -> FloatArray: ...
    def inherit(self, bequest: FloatArray) -> None: ...
