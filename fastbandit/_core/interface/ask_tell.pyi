from typing import Any, SupportsFloat

from numpy.typing import ArrayLike
from typing_extensions import disjoint_base

from fastbandit._core.common.lock import ReentrantLock
from fastbandit._core.common.rng import RandomStream
from fastbandit._core.interface.domain import Domain
from fastbandit._core.interface.engine import Engine
from fastbandit._core.interface.trial import Trial

@disjoint_base
class CompiledPolicy:
    _engine: Engine  # a subclass narrows this with a class-level annotation
    _domain: Domain
    _lock: ReentrantLock
    _stream: RandomStream
    _base_policies: tuple[Any, ...]
    _has_parent: bool
    _instance_id: str
    _trial_count: int
    _pending_trials: dict[int, Trial]
    _observation_count: int
    _observed_reward_sum: float
    def ask(self, features: ArrayLike | None = None) -> Trial: ...
    def tell(self, trial: Trial | str, reward: SupportsFloat) -> None: ...
    def cancel(self, trial: Trial | str) -> None: ...
    def observe(self, x: Any, reward: SupportsFloat) -> None: ...
    def _check_no_parent(self) -> None: ...
