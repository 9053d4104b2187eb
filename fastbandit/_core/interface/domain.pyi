from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from typing_extensions import disjoint_base

from fastbandit._typing import FloatArray

class AxisKind(IntEnum):
    REAL = 0
    LOG_REAL = 1
    INTEGER = 2

@disjoint_base
class Domain:
    @property
    def dim(self) -> int: ...
    def to_kernel_inputs(self, points: FloatArray) -> FloatArray: ...
    def to_action(self, x: FloatArray) -> Any: ...
    def to_point(self, action: Any) -> FloatArray: ...
    def to_arm_features(self, features: Any) -> Any: ...

@disjoint_base
class BoxDomain(Domain):
    def __init__(
        self, axes: Sequence[tuple[float, float, AxisKind]], names: tuple[str, ...] | None
    ) -> None: ...
    def to_unit_cube(self, points: FloatArray) -> FloatArray: ...
    def from_unit_cube(self, unit_points: FloatArray) -> FloatArray: ...

@disjoint_base
class ArmsDomain(Domain):
    @property
    def arm_count(self) -> int: ...

@disjoint_base
class FixedArmsDomain(ArmsDomain):
    def __init__(self, features: FloatArray) -> None: ...

@disjoint_base
class VaryingArmsDomain(ArmsDomain):
    def __init__(self, dim: int, max_norm: float) -> None: ...
