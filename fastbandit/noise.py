"""Distributions of a reward around its mean. None of them shifts the mean.

Examples
--------
>>> import fastbandit as fb
>>> noise = fb.noise.StudentT(df=4, scale=0.5)
>>> round(noise.std, 3)
0.707
>>> env = fb.Environment(fb.Box([(0, 1)]), mean=lambda x: x[0], best=1, noise=noise)
"""

import math
from abc import ABC, abstractmethod

from fastbandit._core.simulation import noise as samplers
from fastbandit._serialization.registry import register
from fastbandit._utils.parameters import ParameterMixin
from fastbandit._utils.validation import check_positive, check_scalar

__all__ = ["Bernoulli", "Gaussian", "Noise", "Pareto", "Poisson", "StudentT"]


class Noise(ParameterMixin, ABC):
    """The abstract base class of the reward distributions in this module."""

    @abstractmethod
    def _make_sampler(self) -> samplers.NoiseSampler:
        """Return the compiled sampler that the simulation loop calls."""


@register("Gaussian", "noise")
class Gaussian(Noise):
    """The mean plus a normal variable.

    Parameters
    ----------
    scale : float
        The standard deviation, at least 0.

    Attributes
    ----------
    std : float
        The standard deviation, equal to `scale`.
    """

    def __init__(self, scale: float) -> None:
        self.scale = check_scalar("scale", scale, at_least=0)
        self.std = self.scale

    def _make_sampler(self) -> samplers.NoiseSampler:
        return samplers.GaussianSampler(self.scale)


@register("Bernoulli", "noise")
class Bernoulli(Noise):
    """1 with probability equal to the mean, and otherwise 0.

    The mean must be in [0, 1]. The distribution is sub-Gaussian with scale 1/2.
    """

    def _make_sampler(self) -> samplers.NoiseSampler:
        return samplers.BernoulliSampler()


@register("Poisson", "noise")
class Poisson(Noise):
    """A Poisson count whose rate is the mean.

    The mean must be in [0, 1e18].
    """

    def _make_sampler(self) -> samplers.NoiseSampler:
        return samplers.PoissonSampler()


@register("StudentT", "noise")
class StudentT(Noise):
    """The mean plus a scaled Student's t variable, which is symmetric and heavy-tailed.

    Parameters
    ----------
    df : float
        The degrees of freedom, above 1.
    scale : float, default=1.0
        The positive factor of the standard t variable.

    Attributes
    ----------
    std : float
        The standard deviation, which is infinite unless `df` is above 2.
    """

    def __init__(self, df: float, scale: float = 1.0) -> None:
        self.df = check_scalar("df", df, above=1)
        self.scale = check_positive("scale", scale)
        self.std = self.scale * math.sqrt(self.df / (self.df - 2)) if self.df > 2 else math.inf

    def _make_sampler(self) -> samplers.NoiseSampler:
        return samplers.StudentTSampler(self.df, self.scale)


@register("Pareto", "noise")
class Pareto(Noise):
    """The mean plus a scaled and centered Pareto variable, which has a heavy right tail.

    Parameters
    ----------
    shape : float
        The tail index, above 1. Only moments of lower order are finite.
    scale : float, default=1.0
        The positive factor of the standard Pareto variable.

    Attributes
    ----------
    std : float
        The standard deviation, which is infinite unless `shape` is above 2.
    """

    def __init__(self, shape: float, scale: float = 1.0) -> None:
        shape = check_scalar("shape", shape, above=1)
        self.shape = shape
        self.scale = check_positive("scale", scale)
        self.std = self.scale / (shape - 1) * math.sqrt(shape / (shape - 2)) if shape > 2 else math.inf

    def _make_sampler(self) -> samplers.NoiseSampler:
        return samplers.ParetoSampler(self.shape, self.scale)
