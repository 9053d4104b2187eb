import pytest
from numba import njit

import fastbandit as fb
from tests.support.policy_cases import BOX_1D


def compute_total_reward(mean):
    return fb.simulate(fb.Uniform(BOX_1D), fb.Environment(BOX_1D, mean=mean), 5).reward[-1]


def test_inlined_function_keeps_error_model():
    mean = njit(inline="always", error_model="numpy")(lambda x: min(1 / (0 * x[0]), 3.0))
    assert compute_total_reward(mean) == 15


def test_inlined_function_keeps_bounds_check():
    with pytest.raises(IndexError):
        compute_total_reward(njit(inline="always", boundscheck=True)(lambda x: x[1]))
