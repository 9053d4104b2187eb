"""Kronecker sequences in the unit cube.

Point n of the sequence with generator g and shift s is (s + n g) mod 1. The sequence is equidistributed if
1 and the entries of g are linearly independent over the rationals.

Saved policies continue these sequences, so the generators must not change in any bit.
"""

import math
from functools import cache

import numpy as np

from fastbandit._typing import FloatArray

FIXED_POINT_ITERATIONS = 40
MAX_GOLDEN_RATIO_DIM = 3  # of the hybrid generator


def make_kronecker_points(
    generator: FloatArray, count: int, *, shift: FloatArray | float, start: int = 0
) -> FloatArray:
    """Return `count` points from index `start`, with shape (count, len(generator))."""
    return (shift + np.outer(np.arange(start, start + count), generator)) % 1


def compute_golden_ratio_generator(dim: int) -> FloatArray:
    """Return the negative powers of the generalized golden ratio, the root of x^(dim + 1) = x + 1."""
    root = 2.0
    for _ in range(FIXED_POINT_ITERATIONS):
        root = (1 + root) ** (1 / (dim + 1))
    return root ** -np.arange(1.0, dim + 1)


@cache
def compute_hybrid_generator(dim: int) -> FloatArray:
    """Return the golden-ratio generator in low dimensions, and square roots of primes in higher ones.

    The former has the lower discrepancy, but in many dimensions its first points are nearly collinear. The
    root comes from an eigenvalue solver here, so its last bit may differ from that of the fixed point.
    """
    if dim <= MAX_GOLDEN_RATIO_DIM:
        return np.roots([1, *[0] * (dim - 1), -1, -1]).real.max() ** -np.arange(1.0, dim + 1)
    primes = [n for n in range(2, 8 * dim) if all(n % k for k in range(2, math.isqrt(n) + 1))]
    return np.sqrt(primes[:dim]) % 1
