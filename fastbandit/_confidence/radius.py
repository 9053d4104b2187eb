"""The `radius` and `ridge` parameters, and the radius of a least-squares confidence ellipsoid.

Notation: A is the design matrix plus ridge I, t is the number of rewards, and the log-determinant ratio is
ln det(A / ridge), which is twice the information gain.
"""

import math
from typing import Any, NamedTuple

from fastbandit._core.common.limits import MAX_MAGNITUDE
from fastbandit._core.confidence.radius import evaluate_radius
from fastbandit._utils.validation import check_positive, check_scalar

# The smallest default ridge per unit of squared feature norm, below which rounding error would dominate
# the regularization. It affects actions.
MIN_RELATIVE_RIDGE = 1e-12


def check_radius(radius: Any) -> str | float:
    """Return the `radius` parameter as "tight", "published" or a nonnegative float."""
    if isinstance(radius, str):
        if radius not in ("tight", "published"):
            raise ValueError(f"radius must be 'tight', 'published' or a number, got {radius!r}")
        return radius
    return check_scalar("radius", radius, at_least=0)


def check_ridge(ridge: Any) -> float | None:
    """Return the `ridge` parameter as a positive float, or None for the default."""
    return None if ridge is None else check_positive("ridge", ridge)


def compute_default_ridge(noise: float, norm_bound: float, dim: int, max_norm: float) -> float:
    """Return the ridge that minimizes the tight radius asymptotically, clipped to a safe range."""
    ridge = max(dim * (noise / norm_bound) ** 2, MIN_RELATIVE_RIDGE * max_norm**2, 1 / MAX_MAGNITUDE)
    return min(ridge, MAX_MAGNITUDE)


class Radius(NamedTuple):
    """The coefficients of sqrt(constant_term + log_det_coefficient * log_det_ratio) + offset.

    If `published_scale` is not zero, the radius is instead that of the published misspecified linear UCB,
    sqrt(published_scale ln(1 + t) ln(4 (t + 1)^2 / delta)). `_asdict()` converts to the compiled struct.
    """

    constant_term: float
    log_det_coefficient: float
    offset: float
    published_scale: float = 0
    delta: float = 0

    @classmethod
    def from_option(
        cls, radius: str | float, noise: float, norm_bound: float, ridge: float, delta: float
    ) -> Radius:
        """Return the coefficients for a validated `radius` parameter, under sub-Gaussian noise."""
        if not isinstance(radius, str):
            return cls(0, 0, radius)
        log_confidence_term = 2 * noise**2 * math.log(1 / delta)
        if radius == "published":
            return cls(log_confidence_term, noise**2, math.sqrt(ridge) * norm_bound)
        return cls(log_confidence_term + ridge * norm_bound**2, noise**2, 0)

    def evaluate(self, log_det_ratio: float, count: float = 0) -> float:
        """Return the radius. Only the formula with `published_scale` depends on `count`, which is t."""
        return evaluate_radius(self._asdict(), log_det_ratio, count)
