"""A Gaussian region of the unit cube: the coordinates of one surrogate, and the source of its candidates."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.hyperparameters import get_default_prior
from fastbandit._policies.auto.link import Noise
from fastbandit._typing import FloatArray

MAX_CONDITION_NUMBER = 1e13  # of the covariance
MIN_RELATIVE_NOISE = 1e-3  # of the link's scale; less counts as none


@dataclass(frozen=True)
class Region:
    """A normal distribution, with the results of the last fit in it, from which the next one starts."""

    mean: FloatArray  # shape (d,)
    root: FloatArray  # the symmetric square root of the covariance, shape (d, d)
    log_hyperparameters: FloatArray
    noise: Noise = field(default_factory=Noise)
    link_scale: float = 0.0  # 0 before the first fit
    value: float = -math.inf  # the estimated mean reward of its best action,
    value_std: float = 0.0  # and that estimate's standard deviation
    round_count: int = 0  # spent on exploring it
    step_count: int = 0

    @staticmethod
    def around(mean: FloatArray, std: float) -> Region:
        dim = len(mean)
        return Region(mean, std * np.eye(dim), get_default_prior(dim).means)

    @staticmethod
    def covering(dim: int) -> Region:
        return Region.around(np.full(dim, 0.5), CONFIG.initial_std)

    @property
    def dim(self) -> int:
        return len(self.mean)

    @property
    def lower_bound(self) -> float:
        return self.value - CONFIG.selection_z_score * self.value_std

    @property
    def support(self) -> float:
        """The number of rewards that `value` is worth. It is infinite without noise."""
        has_noise = self.noise.std > MIN_RELATIVE_NOISE * self.link_scale
        return (self.noise.std / self.value_std) ** 2 if has_noise and self.value_std else math.inf

    @cached_property
    def whitening(self) -> FloatArray:
        return np.linalg.inv(self.root) / math.sqrt(self.dim)

    def to_local(self, points: FloatArray) -> FloatArray:
        """Return coordinates in which a typical sample has norm 1."""
        return (points - self.mean) @ self.whitening

    def compute_squared_distances(self, points: FloatArray) -> FloatArray:
        local = self.to_local(points)
        return np.einsum("...i,...i->...", local, local)

    def reshape(self, mean: FloatArray, covariance: FloatArray, min_stds: FloatArray) -> Region:
        """Return a copy with this distribution, kept inside the cube and within the limits on its width."""
        shortfalls = np.maximum(min_stds**2 - covariance.diagonal(), 0)
        variances, axes = np.linalg.eigh(covariance + np.diag(shortfalls))
        min_variance = max(CONFIG.min_std**2, variances[-1] / MAX_CONDITION_NUMBER)
        stds = np.sqrt(variances.clip(min_variance, CONFIG.max_std**2))
        return replace(self, mean=mean.clip(0, 1), root=(axes * stds) @ axes.T)
