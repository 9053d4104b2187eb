"""Bases and an environment for the tests of masters."""

from numba import njit

import fastbandit as fb
from tests.support.policy_cases import BOX_1D

# The mean reward of an action is its coordinate.
LINEAR_ENV = fb.Environment(BOX_1D, mean=njit(lambda x: x[0]), best=1, noise=fb.noise.Gaussian(0.1))


def make_constant_bases(*means):
    """Return one base for each of `means`, which is its mean reward in `LINEAR_ENV`."""
    return [fb.Constant(BOX_1D, x=[mean]) for mean in means]
