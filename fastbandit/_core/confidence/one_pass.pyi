from typing_extensions import disjoint_base

from fastbandit._core.confidence.history import HistoryEllipsoid
from fastbandit._core.confidence.links import Link
from fastbandit._core.confidence.losses import Loss
from fastbandit._core.confidence.tails import Tail

@disjoint_base
class OnePassEllipsoid(HistoryEllipsoid):
    squared_radius: float
    def __init__(self, dim: int, link: Link, tail: Tail, **options: float | None) -> None: ...

class LightTailEllipsoid(OnePassEllipsoid): ...

@disjoint_base
class RobustEllipsoid(OnePassEllipsoid):
    def __init__(
        self, dim: int, link: Link, tail: Tail, loss: Loss, loss_scale: float | None, **options: float | None
    ) -> None: ...

@disjoint_base
class LikelihoodEllipsoid(OnePassEllipsoid): ...
