from typing import Any, final

from fastbandit._core.common.growable_array import GrowableArray
from fastbandit._core.interface.domain import BoxDomain
from fastbandit._core.interface.engine import Engine

@final
class AutoEngine(Engine):
    round_count: int
    reward_count: int
    plan_count: int
    stale_reward_count: int
    reward_floor: float
    clipped_sum: float
    clipped_count: int
    def __init__(self, domain: BoxDomain, planner: Any) -> None: ...
    @property
    def planner(self) -> Any: ...
    @property
    def statistics(self) -> GrowableArray: ...
    @property
    def design(self) -> GrowableArray: ...
    @property
    def queue(self) -> GrowableArray: ...
