from typing_extensions import disjoint_base

from fastbandit._core.common.state import Stateful
from fastbandit._typing import FloatArray

@disjoint_base
class Engine(Stateful):
    reward_support: dict[str, float]
    @property
    def metadata_size(self) -> int: ...
    @property
    def requires_gil(self) -> bool: ...
    def check_trial_metadata(self, trial_metadata: FloatArray) -> None: ...
