"""Arms whose mean reward is a function of the linear predictor x . theta."""

import numpy as np
from numba import njit

from fastbandit._environment.environment import Environment
from fastbandit._environment.objective import NumbaObjective
from fastbandit._spaces.arms import Arms
from fastbandit._spaces.base import MAX_DIM
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import (
    check_integer,
    check_memory_limit,
    check_option,
    check_positive,
    check_type,
)
from fastbandit.noise import Bernoulli, Poisson
from fastbandit.problems._base import NoiseLike, as_noise

POOL_FLOAT_COUNT = 2**21  # 16 MiB of time-varying arm sets, which are used cyclically
MIN_POOL_SIZE = 2  # in arm sets


@njit
def _evaluate_linear(x: FloatArray, theta: FloatArray) -> float:
    total = 0.0
    for axis in range(len(x)):
        total += x[axis] * theta[axis]
    return total


@njit
def _evaluate_logistic(x: FloatArray, theta: FloatArray) -> float:
    return 1 / (1 + np.exp(-_evaluate_linear(x, theta)))


@njit
def _evaluate_exponential(x: FloatArray, theta: FloatArray) -> float:
    return np.exp(_evaluate_linear(x, theta))


class LinearProblem(Environment):
    """An environment on arms, with its true parameter `theta`, whose norm is ``facts["norm_bound"]``."""

    theta: FloatArray
    facts: dict[str, float]


def random_linear(
    dim: int = 8,
    arms: int = 32,
    *,
    family: str = "linear",
    norm: float = 1.0,
    changing: bool = False,
    noise: NoiseLike = 0.1,
    rng: Seed = None,
) -> LinearProblem:
    """Create a generalized linear bandit with random arms of norm 1 and a random parameter.

    Parameters
    ----------
    dim : int, default=8
        The number of features, at most 10,000.
    arms : int, default=32
        The number of arms in each round.
    family : {"linear", "logistic", "poisson"}, default="linear"
        The reward distribution. With ``z = x @ theta``, the reward is z plus `noise`, Bernoulli with mean
        ``1 / (1 + exp(-z))``, or Poisson with mean ``exp(z)``.
    norm : float, default=1.0
        The Euclidean norm of ``theta``.
    changing : bool, default=False
        Whether the arm set is time-varying. The rounds then cycle through a pool of arm sets, which holds
        16 MiB of features, or two arm sets if that is more.
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise of the linear family. A float is the standard deviation of Gaussian noise.
    rng : int, numpy.random.Generator or None, default=None
        The source of randomness for the problem itself. The noise of a run does not depend on it.

    Returns
    -------
    Environment
        It also has the true parameter ``theta``, of shape (dim,), and ``facts`` with ``norm_bound``.

    Examples
    --------
    >>> import fastbandit as fb
    >>> problem = fb.problems.random_linear(3, arms=10, norm=2, rng=0)
    >>> problem.space.features.shape, problem.facts
    ((10, 3), {'norm_bound': 2.0})
    """
    dim = check_integer("dim", dim, at_most=MAX_DIM)
    arm_count = check_integer("arms", arms)
    check_memory_limit(f"arms={arm_count} with {dim=}", MIN_POOL_SIZE * arm_count * dim, "reduce arms or dim")
    families = {
        "linear": (_evaluate_linear, as_noise(noise)),
        "logistic": (_evaluate_logistic, Bernoulli()),
        "poisson": (_evaluate_exponential, Poisson()),
    }
    function, distribution = families[check_option("family", family, families)]
    norm = check_positive("norm", norm)
    check_type("changing", changing, bool, "a boolean")

    generator = np.random.default_rng(rng)
    theta = norm * _sample_unit_vectors(generator, dim)
    mean = NumbaObjective(family, function, theta)
    if changing:
        pool_size = max(MIN_POOL_SIZE, POOL_FLOAT_COUNT // (arm_count * dim))
        pool = _sample_unit_vectors(generator, pool_size, arm_count, dim)
        problem = LinearProblem(Arms(dim=dim, max_norm=1), mean=mean, noise=distribution, offers=pool)
    else:
        features = _sample_unit_vectors(generator, arm_count, dim)
        problem = LinearProblem(Arms(features), mean=mean, noise=distribution)
    problem.theta = theta
    problem.facts = {"norm_bound": norm}
    return problem


def _sample_unit_vectors(generator: np.random.Generator, *shape: int) -> FloatArray:
    """Return an array whose vectors along the last axis are uniform on the unit sphere."""
    vectors = generator.normal(size=shape)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
