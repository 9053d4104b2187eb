from collections.abc import Callable
from typing import Final

from typing_extensions import disjoint_base

from fastbandit._typing import FloatArray

MAX_LOG_RATE: Final[int]

@disjoint_base
class Link:
    @property
    def requires_gil(self) -> bool: ...
    @property
    def reward_support(self) -> dict[str, float]: ...
    def evaluate_array(self, predictors: FloatArray) -> FloatArray: ...
    def get_slope_range(self, low: float, high: float) -> tuple[float, float]: ...

class Identity(Link): ...
class CanonicalLink(Link): ...

class Logistic(CanonicalLink):
    def __init__(self) -> None: ...

class Poisson(CanonicalLink):
    def __init__(self) -> None: ...

@disjoint_base
class PythonLink(Link):
    def __init__(
        self,
        function: Callable[[float], float],
        derivative: Callable[[float], float],
        inflection_point: float,
    ) -> None: ...
