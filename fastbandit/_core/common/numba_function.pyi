from collections.abc import Callable
from typing import Any, final

@final
class NumbaFunction:
    def __init__(self, function: Callable[..., Any], wrapper: Any, dim: int, argument_count: int) -> None: ...
