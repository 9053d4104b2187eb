"""One representative policy and environment for each policy family. Uses only the public API."""

from functools import cache, partial

import numpy as np
from numba import njit

import fastbandit as fb
from fastbandit import problems

HOLDER_PARAMETERS = {"holder_constant": 1, "noise": 0.1, "reward_range": (0, 1)}
LINEAR_PARAMETERS = {"noise": 0.1, "norm_bound": 1}
KERNEL_PARAMETERS = {"kernel": fb.kernels.Matern(2.5, 0.2), **LINEAR_PARAMETERS}


@njit
def concave_quadratic(x):
    total = 0.0
    for value in x:
        total += (value - 0.3) ** 2
    return 1 - total / len(x)


def make_quadratic_env(dim):
    """Return an environment whose objective is cheap, so that the policy dominates the run time."""
    box = fb.Box([(0, 1)] * dim)
    return fb.Environment(box, mean=concave_quadratic, best=1, noise=fb.noise.Gaussian(0.1))


def _make_box_case(policy_class, dim, **parameters):
    env = make_quadratic_env(dim)
    return partial(policy_class, env.space, **parameters), env


def _make_arms_case(policy_class, problem_parameters, **parameters):
    env = problems.random_linear(8, 32, **problem_parameters, rng=0)
    return partial(policy_class, env.space, **parameters), env


def _make_rkhs_case(policy_class, **parameters):
    env = problems.random_rkhs(2, rng=0)
    return partial(policy_class, env.space, **KERNEL_PARAMETERS, **parameters), env


def _make_master_case(master_class, **parameters):
    env = make_quadratic_env(1)

    def make_policy(rng):
        alphas = np.linspace(0.5, 2, 4)
        bases = [fb.UCBMeta(env.space, alpha=alpha, **HOLDER_PARAMETERS, rng=rng) for alpha in alphas]
        return master_class(bases, noise=0.1, **parameters, rng=rng)

    return make_policy, env


# asv stores results under these keys, so renaming one disconnects its history.
CASES = {
    "UCBMeta": lambda: _make_box_case(fb.UCBMeta, 2, alpha=2, horizon=10**5, **HOLDER_PARAMETERS),
    "UCBMeta, no horizon": lambda: _make_box_case(fb.UCBMeta, 1, alpha=3, **HOLDER_PARAMETERS),
    "MisspecifiedLinUCB": lambda: _make_arms_case(
        fb.MisspecifiedLinUCB, {}, epsilon=0.01, **LINEAR_PARAMETERS
    ),
    "LinUCB": lambda: _make_arms_case(fb.LinUCB, {}, **LINEAR_PARAMETERS),
    "LinUCB, time-varying arms": lambda: _make_arms_case(fb.LinUCB, {"changing": True}, **LINEAR_PARAMETERS),
    "GLMUCB": lambda: _make_arms_case(fb.GLMUCB, {"family": "logistic"}, family="logistic", norm_bound=1),
    "RobustUCB": lambda: _make_arms_case(fb.RobustUCB, {}, **LINEAR_PARAMETERS),
    "GPUCB": lambda: _make_rkhs_case(fb.GPUCB, switching=1.5),
    "SupKernelUCB": lambda: _make_rkhs_case(fb.SupKernelUCB, horizon=10**5),
    "AutoBandit": lambda: _make_box_case(fb.AutoBandit, 3),
    "Corral": lambda: _make_master_case(fb.Corral, horizon=10**5, reward_range=(0, 1)),
    "RBBE": lambda: _make_master_case(fb.RBBE, regret_bounds=[(1, 0.5)] * 4),
    "RegretBalancing": lambda: _make_master_case(fb.RegretBalancing),
}


@cache
def get_case(name):
    """Return a factory `make_policy(rng=...)` and an environment whose objective is already compiled."""
    make_policy, env = CASES[name]()
    fb.simulate(make_policy(rng=0), env, 10)
    return make_policy, env
