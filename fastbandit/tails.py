"""Tail conditions on the noise, for `ConfidenceSequence`.

The noise always has mean zero given the past. Most conditions bound its cumulant generating function,
``cgf(s) = log(E[exp(s * noise)])``.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from fastbandit._core.confidence import tails as compiled
from fastbandit._serialization.registry import register
from fastbandit._utils.parameters import ParameterMixin
from fastbandit._utils.validation import check_positive, check_scalar

__all__ = ["Canonical", "CustomTail", "FiniteVariance", "SubGamma", "SubGaussian", "SubPoisson", "Tail"]

# The tilts at which a `CustomTail` is checked, in inverse standard deviations, and the relative rounding
# error that the check allows.
CHECKED_TILTS = np.geomspace(1e-3, 30, 46)
MONOTONICITY_TOLERANCE = 1e-6


class Tail(ParameterMixin, ABC):
    """The abstract base of the tail conditions in this module. To define another, use `CustomTail`."""

    _bounds_cgf: ClassVar[bool] = True
    _defines_likelihood: ClassVar[bool] = False  # whether rewards follow the link's exponential family

    def __init__(self) -> None:
        self._compiled = self._build_compiled()

    @abstractmethod
    def _build_compiled(self) -> compiled.Tail:
        """Return the compiled tail condition."""

    @property
    def _uses_link_variance(self) -> bool:
        return self._compiled.slope_coefficient > 0


@register("SubGaussian", "tail")
class SubGaussian(Tail):
    """The condition ``cgf(s) <= (scale * s)**2 / 2``.

    Parameters
    ----------
    scale : float
        The sub-Gaussian scale: the standard deviation of Gaussian noise, or half the range of bounded noise.
    """

    def __init__(self, scale: float) -> None:
        self.scale = check_scalar("scale", scale, at_least=0)
        super().__init__()

    def _build_compiled(self) -> compiled.Tail:
        return compiled.SubGamma(self.scale**2, 0)


@register("SubGamma", "tail")
class SubGamma(Tail):
    """The condition ``cgf(s) <= variance * s**2 / (2 * (1 - scale * abs(s)))``, where that is positive.

    Parameters
    ----------
    variance : float, optional
        The variance factor. By default it is the slope of the link, which must be logistic or Poisson.
    scale : float, default=1.0
        The scale of the exponential tail.
    """

    def __init__(self, variance: float | None = None, scale: float = 1.0) -> None:
        self.variance = None if variance is None else check_positive("variance", variance)
        self.scale = check_scalar("scale", scale, at_least=0)
        super().__init__()

    def _build_compiled(self) -> compiled.Tail:
        return compiled.SubGamma(self.variance, self.scale)


@register("SubPoisson", "tail")
class SubPoisson(SubGamma):
    """The condition ``cgf(s) <= variance * (exp(c) - 1 - c) / scale**2``, where ``c = scale * abs(s)``.

    The defaults hold for Bernoulli rewards under the logistic link, and Poisson rewards under the log link.

    Parameters
    ----------
    variance : float, optional
        The variance factor. By default it is the slope of the link, which must be logistic or Poisson.
    scale : float, default=1.0
        The jump size, such as a bound on the absolute value of the noise.
    """

    def _build_compiled(self) -> compiled.Tail:
        return compiled.SubPoisson(self.variance, self.scale)


@register("FiniteVariance", "tail")
class FiniteVariance(Tail):
    """Noise of finite variance, which may be skewed and have no higher moments. It requires a robust loss.

    Parameters
    ----------
    std : float
        A bound on the standard deviation of the noise.
    """

    _bounds_cgf = False

    def __init__(self, std: float) -> None:
        self.std = check_scalar("std", std, at_least=0)
        super().__init__()

    def _build_compiled(self) -> compiled.Tail:
        return compiled.FiniteVariance(self.std**2)


@register("Canonical", "tail")
class Canonical(Tail):
    """Rewards lie in [0, 1] under the logistic link, or are Poisson under the log link."""

    _defines_likelihood = True

    def _build_compiled(self) -> compiled.Tail:
        return compiled.SubPoisson(None, 1)


@register("CustomTail", "tail")
class CustomTail(Tail):
    """The condition ``cgf(s) <= log_mgf(abs(s))``, for a Python function `log_mgf`.

    Parameters
    ----------
    log_mgf : callable
        The bound. It may return infinity, and ``log_mgf(s) / s**2`` must be nondecreasing.
    variance : float
        A bound on the variance of the noise.

    Raises
    ------
    ValueError
        If `log_mgf` violates its conditions on a grid of arguments.
    """

    def __init__(self, *, log_mgf: Callable[[float], float], variance: float) -> None:
        self.log_mgf = log_mgf
        self.variance = check_positive("variance", variance)
        super().__init__()
        self._check_log_mgf()

    def _build_compiled(self) -> compiled.Tail:
        return compiled.PythonTail(self.log_mgf, self.variance)

    def _check_log_mgf(self) -> None:
        tilts = CHECKED_TILTS / self.variance**0.5
        ratios = np.array([self._compiled.get_cgf_ratio(tilt) for tilt in tilts])
        is_valid = np.append(np.isfinite(ratios[0]), ratios[1:] >= ratios[:-1] * (1 - MONOTONICITY_TOLERANCE))
        if not is_valid.all():
            raise ValueError(
                "log_mgf(s) / s**2 must be finite near 0 and nondecreasing, "
                f"which fails at s={tilts[np.argmin(is_valid)]:g}"
            )
