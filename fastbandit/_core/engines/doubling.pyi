from collections.abc import Callable
from typing import final

from fastbandit._core.common.growable_array import GrowableArray
from fastbandit._core.interface.engine import Engine

@final
class DoublingEngine(Engine):
    epoch: int
    remaining_rounds: int
    def __init__(
        self, inner: Engine, start_epoch: Callable[[int], tuple[Engine, int]], dim: int, arm_count: int
    ) -> None: ...
    @property
    def observations(self) -> GrowableArray: ...
