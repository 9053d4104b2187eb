"""Regret rates, and the hard instances of the lower bound on adaptation.

An exponent a stands for regret of order ``T ** a`` in T rounds, up to logarithmic factors. "Smoothness" is
the exponent alpha of a Hölder space, or the parameter nu of a Matérn space.

Numbers of theorems, sections and tables refer to Yusha Liu, "Advancing Bandit Optimization for Generalized
Structures", CMU-ML-25-113, 2025.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._typing import FloatArray
from fastbandit._utils.validation import check_integer, check_positive, check_scalar

__all__ = [
    "HardFamily",
    "adaptation_lower_bound",
    "adaptation_lower_exponent",
    "bump_derivative",
    "bump_seminorm",
    "corral_exponent",
    "gp_ucb_exponent",
    "hard_family",
    "minimax_exponent",
    "rbbe_exponent",
]

MAX_BUMP_ORDER = 6
MIN_BUMP_DENOMINATOR = 1e-4  # a lower limit of 1 - x^2, at which every derivative underflows to 0
QUADRATURE_POINT_COUNT = 20_001
MAX_EMBEDDING_NU = 32
# At an integer nu, the Taylor remainder has a logarithmic factor, so alpha is reduced. This affects actions.
INTEGER_NU_MARGIN = 0.05


def _compute_taylor_degree(alpha: float) -> int:
    """Return the Taylor degree for the Hölder exponent `alpha`: the largest integer below it."""
    return math.ceil(alpha) - 1


def _compute_matern_holder_parameters(nu: float, scaled_lengths: FloatArray) -> tuple[float, float]:
    """Return the Hölder exponent and constant, in the unit cube, of functions with Matérn norm at most 1.

    `scaled_lengths` has the length of each axis of the box, divided by its length scale. The bound is derived
    in `docs/algorithms/kernel.md`.
    """
    nu = check_scalar("nu", nu, at_most=MAX_EMBEDDING_NU)
    alpha = nu - INTEGER_NU_MARGIN if nu.is_integer() else nu
    degree = _compute_taylor_degree(alpha)
    spectral_constant = 2 * math.sqrt(math.pi) * math.gamma(nu + 0.5) / math.gamma(nu)
    remainder_constant = 1 / (
        2 * alpha * math.factorial(degree) * math.gamma(2 * alpha - degree) * abs(math.sin(math.pi * alpha))
    )
    diagonal = math.sqrt(2 * nu) * float(np.linalg.norm(scaled_lengths))
    return alpha, math.sqrt(spectral_constant * remainder_constant) * diagonal**alpha


def minimax_exponent(smoothness: float, dim: int = 1) -> float:
    """Return the lowest possible regret exponent when the smoothness is known.

    Parameters
    ----------
    smoothness : float
        The Hölder alpha or the Matérn nu.
    dim : int, default=1
        The number of dimensions.

    Returns
    -------
    float
        ``(dim + smoothness) / (dim + 2 * smoothness)``.

    References
    ----------
    Liu (2025), Table 3.1.

    Examples
    --------
    >>> from fastbandit import theory
    >>> theory.minimax_exponent(2)
    0.6
    """
    smoothness = check_positive("smoothness", smoothness)
    dim = check_integer("dim", dim)
    return (dim + smoothness) / (dim + 2 * smoothness)


def gp_ucb_exponent(nu: float, dim: int = 1) -> float:
    """Return the regret exponent that is proven for GP-UCB with a Matérn kernel.

    Parameters
    ----------
    nu : float
        The smoothness of the kernel.
    dim : int, default=1
        The number of dimensions.

    Returns
    -------
    float
        The exponent. A value of 1 or more is vacuous.

    References
    ----------
    Liu (2025), section 3.5.1.
    """
    return minimax_exponent(nu, dim) + dim / (2 * dim + 4 * nu)


def adaptation_lower_exponent(smoothness: float, tuned_for: float, dim: int = 1) -> float:
    """Return the lowest regret exponent at `smoothness` of any policy that is optimal at `tuned_for`.

    The bound is proven for Matérn spaces if `dim` is 1, and for Hölder spaces if `tuned_for` is at most 1.

    Parameters
    ----------
    smoothness : float
        The true smoothness.
    tuned_for : float
        The smoothness at which the policy attains the minimax exponent.
    dim : int, default=1
        The number of dimensions.

    Returns
    -------
    float
        The exponent. It exceeds the minimax exponent if `smoothness` is below `tuned_for`.

    References
    ----------
    Liu (2025), Corollary 16.

    A. Locatelli and A. Carpentier, "Adaptivity to smoothness in X-armed bandits", COLT 2018, Theorem 3.
    """
    if check_positive("smoothness", smoothness) >= check_positive("tuned_for", tuned_for):
        return minimax_exponent(smoothness, dim)
    return 1 - minimax_exponent(tuned_for, dim) * smoothness / (smoothness + dim)


def corral_exponent(smoothness: float, tuned_for: float, dim: int = 1) -> float:
    """Return the regret exponent of Corral over bases for a grid of smoothness values.

    Parameters
    ----------
    smoothness : float
        The true smoothness.
    tuned_for : float
        The smoothness for which the learning rate is set.
    dim : int, default=1
        The number of dimensions.

    Returns
    -------
    float
        The exponent. It matches `adaptation_lower_exponent` if `smoothness` is at most `tuned_for`.

    References
    ----------
    Liu (2025), Theorems 8 and 18.
    """
    return max(adaptation_lower_exponent(smoothness, tuned_for, dim), minimax_exponent(tuned_for, dim))


def rbbe_exponent(nu: float) -> float:
    """Return the regret exponent of regret bound balancing and elimination over Matérn spaces.

    Parameters
    ----------
    nu : float
        The true smoothness.

    Returns
    -------
    float
        The exponent in one dimension.

    References
    ----------
    Liu (2025), Theorem 21.
    """
    nu = check_positive("nu", nu)
    return (1 + 4 * nu + 2 * nu**2) / (1 + 2 * nu) ** 2


def bump_derivative(order: int, x: ArrayLike) -> FloatArray:
    """Evaluate a derivative of the bump ``exp(1 - 1 / (1 - x**2))``, which is 0 outside (-1, 1).

    Parameters
    ----------
    order : int
        The order of the derivative, from 0 to 6. Order 0 is the bump itself, whose maximum is 1.
    x : array_like
        The arguments.

    Returns
    -------
    ndarray
        The values, with the shape of `x`.
    """
    order = check_integer("order", order, at_least=0, at_most=MAX_BUMP_ORDER)
    # The k-th derivative is the bump times a polynomial `numerator`, divided by (1 - x^2)^(2k).
    u = np.polynomial.Polynomial([0, 1])
    numerator = np.polynomial.Polynomial([1])
    for k in range(order):
        numerator = numerator.deriv() * (1 - u**2) ** 2 + numerator * (4 * k * u * (1 - u**2) - 2 * u)
    points = np.asarray(x, float)
    denominator = np.maximum(1 - np.square(points), MIN_BUMP_DENOMINATOR)
    return numerator(points) * np.exp(1 - 1 / denominator - 2 * order * np.log(denominator))


@cache
def bump_seminorm(order: int) -> float:
    """Return the Sobolev seminorm of the bump.

    Parameters
    ----------
    order : int
        The order of the seminorm, from 0 to 6.

    Returns
    -------
    float
        The L2 norm of `bump_derivative` of that order.
    """
    x, step = np.linspace(-1, 1, QUADRATURE_POINT_COUNT, retstep=True)
    return math.sqrt(step * np.sum(bump_derivative(order, x) ** 2))


class HardFamily(NamedTuple):
    """The arguments of `problems.hidden_bump` that define a family of hard instances.

    Attributes
    ----------
    height : float
        The height of the narrow bump. The broad bump has half this height.
    slot_count : int
        The number of disjoint intervals, one of which contains the narrow bump.
    """

    height: float
    slot_count: int


def hard_family(order: int, seminorm: float, smooth_regret: float) -> HardFamily:
    """Return the hard instances for a policy whose regret on smooth functions is `smooth_regret`.

    Parameters
    ----------
    order : int
        The order of the Sobolev ball that contains all instances, from 1 to 6.
    seminorm : float
        The radius of that ball.
    smooth_regret : float
        The policy's expected regret on the instance without a narrow bump.

    Returns
    -------
    HardFamily
        The height and the number of slots.

    Raises
    ------
    ValueError
        If the family would have fewer than two slots.

    References
    ----------
    Liu (2025), section 3.9.1. The constants are corrected as the manual's differences from the thesis list.

    Examples
    --------
    >>> from fastbandit import theory
    >>> family = theory.hard_family(order=1, seminorm=3, smooth_regret=2)
    >>> round(family.height, 2), family.slot_count
    (0.18, 22)
    """
    exponent = 2 * check_integer("order", order, at_most=MAX_BUMP_ORDER) - 1
    # The family is in the ball if height^2 (slot_count^exponent + 1/4) is at most this bound. The broad bump,
    # which every instance has, contributes the 1/4.
    energy_bound = (check_positive("seminorm", seminorm) / (2**exponent * bump_seminorm(order))) ** 2
    regret_term = (64 * check_positive("smooth_regret", smooth_regret)) ** exponent
    height = (energy_bound / regret_term) ** (1 / (exponent + 2))
    slot_count = math.floor(max(energy_bound / height**2 - 0.25, 0) ** (1 / exponent))
    if slot_count < 2:
        raise ValueError(
            f"a hard family needs at least 2 slots, got {slot_count} with {seminorm=} and {smooth_regret=}; "
            "increase either"
        )
    return HardFamily(height, slot_count)


def adaptation_lower_bound(order: int, seminorm: float, smooth_regret: float, horizon: int) -> float:
    """Return the regret that low regret on smooth functions forces on some function of a Sobolev ball.

    The bound holds for noise of variance 1/4, and for every policy whose regret is at most `smooth_regret`
    on a smoother ball that contains the broad bump.

    Parameters
    ----------
    order : int
        The order of the Sobolev ball, from 1 to 6.
    seminorm : float
        Its radius.
    smooth_regret : float
        A bound on the policy's expected regret on the smoother ball.
    horizon : int
        The number of rounds.

    Returns
    -------
    float
        A lower bound on the expected regret on some instance of `hard_family`.

    References
    ----------
    Liu (2025), Theorem 14, and its Sobolev form, Theorem 22.
    """
    return check_integer("horizon", horizon) * hard_family(order, seminorm, smooth_regret).height / 8
