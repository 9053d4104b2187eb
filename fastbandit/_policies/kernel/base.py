"""The parameters, posterior and predictions that the kernel policies share.

With ridge r, a posterior standard deviation s(x) corresponds to the width s(x) / sqrt(r) of a linear model
in the kernel's feature space. Confidence radii multiply that width. See `docs/algorithms/kernel.md`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastbandit._confidence.radius import Radius, check_radius, check_ridge
from fastbandit._core.common.limits import MAX_MAGNITUDE
from fastbandit._core.engines.kernel.base import KernelEngine
from fastbandit._core.gp.posterior import Posterior
from fastbandit._policies.model_based import ModelBasedPolicy, Prediction
from fastbandit._spaces.base import Space
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray
from fastbandit._utils.validation import (
    check_integer,
    check_positive,
    check_probability,
    check_scalar,
    check_type,
)
from fastbandit.kernels import check_kernel, compile_kernel

MIN_DEFAULT_RIDGE = 1e-10  # keeps a noise-free kernel matrix positive definite; affects actions
MAX_DEFAULT_CANDIDATE_COUNT = 512  # affects actions
MAX_CANDIDATE_COUNT = 2**16  # the limit of the `candidates` parameter


class KernelPolicy[EngineT: KernelEngine](ModelBasedPolicy[EngineT]):
    """A policy whose estimates and intervals come from kernel ridge regression on all its rewards."""

    __slots__ = ()

    def _set_parameters(
        self, *, kernel: Any, noise: float, norm_bound: float, delta: float, ridge: Any, radius: Any
    ) -> None:
        self.kernel = check_kernel(kernel)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.norm_bound = check_positive("norm_bound", norm_bound)
        self.delta = check_probability("delta", delta)
        self.ridge = check_ridge(ridge)
        self.radius = check_radius(radius)

    @property
    def information_gain(self) -> float:
        """Half of ln det(I + K / ridge), where K is the kernel matrix of all rewarded actions."""
        with self._lock:
            _, _, log_det_ratio = self._engine.posterior.predict(np.empty((0, self.space.dim)))
        return log_det_ratio / 2

    def _compute_scaled_ridge(self, scale: float) -> float:
        """Return `scale * (noise / norm_bound) ** 2`, clipped to the range of default ridges."""
        return min(max(scale * (self.noise / self.norm_bound) ** 2, MIN_DEFAULT_RIDGE), MAX_MAGNITUDE)

    def _build_posterior(self, compute_default_ridge: Callable[[], float]) -> Posterior:
        """Return a posterior without data, whose ridge is the given, the stored or the default one."""
        ridge = self.ridge or self._derived.resolve("ridge", compute_default_ridge, check_positive)
        return Posterior(compile_kernel(self.kernel, self.space.dim), ridge)

    def _make_radius(self, ridge: float) -> Radius:
        """Return the time-uniform radius. A numeric `radius` multiplies s(x), so it is rescaled."""
        option = self.radius if isinstance(self.radius, str) else self.radius * math.sqrt(ridge)
        return Radius.from_option(
            option, self.noise, self.norm_bound, ridge, self.delta * self._delta_fraction
        )

    def _predict_with_interval(self, points: FloatArray) -> Prediction:
        posterior = self._engine.posterior
        mean, std, log_det_ratio = posterior.predict(self._domain.to_kernel_inputs(points))
        half_width = (
            self._make_radius(posterior.ridge).evaluate(log_det_ratio) / math.sqrt(posterior.ridge) * std
        )
        return mean, std, mean - half_width, mean + half_width

    def _get_recommendation_candidates(self) -> FloatArray:
        if self.space.has_arms:
            return super()._get_recommendation_candidates()
        rewarded_points = self.space._from_kernel_inputs(self._engine.posterior.inputs)
        return np.vstack([self._engine.candidates, rewarded_points])


def check_candidate_count(candidates: Any, space: Space) -> int | None:
    """Return the validated `candidates` parameter, which only a box accepts."""
    if candidates is None:
        return None
    check_type("space", space, Box, "a Box when candidates is given")
    return check_integer("candidates", candidates, at_least=2, at_most=MAX_CANDIDATE_COUNT)


def compute_max_feature_norm(posterior: Posterior, inputs: FloatArray) -> float:
    """Return the maximum of sqrt(k(x, x)) over the rows x of `inputs`."""
    return math.sqrt(posterior.kernel.diagonal(inputs).max())
