"""Environments and experiments that several test modules use."""

from numba import njit

import fastbandit as fb
from tests.support.policy_cases import BOX_1D, make_ucb_meta


@njit
def compute_parabola(x):
    return 1 - (x[0] - 0.3) ** 2


PARABOLA_ENV = fb.Environment(BOX_1D, mean=compute_parabola, best=1, noise=fb.noise.Gaussian(0.1))
POLICY_FACTORIES = {"linear": make_ucb_meta(BOX_1D, horizon=3000), "constant": make_ucb_meta(BOX_1D, 1)}

EXPERIMENT_TOML = """
horizon = 500
replicates = 2

[problem]
type = "random_holder"
alpha = 2
noise = { type = "Gaussian", scale = 0.1 }

[policies."linéaire"]
type = "UCBMeta"
alpha = 2
holder_constant = "from problem"
noise = 0.1
reward_range = [0, 1]

[policies.restarted]
type = "Doubling"
policy = { type = "UCBMeta", alpha = 1, holder_constant = 3, noise = 0.1, reward_range = [0, 1] }
"""
