from typing_extensions import disjoint_base

from fastbandit._core.gp.kernels import StationaryKernel
from fastbandit._typing import FloatArray

@disjoint_base
class BesselMatern(StationaryKernel):
    def __init__(self, inverse_length_scales: FloatArray, nu: float) -> None: ...
