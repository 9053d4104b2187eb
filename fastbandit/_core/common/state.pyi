from typing import Any

import numpy as np

def require(condition: Any, what: str) -> None: ...
def require_index(value: Any, size: int, what: str) -> None: ...

class Part:
    saved: tuple[str, ...]
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any]) -> None: ...

class Table(Part):
    rows: Any
    size: int

class Stream(Part):
    seed: int | None
    generator: np.random.Generator
    def __init__(self, rng: Any) -> None: ...
    def salt(self) -> int: ...
