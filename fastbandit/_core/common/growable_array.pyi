from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastbandit._core.common.state import Stateful

def make_record_dtype(
    struct_size: int, fields: Iterable[tuple[str, DTypeLike]], vector_field: tuple[str, int] | None = None
) -> np.dtype[np.void]: ...

@final
class GrowableArray(Stateful):
    records: NDArray[np.void]
    def __init__(self, dtype: DTypeLike) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def capacity(self) -> int: ...
    def extend(self, records: NDArray[np.void]) -> None: ...
