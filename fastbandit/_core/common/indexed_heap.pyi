from typing import final

from fastbandit._typing import FloatArray

@final
class IndexedHeap:
    def __init__(self, keys: FloatArray, tie_break_seed: int) -> None: ...
