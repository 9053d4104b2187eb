from fastbandit._core.common.rng import RandomStream
from fastbandit._core.engines.selection.base import Claims
from fastbandit._core.interface.engine import Engine

class CorralEngine(Engine):
    def __init__(
        self,
        bases: tuple[Engine, ...],
        dim: int,
        arms: int,
        stream: RandomStream,
        *,
        rounds: int,
        rate: float,
        low: float,
        high: float,
        claims: Claims | None,
    ) -> None: ...
