"""Random functions with a known norm in a reproducing kernel Hilbert space (RKHS).

The function is f(x) = sum_j w_j k(x, c_j). Its squared norm is w' K w, where K is the kernel matrix of the
centers c_j, and |f(x)| is at most its norm times sqrt(k(x, x)).
"""

import math
from typing import Any

import numpy as np
lazy from scipy.optimize import minimize

from fastbandit._environment.objective import KernelExpansion
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_integer, check_positive
from fastbandit.kernels import Matern, check_kernel, compile_kernel
from fastbandit.problems._base import NoiseLike, Problem

MAX_DIM = 8  # the search for the maximum is unreliable in more dimensions
MAX_CENTER_COUNT = 1000
SEARCH_POINT_COUNT = 2**15
SEARCH_START_COUNT = 8  # the best search points, from which local searches start


def random_rkhs(
    dim: int = 1,
    *,
    kernel: Any = None,
    norm: float = 1.0,
    centres: int = 16,
    noise: NoiseLike = 0.1,
    rng: Seed = None,
) -> Problem:
    """Create a random sum of kernel functions on the unit cube, with a given RKHS norm.

    The maximum is found numerically, by local searches from every center and from the best of 32,768
    low-discrepancy points.

    Parameters
    ----------
    dim : int, default=1
        The number of axes, at most 8.
    kernel : kernel, optional
        A kernel, as for `fastbandit.GPUCB`. The default is Matérn-5/2 with length scale 0.2.
    norm : float, default=1.0
        The exact norm of the function in the kernel's RKHS.
    centres : int, default=16
        The number of kernel functions, at most 1,000. Their centers are uniform in the cube.
    noise : float, fastbandit.noise.Noise or None, default=0.1
        The reward noise. A float is the standard deviation of Gaussian noise.
    rng : int, numpy.random.Generator or None, default=None
        The source of randomness for the problem itself. The noise of a run does not depend on it.

    Returns
    -------
    Problem
        Its ``facts`` are ``reward_range``, ``kernel`` and ``norm_bound``.

    Examples
    --------
    >>> import fastbandit as fb
    >>> problem = fb.problems.random_rkhs(norm=2, rng=0)
    >>> problem.facts["norm_bound"], problem.facts["reward_range"]
    (2.0, (-2.0, 2.0))
    """
    dim = check_integer("dim", dim, at_most=MAX_DIM)
    norm = check_positive("norm", norm)
    kernel = Matern(2.5, 0.2) if kernel is None else check_kernel(kernel)
    center_count = check_integer("centres", centres, at_most=MAX_CENTER_COUNT)
    compiled_kernel = compile_kernel(kernel, dim)

    generator = np.random.default_rng(rng)
    centers = generator.random((center_count, dim))
    weights = generator.normal(size=center_count)
    weights *= norm / math.sqrt(weights @ compiled_kernel.matrix(centers, centers) @ weights)
    mean = KernelExpansion(kernel, centers, weights)

    box = Box([(0, 1)] * dim)
    corners = np.indices([2] * dim).reshape(dim, -1).T
    search_points = np.vstack([box._make_candidates(SEARCH_POINT_COUNT), corners])
    max_abs_mean = norm * math.sqrt(compiled_kernel.diagonal(search_points).max())
    return Problem(
        box,
        mean,
        _find_argmax(mean, norm, box, search_points),
        noise,
        reward_range=(-max_abs_mean, max_abs_mean),
        kernel=kernel,
        norm_bound=norm,
    )


def _find_argmax(mean: KernelExpansion, norm: float, box: Box, search_points: FloatArray) -> FloatArray:
    """Maximize `mean` by multistart local search. Division by `norm` makes the tolerances relative."""
    compute_means = mean.make_reward_model(box.dim, math.nan).compute_means
    best_indices = np.argsort(compute_means(search_points))[-SEARCH_START_COUNT:]
    starts = np.vstack([mean.centers, search_points[best_indices]])

    def compute_cost(x: FloatArray) -> float:
        return -compute_means(x[None])[0] / norm

    def run_local_search(start: FloatArray, method: str, tolerance: float) -> Any:
        return minimize(compute_cost, start, method=method, bounds=box.bounds, tol=tolerance)

    # L-BFGS-B finds the best local maximum. Nelder-Mead refines it, because it may be at a cusp.
    best = min(
        (run_local_search(start, "L-BFGS-B", 1e-13) for start in starts), key=lambda result: result.fun
    )
    return run_local_search(best.x, "Nelder-Mead", 1e-12).x
