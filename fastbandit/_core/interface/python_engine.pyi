from collections.abc import Callable
from typing import Any, final

from fastbandit._core.interface.domain import Domain
from fastbandit._core.interface.engine import Engine
from fastbandit._typing import FloatArray

@final
class LateBoundMethod:
    def __init__(self, owner: object, name: str) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

@final
class PythonEngine(Engine):
    def __init__(
        self,
        domain: Domain,
        *,
        choose: Callable[[FloatArray | None], Any],
        learn: Callable[[Any, float, int | None], object],
        forget: Callable[[Any, int | None], object],
        policy_name: str,
    ) -> None: ...
