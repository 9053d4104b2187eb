from fastbandit._core.common.state import Stateful
from fastbandit._typing import FloatArray

class LogBarrier(Stateful):
    def __init__(self, weights: FloatArray, rates: FloatArray) -> None: ...
