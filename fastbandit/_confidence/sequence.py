"""`ConfidenceSequence` and its sets. `docs/algorithms/parametric.md` derives them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbandit import links, losses, tails
from fastbandit._confidence.factory import SequenceSpec, select_factory
from fastbandit._confidence.m_estimator import PenalizedRisk, minimize_quadratic
from fastbandit._confidence.radius import check_radius, check_ridge
from fastbandit._core.common.conversion import as_float_array
from fastbandit._core.common.limits import MAX_MAGNITUDE, MIN_DIVISOR, NORM_TOLERANCE
from fastbandit._core.common.lock import ReentrantLock
from fastbandit._serialization.derived_values import DerivedValues
from fastbandit._serialization.registry import register
from fastbandit._spaces.base import MAX_DIM, check_points
from fastbandit._typing import FloatArray
from fastbandit._utils.parameters import ParameterMixin
from fastbandit._utils.validation import (
    check_array,
    check_integer,
    check_memory_limit,
    check_option,
    check_positive,
    check_probability,
    check_scalar,
    check_type,
)

MATRIX_COUNT = 4  # the matrices of shape (dim, dim) that count toward the memory limit
BALL_MEMBERSHIP_TOLERANCE = 1e-9  # relative rounding error that `contains` allows on `norm_bound`


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """The set of theta with ``(theta - centre) @ matrix @ (theta - centre) <= radius**2``.

    Attributes
    ----------
    centre : ndarray of shape (dim,)
        The center of the set.
    matrix : ndarray of shape (dim, dim)
        The positive definite matrix of the quadratic form.
    radius : float
        The radius in the norm of `matrix`.
    """

    centre: FloatArray
    matrix: FloatArray
    radius: float


def _check_default_ridge(name: str, value: Any) -> float:
    """Accept any positive float, because the published default is not clipped as the parameter is."""
    return check_scalar(name, value, above=0, at_most=math.inf)


def _resolve_component[T](name: str, value: Any, classes: Mapping[str, type[T]]) -> T:
    """Return a default instance of the class that the string `value` names."""
    return classes[check_option(name, value, classes)]()


@register("ConfidenceSequence", "confidence")
class ConfidenceSequence(ParameterMixin):
    """Sets that all contain the parameter of a generalized linear model, with probability 1 - delta.

    The mean reward at features x is ``link.mean(x @ theta)``. Features may depend on the past in any way, and
    the sets may be inspected after every reward.

    Parameters
    ----------
    dim : int
        The number of features.
    loss : fastbandit.losses.Loss or str, default="squared"
        The loss of the M-estimator. The names are "squared", "huber", "pseudo_huber", "catoni_narrow" and
        "catoni_wide".
    link : fastbandit.links.Link or str, default="identity"
        The map from the linear predictor to the mean. The names are "identity", "logistic" and "poisson".
    tail : fastbandit.tails.Tail
        The condition that the noise satisfies.
    norm_bound : float
        A bound on the Euclidean norm of theta.
    delta : float, default=0.05
        The probability that any set of the sequence excludes theta.
    ridge : float, optional
        The estimate's penalty is ``ridge * theta @ theta / 2``. The default depends on `dim`, `norm_bound`
        and the variance of the noise.
    radius : {"tight", "published"} or float, default="tight"
        "tight" updates the set in one pass. "published" is the deviation bound of [1]_ with the constants
        of its sources. Except for least squares it stores every reward, and requires `max_norm` and, with
        the Huber loss, `horizon`. A number is a fixed radius, without a guarantee.
    max_norm : float, optional
        A bound on the Euclidean norm of the features.
    horizon : int, optional
        The number of rewards for which the published radius of the Huber loss is tuned.
    history : int, default=1_000_000
        The number of rewards to store for the exact `estimate` and for `influence`.

    Raises
    ------
    ValueError
        If no bound covers the combination, such as the squared loss with only a finite variance.

    References
    ----------
    .. [1] Yusha Liu, "Advancing Bandit Optimization for Generalized Structures: Algorithms and Theory",
       CMU-ML-25-113, 2025, chapter 4.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> sequence = fb.ConfidenceSequence(2, loss="huber", tail=fb.tails.FiniteVariance(0.5), norm_bound=2)
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 2))
    >>> sequence.update(X, X @ [1, -0.5] + 0.25 * rng.standard_t(3, 2000))
    >>> sequence.estimate.round(1)
    array([ 1. , -0.5])
    >>> sequence.contains([1, -0.5]), sequence.contains([0, 0])
    (True, False)
    """

    def __init__(
        self,
        dim: int,
        *,
        loss: losses.Loss | str = "squared",
        link: links.Link | str = "identity",
        tail: tails.Tail,
        norm_bound: float,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        max_norm: float | None = None,
        horizon: int | None = None,
        history: int = 1_000_000,
    ) -> None:
        self.dim = check_integer("dim", dim, at_most=MAX_DIM)
        check_memory_limit(f"dim={dim}", MATRIX_COUNT * self.dim**2, "use fewer features")
        self.loss = (
            loss if isinstance(loss, losses.Loss) else _resolve_component("loss", loss, losses.BY_NAME)
        )
        self.link = link if isinstance(link, links.Link) else _resolve_component("link", link, links.BY_NAME)
        check_type("tail", tail, tails.Tail, "one of fastbandit.tails, such as SubGaussian(1)")  # type: ignore[type-abstract]
        self.tail = tail
        self.norm_bound = check_positive("norm_bound", norm_bound)
        self.delta = check_probability("delta", delta)
        self.ridge = check_ridge(ridge)
        self.radius = check_radius(radius)
        self.max_norm = None if max_norm is None else check_scalar("max_norm", max_norm, at_least=0)
        self.horizon = None if horizon is None else check_integer("horizon", horizon)
        self.history = check_integer("history", history, at_least=0)
        self._factory = select_factory(
            SequenceSpec(
                dim=self.dim,
                loss=self.loss,
                link=self.link,
                tail=self.tail,
                norm_bound=self.norm_bound,
                radius=self.radius,
                max_norm=self.max_norm,
                horizon=self.horizon,
                history=self.history,
            )
        )
        self._lock = ReentrantLock()
        self._has_parent = False
        self._derived = DerivedValues()
        self._reset(self.horizon, 1.0)

    def _reset(self, horizon: int | None, delta_fraction: float) -> None:
        """Discard all observations, and use `delta_fraction` of the failure probability from now on."""
        self._ridge = self.ridge or self._derived.resolve(
            "ridge", self._factory.compute_default_ridge, _check_default_ridge
        )
        self._ellipsoid = self._factory.build_ellipsoid(self._ridge, self.delta * delta_fraction, horizon)

    def _check_observations(self, x: ArrayLike, y: ArrayLike) -> tuple[FloatArray, FloatArray]:
        features = check_points(x, self.dim)
        return features, check_array("y", as_float_array(y, "y").reshape(-1), len(features))

    def update(self, x: ArrayLike, y: ArrayLike) -> None:
        """Add observations, in the order in which they were made.

        Parameters
        ----------
        x : array_like of shape (dim,) or (n, dim)
            The features.
        y : float or array_like of shape (n,)
            The rewards.

        Raises
        ------
        ValueError
            If a row exceeds `max_norm`, a reward is impossible under the link, or a policy owns the
            sequence. No observation is added in these cases.
        """
        if self._has_parent:
            raise ValueError("this confidence sequence belongs to a policy; use the policy's observe")
        features, rewards = self._check_observations(x, y)
        if self.max_norm:
            norm = np.linalg.norm(features, axis=1).max(initial=0)
            if norm > self.max_norm * (1 + NORM_TOLERANCE):
                raise ValueError(f"x has a row of norm {norm:g}, above max_norm={self.max_norm}")
        with self._lock:
            self._ellipsoid.update(features, rewards)

    @property
    def count(self) -> int:
        """The number of observations."""
        return int(self._ellipsoid.observation_count)

    def _get_ellipsoid_state(self) -> tuple[FloatArray, FloatArray, float]:
        """Return the center, the inverse square root of the matrix, and the radius."""
        with self._lock:
            return self._ellipsoid.compute_current_set()

    @property
    def ellipsoid(self) -> Ellipsoid:
        """The current set, as an `Ellipsoid`. The parameter also lies in the ball of radius `norm_bound`."""
        center, inverse_sqrt, radius = self._get_ellipsoid_state()
        matrix_sqrt = np.linalg.inv(inverse_sqrt)
        return Ellipsoid(center, matrix_sqrt @ matrix_sqrt.T, radius)

    def contains(self, theta: ArrayLike) -> bool:
        """Test whether a parameter is in the current set.

        Parameters
        ----------
        theta : array_like of shape (dim,)
            The parameter.

        Returns
        -------
        bool
            Whether it is in both the ellipsoid and the ball of radius `norm_bound`.
        """
        center, inverse_sqrt, radius = self._get_ellipsoid_state()
        point = check_array("theta", theta, self.dim)
        distance = np.linalg.norm(np.linalg.solve(inverse_sqrt.T, point - center))
        is_in_ball = np.linalg.norm(point) <= self.norm_bound * (1 + BALL_MEMBERSHIP_TOLERANCE)
        return bool(distance <= radius and is_in_ball)

    def _predict_with_interval(
        self, features: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """Return the mean reward, its standard error by the delta method, and its lower and upper bounds."""
        with self._lock:
            predictors, widths, radius = self._ellipsoid.predict(features)
        limits = self.norm_bound * np.linalg.norm(features, axis=1)
        low = np.clip(predictors - radius * widths, -limits, limits)
        high = np.clip(predictors + radius * widths, -limits, limits)
        if self.link._is_linear:
            # A linear estimate is reported without clipping, so the interval is extended to contain it.
            low = np.minimum(low, predictors)
            high = np.maximum(high, predictors)
        else:
            predictors = np.clip(predictors, -limits, limits)
        means, slopes = self.link._evaluate(predictors)
        stds = slopes * (widths * self._factory.compute_std_per_width())
        return means, stds, self.link.mean(low), self.link.mean(high)

    def interval(self, x: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """Bound the mean reward. The bounds hold wherever the current set contains the parameter.

        Parameters
        ----------
        x : array_like of shape (dim,) or (n, dim)
            The features.

        Returns
        -------
        low, high : ndarray of shape (n,)
            The lower and upper confidence bounds.
        """
        return self._predict_with_interval(check_points(x, self.dim))[2:]

    def _build_risk(self) -> PenalizedRisk | None:
        """Return the risk of all observations, or None if they are not all stored."""
        history = self._ellipsoid.copy_history()
        return None if history is None else PenalizedRisk(self.loss, self.link, self._ridge, history)

    @property
    def estimate(self) -> FloatArray:
        """The M-estimate, of shape (dim,): the minimizer of the penalized risk within `norm_bound`.

        After more than `history` rewards it is the point of that ball that is nearest to the ellipsoid's
        center, in the ellipsoid's norm. For least squares the two are equal.
        """
        with self._lock:
            risk = self._build_risk()
            ellipsoid = self.ellipsoid
        if risk is not None:
            return risk.minimize(ellipsoid.centre, self.norm_bound)
        if np.linalg.norm(ellipsoid.centre) <= self.norm_bound:
            return ellipsoid.centre
        return minimize_quadratic(
            ellipsoid.matrix, ellipsoid.matrix @ ellipsoid.centre, MIN_DIVISOR, self.norm_bound
        )

    def influence(self, x: ArrayLike, y: ArrayLike) -> FloatArray:
        """Evaluate the influence function of the M-estimate.

        It is the derivative of `estimate` as weight shifts from all the data to one observation, if the norm
        bound is not active. A data-dependent scale or weight takes its value at the latest reward.

        Parameters
        ----------
        x : array_like of shape (dim,) or (n, dim)
            The features of the hypothetical observations.
        y : float or array_like of shape (n,)
            Their rewards.

        Returns
        -------
        ndarray of shape (n, dim)
            The influence of each observation.

        Raises
        ------
        ValueError
            If there have been more than `history` rewards, except for least squares.
        """
        features, rewards = self._check_observations(x, y)
        with self._lock:
            risk = self._build_risk()
            theta = self.estimate
            count = self.count
            _, inverse_sqrt, _ = self._get_ellipsoid_state()
        if risk is None and not self._factory.has_sufficient_statistics:
            raise ValueError(
                f"influence requires all {count} rewards, got history={self.history}; increase history"
            )
        weight = 1.0
        loss_scale = MAX_MAGNITUDE  # no clipping
        if risk is not None and count:
            weight = risk.history["weight"][-1]
            loss_scale = risk.history["loss_scale"][-1]
        residuals = self.link.mean(features @ theta) - rewards
        scores = weight * self.loss._evaluate(1, residuals, self.loss.scale or loss_scale)
        gradients = count * scores[:, None] * features + self._ridge * theta
        if risk is None:
            return -gradients @ inverse_sqrt.T @ inverse_sqrt
        return -np.linalg.solve(risk.compute_hessian(theta), gradients.T).T

    def _get_snapshot(self) -> dict[str, Any]:
        with self._lock:
            return {"ellipsoid": self._ellipsoid.get_state(), "derived": self._derived.get_state()}

    def __setstate__(self, snapshot: dict[str, Any]) -> None:
        if not self._derived.includes(snapshot["derived"]):
            self._derived.set_state(snapshot["derived"])
            self._reset(self.horizon, 1.0)
        self._ellipsoid.set_state(snapshot["ellipsoid"])
