import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fastbandit._core.common.state import Stateful
from fastbandit._typing import Seed

@disjoint_base
class RandomStream(Stateful):
    generator_state: NDArray[np.uint64]
    def __init__(self, rng: Seed) -> None: ...
    @property
    def generator(self) -> np.random.Generator: ...
    @property
    def seed(self) -> int | None: ...
    def draw_seed(self) -> int: ...
