"""Links from the linear predictor ``z = x @ theta`` to the mean reward, for `ConfidenceSequence`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.common.conversion import as_float
from fastbandit._core.common.limits import MAX_MAGNITUDE
from fastbandit._core.confidence import links as compiled
from fastbandit._serialization.registry import register
from fastbandit._typing import FloatArray
from fastbandit._utils.parameters import ParameterMixin

__all__ = ["CustomLink", "Identity", "Link", "Log", "Logistic"]

MIN_SLOPE = 1 / MAX_MAGNITUDE  # the smallest slope that a bound may divide by
# The predictors at which a `CustomLink` is checked, and the relative rounding error that the check allows.
CHECKED_PREDICTORS = np.linspace(-5, 5, 101)
MONOTONICITY_TOLERANCE = 1e-12


class Link(ParameterMixin, ABC):
    """The abstract base of the links in this module. To define another, use `CustomLink`."""

    _is_linear: ClassVar[bool] = False
    _is_canonical: ClassVar[bool] = False  # whether the slope is the variance of an exponential family

    def __init__(self) -> None:
        self._compiled = self._build_compiled()

    @abstractmethod
    def _build_compiled(self) -> compiled.Link:
        """Return the compiled link."""

    def mean(self, z: ArrayLike) -> FloatArray:
        """Evaluate the mean reward.

        Parameters
        ----------
        z : array_like
            The linear predictors.

        Returns
        -------
        ndarray
            The means, with the shape of `z`.
        """
        return self._evaluate(z)[0]

    def slope(self, z: ArrayLike) -> FloatArray:
        """Evaluate the derivative of the mean reward.

        Parameters
        ----------
        z : array_like
            The linear predictors.

        Returns
        -------
        ndarray
            The derivatives, with the shape of `z`.
        """
        return self._evaluate(z)[1]

    def _evaluate(self, z: ArrayLike) -> FloatArray:
        """Return the means and the slopes, stacked along a new first axis."""
        predictors = np.asarray(z, float)
        return self._compiled.evaluate_array(predictors.ravel()).reshape(2, *predictors.shape)


@register("Identity", "link")
class Identity(Link):
    """The link of linear regression: the mean is z."""

    _is_linear = True

    def _build_compiled(self) -> compiled.Link:
        return compiled.Identity()


@register("Logistic", "link")
class Logistic(Link):
    """The link of logistic regression: the mean is ``1 / (1 + exp(-z))``, and rewards lie in [0, 1].

    Examples
    --------
    >>> from fastbandit.links import Logistic
    >>> Logistic().mean([0]), Logistic().slope([0])
    (array([0.5]), array([0.25]))
    """

    _is_canonical = True

    def _build_compiled(self) -> compiled.Link:
        return compiled.Logistic()


@register("Log", "link")
class Log(Link):
    """The link of Poisson regression: the mean is ``exp(z)``, and rewards are counts."""

    _is_canonical = True

    def _build_compiled(self) -> compiled.Link:
        return compiled.Poisson()


@register("CustomLink", "link")
class CustomLink(Link):
    """A link that is defined by Python functions of one linear predictor.

    Parameters
    ----------
    function : callable
        The mean reward, which must be increasing.
    derivative : callable
        Its derivative, which must be nondecreasing below `steepest` and nonincreasing above it.
    steepest : float
        The inflection point of `function`. It may be infinite.

    Raises
    ------
    ValueError
        If `derivative` violates its conditions on a grid of predictors.
    """

    def __init__(
        self, *, function: Callable[[float], float], derivative: Callable[[float], float], steepest: float
    ) -> None:
        self.function = function
        self.derivative = derivative
        self.steepest = as_float(steepest, "steepest")
        super().__init__()
        self._check_derivative()

    def _build_compiled(self) -> compiled.Link:
        return compiled.PythonLink(self.function, self.derivative, self.steepest)

    def _check_derivative(self) -> None:
        slopes = self.slope(CHECKED_PREDICTORS)
        if not (central_slope := self.slope(0)) > 0:
            raise ValueError(
                f"derivative must be positive at 0, so that the risk is convex, got {central_slope:g}"
            )
        increments = np.diff(slopes)
        tolerance = MONOTONICITY_TOLERANCE * slopes.max()
        decreases_below = (CHECKED_PREDICTORS[1:] <= self.steepest) & (increments < -tolerance)
        increases_above = (CHECKED_PREDICTORS[:-1] >= self.steepest) & (increments > tolerance)
        if (is_invalid := decreases_below | increases_above).any():
            raise ValueError(
                f"derivative must be nondecreasing below steepest={self.steepest} and nonincreasing "
                f"above it, which fails at z={CHECKED_PREDICTORS[np.argmax(is_invalid)]:g}"
            )


BY_NAME: dict[str, type[Link]] = {"identity": Identity, "logistic": Logistic, "poisson": Log}
