from collections.abc import Callable, Iterable
from typing import final

@final
class RegretBoundCache:
    def __init__(self, functions: Iterable[Callable[[int], float]]) -> None: ...
