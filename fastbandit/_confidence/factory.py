"""Validates a combination of loss, link, tail and radius, and builds its compiled ellipsoid."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from fastbandit import links, losses, tails
from fastbandit._confidence.published import build_heavy_oful_ellipsoid, build_light_tail_ellipsoid
from fastbandit._confidence.radius import MIN_RELATIVE_RIDGE, Radius, compute_default_ridge
from fastbandit._core.common.limits import MAX_BYTES
from fastbandit._core.confidence.ellipsoid import Ellipsoid, RidgeEllipsoid
from fastbandit._core.confidence.history import make_history_dtype
from fastbandit._core.confidence.links import MAX_LOG_RATE
from fastbandit._core.confidence.one_pass import LightTailEllipsoid, LikelihoodEllipsoid, RobustEllipsoid

PUBLISHED_RIDGE = 1.0  # the default of the published radii for the squared loss; it affects actions


@dataclass(frozen=True, kw_only=True)
class SequenceSpec:
    """The individually validated parameters of a `ConfidenceSequence` that select and shape its ellipsoid."""

    dim: int
    loss: losses.Loss
    link: links.Link
    tail: tails.Tail
    norm_bound: float
    radius: str | float
    max_norm: float | None
    horizon: int | None
    history: int

    def compute_dispersion(self) -> float:
        """Return the approximate ratio of the risk to the negative log-likelihood, near the origin."""
        slope = max(float(self.link.slope(0)), links.MIN_SLOPE)
        min_dispersion = MIN_RELATIVE_RIDGE * (self.norm_bound * (self.max_norm or 1)) ** 2
        return max(self.tail._compiled.get_variance(slope) / slope, min_dispersion)


class EllipsoidFactory(ABC):
    """Builds one kind of ellipsoid: at construction, at each restart and on loading."""

    # Whether the ellipsoid determines the exact M-estimate and its Hessian, so that no history is needed.
    has_sufficient_statistics: ClassVar[bool] = False

    def __init__(self, spec: SequenceSpec) -> None:
        self.spec = spec
        self.dispersion = spec.compute_dispersion()

    @abstractmethod
    def build_ellipsoid(self, ridge: float, delta: float, horizon: int | None) -> Ellipsoid:
        """Return an ellipsoid without observations."""

    def compute_default_ridge(self) -> float:
        """Return the ridge for `ridge=None`."""
        if self.spec.radius == "published":
            return PUBLISHED_RIDGE
        return compute_default_ridge(math.sqrt(self.dispersion), self.spec.norm_bound, self.spec.dim, 0)

    def compute_std_per_width(self) -> float:
        """Return the factor that converts a width to a standard error of the linear predictor.

        This default is for a design matrix with unit weights.
        """
        return math.sqrt(self.dispersion / float(self.spec.link.slope(0)))


class LeastSquaresFactory(EllipsoidFactory):
    """Ridge regression under sub-Gaussian noise, with any radius."""

    has_sufficient_statistics = True

    def __init__(self, spec: SequenceSpec, noise_scale: float) -> None:
        super().__init__(spec)
        self.noise_scale = noise_scale

    def build_ellipsoid(self, ridge: float, delta: float, horizon: int | None) -> Ellipsoid:
        radius = Radius.from_option(self.spec.radius, self.noise_scale, self.spec.norm_bound, ridge, delta)
        return RidgeEllipsoid(self.spec.dim, ridge, radius._asdict(), 0)


class OnePassFactory(EllipsoidFactory):
    """Any other combination, with the tight radius or a fixed one."""

    def build_ellipsoid(self, ridge: float, delta: float, horizon: int | None) -> Ellipsoid:
        spec = self.spec
        link = spec.link._compiled
        tail = spec.tail._compiled
        # The factor 2 allows for the spare capacity of a growable array.
        history_limit = MAX_BYTES // (2 * make_history_dtype(spec.dim).itemsize)
        options = {
            "ridge": ridge / self.dispersion,
            "norm_bound": spec.norm_bound,
            "delta": delta,
            "fixed_radius": None if isinstance(spec.radius, str) else spec.radius,
            "max_history": min(spec.history, history_limit),
        }
        if spec.loss._is_robust:
            return RobustEllipsoid(spec.dim, link, tail, spec.loss._compiled, spec.loss.scale, **options)
        ellipsoid_class = LikelihoodEllipsoid if spec.tail._defines_likelihood else LightTailEllipsoid
        return ellipsoid_class(spec.dim, link, tail, **options)

    def compute_std_per_width(self) -> float:
        return 1.0  # the weights are already inverse variances


class PublishedLightTailFactory(EllipsoidFactory):
    """The published radius for the squared loss."""

    def __init__(self, spec: SequenceSpec) -> None:
        super().__init__(spec)
        self.max_norm = _require_published_parameter("max_norm", spec.max_norm)

    def build_ellipsoid(self, ridge: float, delta: float, horizon: int | None) -> Ellipsoid:
        spec = self.spec
        return build_light_tail_ellipsoid(
            spec.dim,
            spec.loss,
            spec.link,
            spec.tail,
            norm_bound=spec.norm_bound,
            max_norm=self.max_norm,
            ridge=ridge,
            delta=delta,
        )


class HeavyOfulFactory(EllipsoidFactory):
    """The published radius for the Huber loss."""

    def __init__(self, spec: SequenceSpec) -> None:
        if not (
            type(spec.loss) is losses.Huber
            and spec.loss.scale is None
            and spec.link._is_linear
            and isinstance(spec.tail, tails.FiniteVariance)
        ):
            raise ValueError(
                "the only published radius for a robust loss is for Huber(), Identity() and FiniteVariance, "
                f"got loss={spec.loss!r}, link={spec.link!r} and tail={spec.tail!r}; use radius='tight'"
            )
        super().__init__(spec)
        self.noise_std = spec.tail.std
        self.max_norm = _require_published_parameter("max_norm", spec.max_norm)
        self.horizon = _require_published_parameter("horizon", spec.horizon)

    def build_ellipsoid(self, ridge: float, delta: float, horizon: int | None) -> Ellipsoid:
        return build_heavy_oful_ellipsoid(
            self.spec.dim,
            self.spec.loss,
            self.spec.link,
            noise_std=self.noise_std,
            norm_bound=self.spec.norm_bound,
            max_norm=self.max_norm,
            ridge=ridge,
            delta=delta,
            horizon=horizon or self.horizon,
        )

    def compute_default_ridge(self) -> float:
        return self.spec.dim / self.spec.norm_bound**2

    def compute_std_per_width(self) -> float:
        return 1.0  # the weights are already inverse variances


def select_factory(spec: SequenceSpec) -> EllipsoidFactory:
    """Return the factory for `spec`, or raise `ValueError` if no bound covers the combination."""
    _check_compatibility(spec)
    is_robust = spec.loss._is_robust
    if not is_robust and spec.link._is_linear and isinstance(spec.tail, tails.SubGaussian):
        return LeastSquaresFactory(spec, spec.tail.scale)
    if spec.radius != "published":
        return OnePassFactory(spec)
    return HeavyOfulFactory(spec) if is_robust else PublishedLightTailFactory(spec)


def _check_compatibility(spec: SequenceSpec) -> None:
    if not (spec.tail._bounds_cgf or spec.loss._is_robust):
        raise ValueError(
            f"loss={spec.loss!r} requires an exponential tail bound, but tail={spec.tail!r} bounds only the "
            "variance; use a robust loss, such as loss='huber'"
        )
    if spec.tail._uses_link_variance and not spec.link._is_canonical:
        raise ValueError(
            f"tail={spec.tail!r} takes its variance from a logistic or Poisson link, got link={spec.link!r}; "
            "use a tail with an explicit variance"
        )
    if isinstance(spec.link, links.Log) and spec.norm_bound * (spec.max_norm or 0) > MAX_LOG_RATE:
        raise ValueError(
            f"norm_bound times max_norm must be at most {MAX_LOG_RATE} for Poisson rates, got "
            f"norm_bound={spec.norm_bound} and max_norm={spec.max_norm}; reduce norm_bound"
        )


def _require_published_parameter[T: float](name: str, value: T | None) -> T:
    if not value:
        raise ValueError(
            f"radius='published' requires a positive {name} with this loss, link and tail, got {value}; "
            f"pass {name}, or use radius='tight'"
        )
    return value
