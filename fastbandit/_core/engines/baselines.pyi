from typing import Any

from fastbandit._core.common.rng import RandomStream
from fastbandit._core.interface.domain import Domain
from fastbandit._core.interface.engine import Engine

class ConstantEngine(Engine):
    arm: int
    def __init__(self, domain: Domain, action: Any) -> None: ...

class UniformEngine(Engine):
    def __init__(self, domain: Domain, stream: RandomStream) -> None: ...
