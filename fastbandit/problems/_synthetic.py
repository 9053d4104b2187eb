"""Synthetic test functions of global optimization. Each cost is mapped to a mean reward in [0, 1]."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numba import njit

from fastbandit._environment.objective import NumbaObjective
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray
from fastbandit._utils.validation import check_integer
from fastbandit.problems._base import NoiseLike, Problem

type Cost = Callable[[FloatArray], float]

MAX_DIM = 1000


@cache
def _compile_reward(cost: Cost) -> Callable[[FloatArray, FloatArray], float]:
    """Return a Numba function that maps `cost` linearly from (min_cost, max_cost) to (1, 0)."""

    @njit
    def evaluate_reward(x: FloatArray, cost_range: FloatArray) -> float:
        min_cost = cost_range[0]
        max_cost = cost_range[1]
        # The argmin is known to finite precision, so the cost can be slightly below `min_cost`.
        return min(1.0, (max_cost - cost(x)) / (max_cost - min_cost))

    return evaluate_reward


def _make_problem(
    cost: Cost,
    bounds: Sequence[tuple[float, float]],
    *,
    argmin: Sequence[float],
    max_cost: float,
    noise: NoiseLike,
) -> Problem:
    """Return the problem whose mean reward is 1 at `argmin`, and 0 at the upper bound `max_cost`."""
    min_cost = cost(np.array(argmin, float))
    mean = NumbaObjective("normalized_cost", _compile_reward(cost), [min_cost, max_cost])
    return Problem(Box(bounds), mean, argmin, noise, reward_range=(0.0, 1.0))


@njit
def _evaluate_garland(x: FloatArray) -> float:
    return x[0] * (x[0] - 1) * (4 - math.sqrt(abs(math.sin(60 * x[0]))))


def garland(*, noise: NoiseLike = 0.1) -> Problem:
    """Create the garland function, which has many cusps of nearly equal height.

    It is ``x (1 - x) (4 - sqrt(abs(sin(60 x))))`` on [0, 1].

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    return _make_problem(_evaluate_garland, [(0, 1)], argmin=[math.pi / 6], max_cost=0, noise=noise)


@njit
def _evaluate_two_sines(x: FloatArray) -> float:
    return -math.sin(13 * x[0]) * math.sin(27 * x[0])


def two_sines(*, noise: NoiseLike = 0.1) -> Problem:
    """Create a product of two sines, which is smooth and has several high local maxima.

    It is ``sin(13 x) sin(27 x)`` on [0, 1].

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    return _make_problem(_evaluate_two_sines, [(0, 1)], argmin=[0.8675262083], max_cost=1, noise=noise)


@njit
def _evaluate_forrester(x: FloatArray) -> float:
    return (6 * x[0] - 2) ** 2 * math.sin(12 * x[0] - 4)


def forrester(*, noise: NoiseLike = 0.1) -> Problem:
    """Create the Forrester function, which is smooth and has a broad suboptimal local maximum.

    The cost is ``(6 x - 2) ** 2 sin(12 x - 4)`` on [0, 1].

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    return _make_problem(_evaluate_forrester, [(0, 1)], argmin=[0.7572487578], max_cost=16, noise=noise)


@njit
def _evaluate_cusp(x: FloatArray) -> float:
    return math.sqrt(abs(x[0] - 0.3))


def cusp(*, noise: NoiseLike = 0.1) -> Problem:
    """Create a one-dimensional function whose maximum is a square-root cusp.

    The cost is ``sqrt(abs(x - 0.3))`` on [0, 1].

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    return _make_problem(_evaluate_cusp, [(0, 1)], argmin=[0.3], max_cost=math.sqrt(0.7), noise=noise)


@njit
def _evaluate_branin(x: FloatArray) -> float:
    t = x[0] / math.pi
    return (x[1] - 1.275 * t * t + 5 * t - 6) ** 2 + (10 - 1.25 / math.pi) * math.cos(x[0]) + 10


def branin(*, noise: NoiseLike = 0.1) -> Problem:
    """Create the two-dimensional Branin function, a curved ridge with three global maxima.

    The box is [-5, 10] x [0, 15].

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    return _make_problem(
        _evaluate_branin, [(-5, 10), (0, 15)], argmin=[math.pi, 2.275], max_cost=309, noise=noise
    )


@njit
def _evaluate_himmelblau(x: FloatArray) -> float:
    return (x[0] * x[0] + x[1] - 11) ** 2 + (x[1] * x[1] + x[0] - 7) ** 2


def himmelblau(*, noise: NoiseLike = 0.1) -> Problem:
    """Create the two-dimensional Himmelblau function, a quartic with four global maxima.

    The box is [-5, 5] on both axes.

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    return _make_problem(_evaluate_himmelblau, [(-5, 5)] * 2, argmin=[3, 2], max_cost=890, noise=noise)


@njit
def _evaluate_ackley(x: FloatArray) -> float:
    mean_square = 0.0
    mean_cosine = 0.0
    for value in x:
        mean_square += value * value / len(x)
        mean_cosine += math.cos(2 * math.pi * value) / len(x)
    return -20 * math.exp(-math.sqrt(mean_square) / 5) - math.exp(mean_cosine)


def ackley(dim: int = 2, *, noise: NoiseLike = 0.1) -> Problem:
    """Create the Ackley function, a cone with periodic local maxima.

    The box is [-3.7, 5] on each axis. It is asymmetric, so that the maximum at 0 is on no regular grid.

    Parameters
    ----------
    dim : int, default=2
        The number of axes, at most 1,000.
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    dim = check_integer("dim", dim, at_most=MAX_DIM)
    return _make_problem(
        _evaluate_ackley, [(-3.7, 5)] * dim, argmin=[0] * dim, max_cost=-21 / math.e, noise=noise
    )


@njit
def _evaluate_rastrigin(x: FloatArray) -> float:
    total = 0.0
    for value in x:
        total += value * value - 10 * math.cos(2 * math.pi * value)
    return total


def rastrigin(dim: int = 2, *, noise: NoiseLike = 0.1) -> Problem:
    """Create the Rastrigin function, a concave quadratic with a lattice of local maxima.

    The box is [-1.7, 2] on each axis. It is asymmetric, so that the maximum at 0 is on no regular grid.

    Parameters
    ----------
    dim : int, default=2
        The number of axes, at most 1,000.
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    dim = check_integer("dim", dim, at_most=MAX_DIM)
    return _make_problem(
        _evaluate_rastrigin, [(-1.7, 2)] * dim, argmin=[0] * dim, max_cost=13 * dim, noise=noise
    )


@njit
def _evaluate_hartmann(x: FloatArray, precisions: FloatArray, centers: FloatArray) -> float:
    total = 0.0
    for term, weight in enumerate(HARTMANN_WEIGHTS):
        exponent = 0.0
        for axis in range(len(x)):
            exponent += precisions[term, axis] * (x[axis] - centers[term, axis]) ** 2
        total -= weight * math.exp(-exponent)
    return total


# Each matrix has one row for each of the four terms.
HARTMANN_WEIGHTS = (1.0, 1.2, 3.0, 3.2)
HARTMANN3_PRECISIONS = np.tile([[3, 10, 30], [0.1, 10, 35]], (2, 1))
HARTMANN3_CENTERS = np.array(
    [[0.3689, 0.117, 0.2673], [0.4699, 0.4387, 0.747], [0.1091, 0.8732, 0.5547], [0.0381, 0.5743, 0.8828]]
)
HARTMANN6_PRECISIONS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
HARTMANN6_CENTERS = np.array(
    [
        [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.665],
        [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
)


@njit
def _evaluate_hartmann3(x: FloatArray) -> float:
    return _evaluate_hartmann(x, HARTMANN3_PRECISIONS, HARTMANN3_CENTERS)


@njit
def _evaluate_hartmann6(x: FloatArray) -> float:
    return _evaluate_hartmann(x, HARTMANN6_PRECISIONS, HARTMANN6_CENTERS)


def hartmann3(*, noise: NoiseLike = 0.1) -> Problem:
    """Create the three-dimensional Hartmann function, a sum of four Gaussian bumps.

    The box is the unit cube.

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    argmin = [0.11458888, 0.55564889, 0.85254698]
    return _make_problem(_evaluate_hartmann3, [(0, 1)] * 3, argmin=argmin, max_cost=0, noise=noise)


def hartmann6(*, noise: NoiseLike = 0.1) -> Problem:
    """Create the six-dimensional Hartmann function, a sum of four Gaussian bumps.

    The box is the unit cube. The second highest local maximum is close to the global one in value.

    Parameters
    ----------
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.

    Returns
    -------
    Problem
        The function, scaled to mean rewards in [0, 1] with maximum 1.
    """
    argmin = [0.20168951, 0.15001069, 0.47687397, 0.27533243, 0.31165162, 0.65730053]
    return _make_problem(_evaluate_hartmann6, [(0, 1)] * 6, argmin=argmin, max_cost=0, noise=noise)
