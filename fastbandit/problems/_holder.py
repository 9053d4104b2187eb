"""Random functions with a given Hölder exponent.

The function is f(x) = 1/2 + sum_j a_j cos(w_j . (x - argmax)), with `OCTAVE_COUNT * dim` terms. In each
octave the frequency vectors w_j are orthogonal. The amplitudes a_j are proportional to |w_j|^-alpha, and sum
to 1/2.
"""

import math

import numpy as np
from numba import njit

from fastbandit._environment.objective import NumbaObjective
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_integer, check_scalar
from fastbandit.problems._base import NoiseLike, Problem
from fastbandit.theory import _compute_taylor_degree

MAX_DIM = 100
OCTAVE_COUNT = 12
MIN_FREQUENCY = 4  # in radians per unit length
DISTANCE_GRID_RATIO = 1.01  # between the consecutive distances at which the remainder is bounded


@njit
def _evaluate_cosine_sum(x: FloatArray, parameters: FloatArray) -> float:
    """Return f(x). `parameters` holds the argmax, and then each term's amplitude and frequency vector."""
    dim = len(x)
    total = 0.5
    for start in range(dim, len(parameters), dim + 1):
        phase = 0.0
        for axis in range(dim):
            phase += parameters[start + 1 + axis] * (x[axis] - parameters[axis])
        total += parameters[start] * math.cos(phase)
    return min(total, 1.0)  # rounding can take the sum above 1


def random_holder(dim: int = 1, *, alpha: float, noise: NoiseLike = 0.1, rng: Seed = None) -> Problem:
    """Create a random function on the unit cube with a given Hölder exponent.

    It is a sum of cosines whose amplitudes decrease as ``frequency ** -alpha``, so it is no smoother than
    `alpha` down to a scale of 1e-4. All terms have a maximum at one random point, where the function is 1.

    Parameters
    ----------
    dim : int, default=1
        The number of axes, at most 100.
    alpha : float
        The Hölder exponent, in (0, 32].
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.
    rng : int, numpy.random.Generator or None, default=None
        The source of randomness for the problem itself. The noise of a run does not depend on it.

    Returns
    -------
    Problem
        Its ``facts`` are ``reward_range``, ``alpha`` and a proven ``holder_constant``.

    Examples
    --------
    >>> import fastbandit as fb
    >>> problem = fb.problems.random_holder(2, alpha=1.5, rng=0)
    >>> policy = fb.UCBMeta(problem.space, noise=0.1, **problem.facts)
    >>> policy.alpha, round(problem.best, 9)
    (1.5, 1.0)
    """
    dim = check_integer("dim", dim, at_most=MAX_DIM)
    alpha = check_scalar("alpha", alpha, above=0, at_most=32)
    generator = np.random.default_rng(rng)
    argmax = generator.uniform(0.1, 0.9, dim)
    directions = np.vstack([np.linalg.qr(generator.normal(size=(dim, dim)))[0] for _ in range(OCTAVE_COUNT)])
    octaves = np.repeat(np.arange(OCTAVE_COUNT), dim) + generator.random(OCTAVE_COUNT * dim)
    frequencies = MIN_FREQUENCY * 2**octaves
    amplitudes = frequencies**-alpha / (2 * np.sum(frequencies**-alpha))
    frequency_vectors = frequencies[:, None] * directions
    parameters = np.append(argmax, np.column_stack([amplitudes, frequency_vectors]))
    return Problem(
        Box([(0, 1)] * dim),
        NumbaObjective("cosine_sum", _evaluate_cosine_sum, parameters),
        argmax,
        noise,
        reward_range=(0.0, 1.0),
        alpha=alpha,
        holder_constant=_compute_holder_constant(amplitudes, np.abs(frequency_vectors).sum(axis=1), alpha),
    )


def _compute_holder_constant(amplitudes: FloatArray, frequency_norms: FloatArray, alpha: float) -> float:
    """Return an upper bound on the Taylor remainder divided by distance ** alpha.

    Distances are in the maximum norm and `frequency_norms` in the 1-norm, so their product bounds the change
    of a term's phase.
    """
    degree = _compute_taylor_degree(alpha)
    step_count = math.ceil(math.log(frequency_norms.max()) / math.log(DISTANCE_GRID_RATIO))
    distances = DISTANCE_GRID_RATIO ** -np.arange(step_count + 1.0)
    phases = np.outer(distances, frequency_norms)
    remainders = phases**degree / math.factorial(degree) * np.minimum(phases / (degree + 1), 2)
    # The remainder increases with the distance, so the last factor covers the gaps in the grid. Below the
    # grid, the remainder has order degree + 1 >= alpha, so the quotient does not increase.
    return float(np.max(remainders @ amplitudes / distances**alpha) * DISTANCE_GRID_RATIO**alpha)
