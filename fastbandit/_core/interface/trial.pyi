from typing import Any, Never, final

from fastbandit._core.interface.domain import Domain
from fastbandit._typing import FloatArray

@final
class Trial:
    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
    @property
    def id(self) -> str: ...
    @property
    def x(self) -> Any: ...
    @property
    def arm(self) -> int | None: ...
    @property
    def _instance_id(self) -> str: ...
    @property
    def _trial_number(self) -> int: ...
    @property
    def _record(self) -> FloatArray: ...

def rebuild_trial(
    instance_id: str,
    trial_number: int,
    arm: int,
    record: FloatArray | None,
    domain: Domain | None,
    x: Any = None,
) -> Trial: ...
