"""Linear UCB under misspecification (Algorithm 1 of the thesis). `docs/holder.md` has the maths."""

import math
from typing import Any

import numpy as np

from fastbandit._confidence.radius import Radius, check_radius, check_ridge, compute_default_ridge
from fastbandit._confidence.regret_bounds import (
    check_regret_bound_arguments,
    compute_max_log_det_ratio,
    compute_ucb_regret_bound,
)
from fastbandit._core.confidence.ellipsoid import RidgeEllipsoid
from fastbandit._core.engines.holder.corner_relaxation import CornerEngine
from fastbandit._core.engines.holder.engine import MisspecifiedEngine
from fastbandit._core.engines.holder.partition import Tiling
from fastbandit._core.engines.holder.screened import CrowdedEngine
from fastbandit._core.engines.linear.varying_arms import VaryingArmsEngine
from fastbandit._core.interface.engine import Engine
from fastbandit._core.ucb.active_set import SCREENING_MIN_SIZE
from fastbandit._policies.model_based import ModelBasedPolicy, Prediction
from fastbandit._serialization.registry import register
from fastbandit._spaces.arms import Arms, check_arms
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_memory_limit, check_positive, check_probability, check_scalar


class LocalModel:
    """Algorithm 1's constants, the same in every bin."""

    def __init__(
        self,
        *,
        noise: float,
        delta: float,
        ridge: float | None,
        radius: str | float,
        bins: int,
        terms: int,
        max_norm: float,
        norm_bound: float,
        epsilon: float,
        share: float,
        relaxed: bool = False,
    ) -> None:
        self.relaxed = relaxed
        self.bins, self.terms, self.max_norm, self.epsilon = bins, terms, max_norm, epsilon
        delta, published = delta * share / bins, radius == "published"
        self.ridge = ridge or (1 if published else compute_default_ridge(noise, norm_bound, terms, max_norm))
        if published:
            self.radius = Radius(0, 0, 0, published_scale=128 * noise**2 * terms, delta=delta)
        else:
            self.radius = Radius.from_option(radius, noise, norm_bound, self.ridge, delta)

    def engine(self, tiling: Tiling, roots: FloatArray, centre: float, visit_all: bool, salt: int) -> Engine:
        crowded = tiling.bins == 1 and tiling.features.size > SCREENING_MIN_SIZE
        kind: Any = CornerEngine if self.relaxed else CrowdedEngine if crowded else MisspecifiedEngine
        return kind(
            tiling,
            roots=roots / math.sqrt(self.ridge),
            epsilon=self.epsilon,
            centre=centre,
            radius=self.radius._asdict(),
            visit_all=visit_all,
            salt=salt,
        )

    def regret_bound(
        self, rounds: float, worst_gap: float, inherited: bool = False, off_grid: float = 0
    ) -> float:
        """With `inherited` rewards among the rounds, the misspecification sum has two parts, not one."""
        gain = compute_max_log_det_ratio(rounds, self.terms, self.max_norm, self.ridge)
        all_bins = self.bins * compute_max_log_det_ratio(
            rounds / self.bins, self.terms, self.max_norm, self.ridge
        )
        misspecification = (
            2 * self.epsilon * rounds * (1 + math.sqrt((1 + inherited) * gain / (2 * math.log(2))))
        )
        noise = compute_ucb_regret_bound(rounds, all_bins, self.radius.evaluate(gain), worst_gap)
        stretch = math.sqrt(self.terms) if self.relaxed else 1
        return min(stretch * (noise + misspecification) + off_grid * rounds, worst_gap * rounds)


@register("MisspecifiedLinUCB", "policy")
class MisspecifiedLinUCB(ModelBasedPolicy):
    """Algorithm 1: UCB for rewards that are within `epsilon` of a linear function of the features.

    `noise` is the sub-Gaussian scale of the rewards, and `norm_bound` bounds the length of the
    parameter. On fixed arms the misspecification sum is exact. On changing arms its Cauchy-Schwarz
    bound stands in.
    """

    __slots__ = ()
    space: Arms

    def __init__(
        self,
        space: Arms,
        *,
        epsilon: float,
        noise: float,
        norm_bound: float,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        check_arms(space, "UCBMeta")
        self.epsilon = check_scalar("epsilon", epsilon, at_least=0)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.norm_bound = check_positive("norm_bound", norm_bound)
        self.delta = check_probability("delta", delta)
        self.ridge, self.radius = check_ridge(ridge), check_radius(radius)
        check_memory_limit(f"dim={space.dim}", 3 * space.dim**2, "use fewer features")
        super().__init__(space, rng=rng)

    def _local(self) -> LocalModel:
        return LocalModel(
            noise=self.noise,
            delta=self.delta,
            ridge=self.ridge,
            radius=self.radius,
            bins=1,
            terms=self.space.dim,
            max_norm=self.space.max_norm,
            norm_bound=self.norm_bound,
            epsilon=self.epsilon,
            share=self._delta_fraction,
        )

    def _build_engine(self) -> Engine:
        dim, features, local = self.space.dim, self.space._fixed_points, self._local()
        if features is None:
            ellipsoid = RidgeEllipsoid(dim, local.ridge, local.radius._asdict(), self.epsilon)
            return VaryingArmsEngine(ellipsoid, self._stream.draw_seed())
        return local.engine(Tiling(features), np.eye(dim), 0, False, self._stream.draw_seed())

    def _predict_with_interval(self, points: FloatArray) -> Prediction:
        if self.space.has_varying_arms:
            mean, width, radius = self._engine.ellipsoid.predict(points)
            reach = radius * width + self.epsilon
        else:
            mean, width, reach = self._engine.describe(points)
        return mean, self.noise * width, mean - reach, mean + reach

    def regret_bound(self, n: int) -> float:
        """A bound on the regret after `n` rounds, true for all `n` with probability 1 - delta."""
        worst_gap = 2 * (self.norm_bound * self.space.max_norm + self.epsilon)
        return self._local().regret_bound(check_regret_bound_arguments(self.radius, n), worst_gap)
