import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fastbandit._core.common.growable_array import GrowableArray
from fastbandit._core.interface.engine import Engine
from fastbandit._typing import FloatArray

@disjoint_base
class MasterEngine(Engine):
    pull_counts: FloatArray
    round_count: int
    next_history_round: int
    def __init__(self, bases: tuple[Engine, ...], header_size: int) -> None: ...
    @property
    def weight_history(self) -> GrowableArray: ...
    def compute_weights(self) -> FloatArray: ...
    def compute_base_scores(self) -> FloatArray: ...
    def get_eliminated_bases(self) -> dict[int, int]: ...
    def get_weight_history(self) -> tuple[NDArray[np.int64], FloatArray]: ...
