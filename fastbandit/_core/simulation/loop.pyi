from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fastbandit._core.common.rng import RandomStream
from fastbandit._core.common.state import Stateful
from fastbandit._core.interface.ask_tell import CompiledPolicy
from fastbandit._core.simulation.noise import NoiseSampler
from fastbandit._core.simulation.reward_models import RewardModel

@final
class SimulationLoop(Stateful):
    round_count: int
    total_regret: float
    total_reward: float
    def __init__(
        self,
        policy: CompiledPolicy,
        model: RewardModel,
        noise: NoiseSampler,
        noise_stream: RandomStream,
        recorded_rounds: NDArray[np.int64],
        delay: int,
        has_history: bool,
    ) -> None: ...
    @property
    def noise_stream(self) -> RandomStream: ...
    @property
    def totals(self) -> NDArray[Any]: ...
    @property
    def history(self) -> NDArray[Any]: ...
    @property
    def pending_records(self) -> NDArray[Any]: ...
    def advance(self, stop: int) -> None: ...
    def resolve_pending_rounds(self) -> None: ...
