"""Loss functions of a residual, for `ConfidenceSequence`.

A robust loss has a `scale`, beyond which its score grows more slowly than the residual. With ``scale=None``,
a confidence sequence sets each reward's scale from the data, as in adaptive Huber regression. A fixed scale
is valid too, but the set then stops shrinking at about the bias that clipping can cause.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.confidence import losses as compiled
from fastbandit._serialization.registry import register
from fastbandit._typing import FloatArray
from fastbandit._utils.parameters import ParameterMixin
from fastbandit._utils.validation import check_positive

__all__ = ["CatoniNarrow", "CatoniWide", "CustomLoss", "Huber", "Loss", "PseudoHuber", "Squared"]

# The residuals at which a `CustomLoss` is checked, and the rounding error that the checks allow.
CHECKED_RESIDUALS = np.geomspace(1e-3, 1e3, 61)
MONOTONICITY_TOLERANCE = 1e-12
SCORE_BOUND_TOLERANCE = 1e-9


class Loss(ParameterMixin, ABC):
    """The abstract base of the losses in this module. To define another, use `CustomLoss`.

    Parameters
    ----------
    scale : float, optional
        The residual at which the loss departs from the squared loss. Without it, the methods of this class
        use 1, and a confidence sequence chooses it from the data.
    """

    _is_robust: ClassVar[bool] = True  # whether the one-pass bound needs only a finite variance

    def __init__(self, scale: float | None = None) -> None:
        self.scale = None if scale is None else check_positive("scale", scale)
        self._compiled = self._build_compiled()

    @abstractmethod
    def _build_compiled(self) -> compiled.Loss:
        """Return the loss at unit scale."""

    def value(self, residual: ArrayLike) -> FloatArray:
        """Evaluate the loss.

        Parameters
        ----------
        residual : array_like
            The residuals.

        Returns
        -------
        ndarray
            The losses, with the shape of `residual`.
        """
        return self._evaluate(0, residual, self.scale or 1.0)

    def score(self, residual: ArrayLike) -> FloatArray:
        """Evaluate the first derivative of the loss.

        Parameters
        ----------
        residual : array_like
            The residuals.

        Returns
        -------
        ndarray
            The derivatives, with the shape of `residual`.
        """
        return self._evaluate(1, residual, self.scale or 1.0)

    def curvature(self, residual: ArrayLike) -> FloatArray:
        """Evaluate the second derivative of the loss.

        Parameters
        ----------
        residual : array_like
            The residuals.

        Returns
        -------
        ndarray
            The second derivatives, with the shape of `residual`.
        """
        return self._evaluate(2, residual, self.scale or 1.0)

    def _evaluate(self, order: int, residual: ArrayLike, scale: FloatArray | float) -> FloatArray:
        """Return the derivative of this `order` of scale^2 loss(residual / scale)."""
        scaled = np.asarray(residual, float) / scale
        unit_values = self._compiled.evaluate_array(scaled.ravel(), order)
        return scale ** (2 - order) * unit_values.reshape(scaled.shape)


@register("Squared", "loss")
class Squared(Loss):
    """Half the squared residual."""

    _is_robust = False

    def __init__(self) -> None:
        super().__init__()

    def _build_compiled(self) -> compiled.Loss:
        return compiled.Squared()


@register("Huber", "loss")
class Huber(Loss):
    """The loss that is quadratic up to the scale, and linear beyond it.

    Parameters
    ----------
    scale : float, optional
        The residual at which the score is clipped. By default it is chosen from the data.

    Examples
    --------
    >>> from fastbandit.losses import Huber
    >>> Huber(2).score([-5, 1, 5])
    array([-2.,  1.,  2.])
    """

    def _build_compiled(self) -> compiled.Loss:
        return compiled.Huber()


@register("PseudoHuber", "loss")
class PseudoHuber(Loss):
    """A smooth Huber loss, whose score at unit scale is ``z / sqrt(1 + z**2)``.

    Parameters
    ----------
    scale : float, optional
        The supremum of the score. By default it is chosen from the data.
    """

    def _build_compiled(self) -> compiled.Loss:
        return compiled.PseudoHuber()


@register("CatoniNarrow", "loss")
class CatoniNarrow(Loss):
    """The loss with Catoni's narrowest influence function.

    Its score [1]_ is ``-log(1 - z + z**2 / 2)`` for z in [0, 1], and ``log(2)`` beyond.

    Parameters
    ----------
    scale : float, optional
        The unit of z. By default it is chosen from the data.

    References
    ----------
    .. [1] O. Catoni, "Challenging the empirical mean and empirical variance: a deviation study", 2012.
    """

    def _build_compiled(self) -> compiled.Loss:
        return compiled.CatoniNarrow()


@register("CatoniWide", "loss")
class CatoniWide(Loss):
    """The loss with Catoni's widest influence function.

    Its score [1]_ is ``log(1 + z + z**2 / 2)`` for nonnegative z.

    Parameters
    ----------
    scale : float, optional
        The unit of z. By default it is chosen from the data.

    References
    ----------
    .. [1] O. Catoni, "Challenging the empirical mean and empirical variance: a deviation study", 2012.
    """

    def _build_compiled(self) -> compiled.Loss:
        return compiled.CatoniWide()


@register("CustomLoss", "loss")
class CustomLoss(Loss):
    """A loss that is defined by Python functions of one residual at unit scale.

    Parameters
    ----------
    unit_value : callable
        The loss.
    unit_score : callable
        Its derivative. It must be odd and nondecreasing, and satisfy ``0 < unit_score(z) <= z`` for z > 0.
    unit_curvature : callable
        Its second derivative.
    scale : float, optional
        The unit of the residual. By default it is chosen from the data.

    Raises
    ------
    ValueError
        If `unit_score` violates its conditions on a grid of residuals.
    """

    def __init__(
        self,
        *,
        unit_value: Callable[[float], float],
        unit_score: Callable[[float], float],
        unit_curvature: Callable[[float], float],
        scale: float | None = None,
    ) -> None:
        self.unit_value = unit_value
        self.unit_score = unit_score
        self.unit_curvature = unit_curvature
        super().__init__(scale)
        self._check_score()

    def _build_compiled(self) -> compiled.Loss:
        return compiled.PythonLoss(self.unit_value, self.unit_score, self.unit_curvature)

    def _check_score(self) -> None:
        scores = self._compiled.evaluate_array(CHECKED_RESIDUALS, 1)
        is_odd = np.isclose(self._compiled.evaluate_array(-CHECKED_RESIDUALS, 1), -scores)
        is_increasing = (scores > 0) & (np.diff(scores, prepend=0) >= -MONOTONICITY_TOLERANCE)
        is_bounded = scores <= CHECKED_RESIDUALS * (1 + SCORE_BOUND_TOLERANCE)
        for is_valid, requirement in (
            (is_odd, "odd, so that the loss is symmetric"),
            (is_increasing, "positive and nondecreasing for z > 0, so that the risk is convex"),
            (is_bounded, "at most z (divide the loss by its curvature at 0)"),
        ):
            if not is_valid.all():
                index = np.argmin(is_valid)
                raise ValueError(
                    f"unit_score must be {requirement}, "
                    f"got {scores[index]:g} at z={CHECKED_RESIDUALS[index]:g}"
                )


BY_NAME: dict[str, type[Loss]] = {
    "squared": Squared,
    "huber": Huber,
    "pseudo_huber": PseudoHuber,
    "catoni_narrow": CatoniNarrow,
    "catoni_wide": CatoniWide,
}
