from collections.abc import Callable

from numpy.typing import ArrayLike
from typing_extensions import disjoint_base

from fastbandit._core.common.numba_function import NumbaFunction
from fastbandit._core.gp.kernels import Kernel, PairwiseKernel
from fastbandit._typing import FloatArray

@disjoint_base
class NumbaKernel(PairwiseKernel):
    def __init__(self, function: NumbaFunction, dim: int) -> None: ...

@disjoint_base
class PythonKernel(PairwiseKernel):
    def __init__(self, function: Callable[[FloatArray, FloatArray], float], dim: int) -> None: ...

@disjoint_base
class MatrixKernel(Kernel):
    def __init__(self, function: Callable[[FloatArray, FloatArray], ArrayLike], dim: int) -> None: ...
