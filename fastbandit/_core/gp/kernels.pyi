from typing_extensions import disjoint_base

from fastbandit._typing import FloatArray

@disjoint_base
class Kernel:
    @property
    def dim(self) -> int: ...
    @property
    def requires_gil(self) -> bool: ...
    def matrix(self, first: FloatArray, second: FloatArray) -> FloatArray: ...
    def diagonal(self, points: FloatArray) -> FloatArray: ...

@disjoint_base
class StationaryKernel(Kernel):
    def __init__(self, inverse_length_scales: FloatArray) -> None: ...

class SquaredExponential(StationaryKernel): ...

@disjoint_base
class HalfIntegerMatern(StationaryKernel):
    def __init__(self, inverse_length_scales: FloatArray, degree: int) -> None: ...

class MaternMixture(HalfIntegerMatern):
    def __init__(self, inverse_length_scales: FloatArray, matern12_fraction: float) -> None: ...

@disjoint_base
class Linear(Kernel):
    def __init__(self, inverse_length_scales: FloatArray) -> None: ...

@disjoint_base
class PairwiseKernel(Kernel):
    def __init__(self, dim: int) -> None: ...

@disjoint_base
class NeuralTangent(PairwiseKernel):
    def __init__(self, inverse_length_scales: FloatArray, depth: int, bias: float) -> None: ...
