"""Running a policy that needs a horizon without one."""

import math
from typing import Any

from numpy.typing import ArrayLike

from fastbandit._core.common.state import check_state
from fastbandit._core.engines.doubling import DoublingEngine
from fastbandit._core.interface.engine import Engine
from fastbandit._policies.base import CompiledEnginePolicy, Policy, Recommendation
from fastbandit._serialization.registry import register
from fastbandit._typing import Seed
from fastbandit._utils.validation import check_integer, check_type


def epoch_share(epoch: int) -> float:
    """An epoch's share of the failure probability. The shares sum to 1."""
    return 6 / (math.pi * (epoch + 1)) ** 2


def check_base(name: str, policy: Any) -> Policy:
    base = check_type(name, policy, Policy, "a policy")
    if base._has_parent:
        raise ValueError(f"{name} is already a base of another policy; make a new {type(base).__name__}")
    if base.pending:
        raise ValueError(f"{name} has open trials; tell or cancel them first")
    return base


@register("Doubling", "policy")
class Doubling(CompiledEnginePolicy[DoublingEngine]):
    """Algorithm 3: restart `policy` on epochs of `first_epoch`, twice that, four times that... rounds.

    Each restart replaces the policy's horizon, divides its `delta`, and clears what it has learned.
    Data given to `observe`, and rewards that arrive after their epoch, go to every later epoch too.
    """

    __slots__ = ("_previous_recommendation",)

    def __init__(self, policy: Policy, *, first_epoch: int = 1, rng: Seed = None) -> None:
        self.policy = check_base("policy", policy)
        if not policy._can_restart():
            raise TypeError("Doubling needs each policy written in Python to define restart(self, horizon)")
        self.first_epoch = check_integer("first_epoch", first_epoch)
        super().__init__(policy.space, rng=rng)

    def _build_bases(self) -> tuple[Policy, ...]:
        return (self.policy,)

    def _build_engine(self) -> DoublingEngine:
        self._previous_recommendation: Recommendation | None = None
        return DoublingEngine(self.policy._engine, self._start_epoch, self.space.dim, self.space.arm_count)

    def _start_epoch(self, epoch: int) -> tuple[Engine, int]:
        if epoch and not self.space.has_varying_arms:
            try:
                self._previous_recommendation = self.recommend()
            except NotImplementedError:  # recommend is optional in a user's policy
                self._previous_recommendation = None
        length = self.first_epoch << epoch
        self.policy._restart(length, self._delta_fraction * epoch_share(epoch))
        return self.policy._engine, length

    def recommend(self, features: ArrayLike | None = None) -> Recommendation:
        """This epoch's recommendation, or an earlier epoch's while that has the higher lower bound."""
        with self._lock:
            current = self.policy.recommend() if features is None else self.policy.recommend(features)
            earlier = self._previous_recommendation
        if earlier is None or earlier.low <= current.low:
            return current
        return Recommendation(earlier.x.copy(), earlier.value, earlier.low, earlier.high, earlier.arm)

    def _get_snapshot(self) -> dict[str, Any]:
        with self._lock:
            previous = self._previous_recommendation
            state = previous and {key: getattr(previous, key) for key in ("x", "value", "low", "high", "arm")}
            return super()._get_snapshot() | {"previous_recommendation": state}

    def __setstate__(self, snapshot: dict[str, Any]) -> None:
        super().__setstate__(snapshot)
        if previous := snapshot["previous_recommendation"]:
            value, low, high = (previous[key] for key in ("value", "low", "high"))
            is_numeric = all(isinstance(number, float | int) for number in (value, low, high))
            check_state(is_numeric, "previous_recommendation has a non-numeric value or bound")
            x = self._domain.to_action(self._domain.to_point(previous["x"]))
            self._previous_recommendation = Recommendation(x, value, low, high, previous["arm"])
