"""The bump functions on [0, 1] from which lower bounds on regret are built.

The unit bump is exp(1 - 1 / (1 - u^2)) for |u| < 1, and 0 elsewhere. A bump with height h, center c and
half-width w is h times the unit bump at u = (x - c) / w.
"""

import math
from functools import cache

import numpy as np
from numba import njit

from fastbandit._environment.objective import NumbaObjective
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_integer, check_positive, check_scalar
from fastbandit.problems._base import NoiseLike, Problem
from fastbandit.theory import _compute_taylor_degree, bump_derivative

type Bump = tuple[float, float, float]  # height, center, half-width

BUMP_FIELD_COUNT = 3
GRID_SAFETY_FACTOR = 1.01  # covers the gap between a maximum on a grid and the supremum
BROAD_BUMP_CENTER = 0.75
BROAD_BUMP_HALF_WIDTH = 0.25


@njit
def _evaluate_bump_sum(x: FloatArray, parameters: FloatArray) -> float:
    """Return the sum of the bumps whose heights, centers and half-widths are interleaved in `parameters`."""
    total = 0.0
    for start in range(0, len(parameters), BUMP_FIELD_COUNT):
        height = parameters[start]
        center = parameters[start + 1]
        half_width = parameters[start + 2]
        u = (x[0] - center) / half_width
        if abs(u) < 1:
            total += height * math.exp(1 - 1 / (1 - u * u))
    return total


def _make_bump_sum(bumps: list[Bump]) -> NumbaObjective:
    return NumbaObjective("bump_sum", _evaluate_bump_sum, np.ravel(bumps))


@cache
def _compute_unit_holder_constant(alpha: float) -> float:
    """Return the Hölder constant of the unit bump, from the largest Taylor remainder quotient on a grid."""
    x = np.linspace(-1.5, 1.5, 1201)[:, None]
    steps = np.geomspace(0.002, 3, 400)
    taylor_polynomials = sum(
        bump_derivative(order, x) * steps**order / math.factorial(order)
        for order in range(_compute_taylor_degree(alpha) + 1)
    )
    remainders = np.abs(bump_derivative(0, x + steps) - taylor_polynomials)
    return GRID_SAFETY_FACTOR * float(np.max(remainders / steps**alpha))


def bump(*, alpha: float, width: float, noise: NoiseLike = 0.1, rng: Seed = None) -> Problem:
    """Create a function on [0, 1] that is zero except for one bump at a random position.

    The bump has height ``width ** alpha``, so bumps of all widths share one Hölder constant. The worst regret
    over widths therefore shows the minimax rate.

    Parameters
    ----------
    alpha : float
        The Hölder exponent, in (0, 4].
    width : float
        The length of the bump's support, from 1e-12 to 1.
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.
    rng : int, numpy.random.Generator or None, default=None
        The source of randomness for the problem itself. The noise of a run does not depend on it.

    Returns
    -------
    Problem
        Its ``facts`` are ``reward_range``, ``alpha`` and ``holder_constant``.

    Examples
    --------
    >>> import fastbandit as fb
    >>> fb.problems.bump(alpha=2, width=0.5, rng=0).best
    0.25
    """
    alpha = check_scalar("alpha", alpha, above=0, at_most=4)
    width = check_scalar("width", width, at_least=1e-12, at_most=1)
    center = np.random.default_rng(rng).uniform(width / 4, 1 - width / 4)
    return Problem(
        Box([(0, 1)]),
        _make_bump_sum([(width**alpha, center, width / 2)]),
        [center],
        noise,
        reward_range=(0.0, 1.0),
        alpha=alpha,
        holder_constant=2**alpha * _compute_unit_holder_constant(alpha),
    )


def hidden_bump(*, height: float, slot_count: int, slot_index: int, noise: NoiseLike = 0.5) -> Problem:
    """Create a hard instance for adaptation: a broad bump, and optionally a narrow and higher one.

    The broad bump covers the right half of [0, 1]. The left half is divided into equal slots, and the narrow
    bump covers one of them. `fastbandit.theory.hard_family` computes `height` and `slot_count` for a Sobolev
    ball.

    Parameters
    ----------
    height : float
        The height of the narrow bump. The broad bump has half this height.
    slot_count : int
        The number of slots.
    slot_index : int
        The slot of the narrow bump, from 1 to `slot_count`. With 0, there is no narrow bump.
    noise : float, fastbandit.noise.Noise or None, default=0.5
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        Its ``facts`` has only ``reward_range``.

    References
    ----------
    Yusha Liu, "Advancing Bandit Optimization for Generalized Structures", CMU-ML-25-113, 2025, section 3.9.1.

    Examples
    --------
    >>> import fastbandit as fb
    >>> problem = fb.problems.hidden_bump(height=0.5, slot_count=4, slot_index=1)
    >>> problem.argmax, problem.best, problem.mean(0.75)
    (array([0.0625]), 0.5, 0.25)
    """
    height = check_positive("height", height)
    slot_count = check_integer("slot_count", slot_count)
    slot_index = check_integer("slot_index", slot_index, at_least=0, at_most=slot_count)
    bumps = [(height / 2, BROAD_BUMP_CENTER, BROAD_BUMP_HALF_WIDTH)]
    argmax = BROAD_BUMP_CENTER
    if slot_index > 0:
        argmax = (slot_index - 0.5) / (2 * slot_count)
        bumps.append((height, argmax, 1 / (4 * slot_count)))
    return Problem(Box([(0, 1)]), _make_bump_sum(bumps), [argmax], noise, reward_range=(0.0, height))
