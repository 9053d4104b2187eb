"""Policies that learn nothing: yardsticks, and bases for a master."""

import math

from numpy.typing import ArrayLike

from fastbandit._core.engines.baselines import ConstantEngine, UniformEngine
from fastbandit._core.interface.engine import Engine
from fastbandit._policies.base import CompiledEnginePolicy, Recommendation
from fastbandit._serialization.registry import register
from fastbandit._spaces.base import Space, check_space
from fastbandit._typing import Action, Seed


@register("Uniform", "policy")
class Uniform(CompiledEnginePolicy[UniformEngine]):
    """Play uniformly at random. It makes no recommendation."""

    __slots__ = ()

    def __init__(self, space: Space, *, rng: Seed = None) -> None:
        super().__init__(space, rng=rng)

    def _build_engine(self) -> UniformEngine:
        return UniformEngine(self._domain, self._stream)


@register("Constant", "policy")
class Constant(CompiledEnginePolicy):
    """Always play the action `x`: on fixed arms, one arm's features. It stands for today's setting."""

    __slots__ = ()

    def __init__(self, space: Space, *, x: Action, rng: Seed = None) -> None:
        if check_space(space).has_varying_arms:
            raise TypeError("Constant needs a Box or fixed arms")
        self.x = space._domain.to_action(space._domain.to_point(x))
        super().__init__(space, rng=rng)

    def _build_engine(self) -> Engine:
        engine = ConstantEngine(self._domain, self.x)
        if self.space.has_arms and engine.arm < 0:
            raise ValueError(f"x must be a row of the arms' features, got {self.x}")
        return engine

    def recommend(self, features: ArrayLike | None = None) -> Recommendation:
        """The action, with its average reward and no bounds."""
        self._domain.to_arm_features(features)
        with self._lock:
            engine = self._engine
            value = engine.total / max(engine.count, 1)
        return Recommendation(
            self.x.copy(), value, -math.inf, math.inf, None if engine.arm < 0 else engine.arm
        )
