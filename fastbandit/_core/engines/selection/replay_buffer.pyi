from typing import final

from fastbandit._core.common.growable_array import GrowableArray
from fastbandit._core.common.state import Stateful

@final
class ReplayBuffer(Stateful):
    latest_index: int
    deferred_count: int
    def __init__(self, dim: int, arm_count: int) -> None: ...
    @property
    def entries(self) -> GrowableArray: ...
    @property
    def total_count(self) -> int: ...
