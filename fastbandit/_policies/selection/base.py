"""Masters, which choose among base policies. `docs/selection.md` has the maths."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbandit._core.engines.selection.balancing import RBBEEngine, RegretBalancingEngine
from fastbandit._core.engines.selection.base import Claims
from fastbandit._core.engines.selection.corral import CorralEngine
from fastbandit._core.interface.engine import Engine
from fastbandit._policies.base import CompiledEnginePolicy, Policy, Recommendation
from fastbandit._policies.doubling import check_base
from fastbandit._serialization.registry import register
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import (
    check_integer,
    check_interval,
    check_option,
    check_positive,
    check_probability,
    check_scalar,
)

type Bound = Callable[[int], float] | tuple[float, float] | str
MAX_BASES = 100_000
NOISE_MARGIN = 2  # standard deviations by which Corral widens the reward range before it clips


class Master(CompiledEnginePolicy):
    """A policy whose every action comes from one of its bases."""

    __slots__ = ()

    @property
    def bases(self) -> tuple[Policy, ...]:
        return self._base_policies

    @property
    def plays(self) -> NDArray[np.int64]:
        """How many trials each base has had."""
        with self._lock:
            return np.array(self._engine.plays, np.int64)

    @property
    def weights(self) -> FloatArray:
        """Corral's chance of drawing each base; under another master, each base's share of the plays."""
        with self._lock:
            return self._engine.weights()

    @property
    def weight_history(self) -> tuple[NDArray[np.int64], FloatArray]:
        """Log-spaced rounds up to the present one, and the weights at each."""
        with self._lock:
            rows = np.vstack([self._engine.trace.rows, np.append(self._engine.rounds, self.weights)])
        return rows[:, 0].astype(np.int64), rows[:, 1:]

    @property
    def eliminated(self) -> dict[int, int]:
        """For each base that RBBE has dropped, its position and the round when that happened."""
        with self._lock:
            rounds = np.array(getattr(self._engine, "dropped_at", []))
        return {int(base): int(rounds[base]) for base in np.flatnonzero(rounds)}

    def recommend(self, features: ArrayLike | None = None) -> Recommendation:
        """The recommendation of the most trusted base that makes one, with that base's own interval.

        Corral trusts the largest weight, and other masters the highest lower bound on average reward.
        """
        with self._lock:
            trust = self.weights if isinstance(self._engine, CorralEngine) else self._engine.lower_bounds()
            for position in np.argsort(-trust, kind="stable"):
                base = self._base_policies[position]
                try:
                    return base.recommend() if features is None else base.recommend(features)
                except NotImplementedError:
                    continue
        raise NotImplementedError("none of the bases makes a recommendation")

    def _engines(self) -> tuple[Engine, ...]:
        return tuple(base._engine for base in self._base_policies)

    def _claims(self, bounds: Sequence[Bound]) -> Claims:
        return Claims(
            [_as_function(bound, base) for bound, base in zip(bounds, self._base_policies, strict=True)]
        )

    def _corral(
        self,
        reward_range: tuple[float, float],
        noise: float,
        rate: float,
        bounds: Sequence[Bound] | None = None,
    ) -> Engine:
        return CorralEngine(
            self._engines(),
            self.space.dim,
            self.space.arm_count,
            self._stream,
            rounds=self._corral_rounds,
            rate=rate,
            low=reward_range[0] - NOISE_MARGIN * noise,
            high=reward_range[1] + NOISE_MARGIN * noise,
            claims=None if bounds is None else self._claims(bounds),
        )

    @property
    def _corral_rounds(self) -> int:
        """Each of Corral's rounds is two pulls."""
        return max(2, (self._horizon or 0) // 2)

    def _rbbe(self, bounds: Sequence[Bound], noise: float, delta: float) -> Engine:
        options: dict[str, Any] = {
            "noise": noise,
            "delta": delta * self._delta_fraction,
            "salt": self._stream.draw_seed(),
        }
        return RBBEEngine(self._engines(), self._claims(bounds), **options)

    def _balancing(
        self, noise: float, delta: float, least: float | None = None, doubling: bool = False
    ) -> Engine:
        options: dict[str, Any] = {
            "noise": noise,
            "delta": delta * self._delta_fraction,
            "salt": self._stream.draw_seed(),
        }
        return RegretBalancingEngine(
            self._engines(), least=least or noise or 1e-9, doubling=doubling, **options
        )


class _OverGivenBases(Master):
    __slots__ = ("_bases",)

    def _take(self, bases: Iterable[Policy]) -> None:
        if not isinstance(bases, Iterable) or isinstance(bases, str | dict):
            raise TypeError(f"bases must be a list of policies, got {bases!r}")
        self._bases = tuple(check_base(f"bases[{position}]", base) for position, base in enumerate(bases))
        if not 1 <= len(self._bases) <= MAX_BASES:
            raise ValueError(f"bases must hold from 1 to {MAX_BASES} policies, got {len(self._bases)}")
        if len(set(map(id, self._bases))) < len(self._bases):
            raise ValueError("bases holds one policy twice; make a new one for each place")
        for position, base in enumerate(self._bases):
            if base.space != self._bases[0].space:
                raise ValueError(
                    f"bases[{position}] plays on {base.space!r}, not on {self._bases[0].space!r}"
                )

    def _build_bases(self) -> tuple[Policy, ...]:
        return self._bases


def _check_bounds(bounds: Any, bases: Sequence[Policy]) -> tuple[Bound, ...]:
    if isinstance(bounds, str):
        bounds = [bounds] * len(bases)
    if not hasattr(bounds, "__len__") or len(bounds) != len(bases):
        raise ValueError(f"regret_bounds must be 'own', or hold one bound for each of the {len(bases)} bases")
    return tuple(
        _check_bound(f"regret_bounds[{position}]", bound, base)
        for position, (bound, base) in enumerate(zip(bounds, bases, strict=True))
    )


def _check_bound(name: str, bound: Any, base: Any) -> Bound:
    if callable(bound):  # a base's own method is kept by name, so that it follows the base when copied
        return "own" if bound == getattr(base, "regret_bound", None) else bound
    if isinstance(bound, str) and bound == "own":
        if not hasattr(base, "regret_bound"):
            raise TypeError(f"{name} is 'own', but {type(base).__name__} has no regret_bound")
        base.regret_bound(1)
        return bound
    if np.shape(bound) != (2,):
        raise TypeError(f"{name} must be a function of n, a pair (scale, exponent) or 'own'; got {bound!r}")
    return check_positive(name, bound[0]), check_scalar(name, bound[1], above=0, at_most=1)


def _as_function(bound: Bound, base: Any) -> Callable[[int], float]:
    if isinstance(bound, tuple):
        return lambda n: bound[0] * n ** bound[1]
    return base.regret_bound if isinstance(bound, str) else bound


@register("Corral", "policy")
class Corral(_OverGivenBases):
    """Mirror descent over base policies, each smoothed by replaying its past actions.

    Pulls come in pairs: a base plays and learns, and then one of its earlier actions is replayed to score
    it. Both count towards `horizon`.

    Parameters
    ----------
    reward_range
        Bounds on the mean reward. Bases get every reward as it is, but scores are clipped to this range,
        widened by twice `noise`; `clipped` counts how often.
    learning_rate
        The default, sqrt(bases / pairs of pulls), suits bases whose regret grows as a square root.
    regret_bounds
        As for `RBBE`. Each base's score is lowered by its claimed regret per play; by default, by nothing.
    """

    __slots__ = ()

    def __init__(
        self,
        bases: Iterable[Policy],
        *,
        horizon: int,
        reward_range: tuple[float, float],
        noise: float = 0.0,
        learning_rate: float | None = None,
        regret_bounds: Sequence[Bound] | str | None = None,
        rng: Seed = None,
    ) -> None:
        self._take(bases)
        if self._bases[0].space.has_varying_arms:
            raise ValueError(
                "Corral replays past actions, which changing arms do not allow; use RegretBalancing"
            )
        self.horizon = check_integer("horizon", horizon)
        self.reward_range = check_interval("reward_range", reward_range)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.learning_rate = check_rate(learning_rate)
        self.regret_bounds = None if regret_bounds is None else _check_bounds(regret_bounds, self._bases)
        super().__init__(self._bases[0].space, rng=rng, horizon=self.horizon)

    @property
    def clipped(self) -> int:
        """How many scores have been clipped."""
        return self._engine.clipped

    def _build_engine(self) -> Engine:
        rate = self.learning_rate or math.sqrt(len(self._bases) / self._corral_rounds)
        return self._corral(self.reward_range, self.noise, rate, self.regret_bounds)


def check_rate(rate: Any) -> float | None:
    return None if rate is None else check_scalar("learning_rate", rate, above=0, at_least=1e-30, at_most=1e6)


@register("RBBE", "policy")
class RBBE(_OverGivenBases):
    """Regret bound balancing and elimination: keep the bases' claimed regrets level, and drop any base
    whose rewards refute its claim.

    `noise` is the sub-Gaussian scale of the rewards. `regret_bounds` has an entry for each base: a
    function of that base's number of plays which never falls, a pair (scale, exponent) for
    scale * n ** exponent, or "own" for its `regret_bound`. A single "own" stands for all.
    """

    __slots__ = ()

    def __init__(
        self,
        bases: Iterable[Policy],
        *,
        noise: float,
        regret_bounds: Sequence[Bound] | str,
        delta: float = 0.05,
        rng: Seed = None,
    ) -> None:
        self._take(bases)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.regret_bounds = _check_bounds(regret_bounds, self._bases)
        self.delta = check_probability("delta", delta)
        super().__init__(self._bases[0].space, rng=rng)

    def _build_engine(self) -> Engine:
        return self._rbbe(self.regret_bounds, self.noise, self.delta)


@register("RegretBalancing", "policy")
class RegretBalancing(_OverGivenBases):
    """Keep the bases' regrets level, as estimated from their rewards. It needs no claimed bounds.

    `noise` is the sub-Gaussian scale of the rewards. `rule` is "estimate" (ED2RB) or "double" (D3RB).
    Every base is taken to have regret of at least `min_coefficient` * sqrt(n); the default is `noise`.
    """

    __slots__ = ()

    def __init__(
        self,
        bases: Iterable[Policy],
        *,
        noise: float,
        rule: str = "estimate",
        min_coefficient: float | None = None,
        delta: float = 0.05,
        rng: Seed = None,
    ) -> None:
        self._take(bases)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.rule = check_option("rule", rule, ("estimate", "double"))
        self.min_coefficient = min_coefficient and check_positive("min_coefficient", min_coefficient)
        self.delta = check_probability("delta", delta)
        super().__init__(self._bases[0].space, rng=rng)

    def _build_engine(self) -> Engine:
        return self._balancing(self.noise, self.delta, self.min_coefficient, self.rule == "double")
