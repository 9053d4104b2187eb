"""The policies and environments of the throughput benchmark."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from numba import njit

import fastbandit as fb
from benchmarks.asv.cases import LINEAR_PARAMETERS
from fastbandit import problems

SEED = 31
HORIZON = 10**5
HOLDER_PARAMETERS = {"holder_constant": 3, "noise": 0.1, "reward_range": (0, 1)}
KERNEL_PARAMETERS = {"kernel": fb.kernels.Matern(2.5, 0.7), **LINEAR_PARAMETERS}


class Case(NamedTuple):
    make_policy: Callable
    env: fb.Environment
    round_count: int
    problem_table: dict  # `env`, as the [problem] table of an experiment file


@njit
def concave_cubic(x):
    """Return the mean reward on the unit cube. No constant of the library was tuned on this function."""
    total = 0.0
    for axis in range(len(x)):
        offset = x[axis] - 0.62 + 0.05 * (axis % 5)
        total += offset * offset * (1 + offset / 2)
    return 1 - 2 * total / len(x)


def make_box_case(factory, dim, round_count=HORIZON, has_named_axes=False, **parameters):
    axes = {f"x{axis}": (0, 1) for axis in range(dim)}
    bounds = axes if has_named_axes else list(axes.values())
    env = fb.Environment(fb.Box(bounds), mean=concave_cubic, noise=fb.noise.Gaussian(0.1))
    table = {"type": "custom", "function": f"{__name__}:concave_cubic", "bounds": bounds, "noise": 0.1}
    return Case(partial(factory, env.space, **parameters, rng=0), env, round_count, table)


def make_arms_case(factory, dim, arm_count, round_count, is_varying=False, **parameters):
    family = parameters.get("family", "linear")
    problem_parameters = {"dim": dim, "arms": arm_count, "family": family, "changing": is_varying}
    env = problems.random_linear(**problem_parameters, rng=SEED)
    table = {"type": "random_linear", **problem_parameters}
    return Case(partial(factory, env.space, **parameters, rng=0), env, round_count, table)


def make_master_case(master_class, base_count, **parameters):
    def make_master(space, rng):
        bases = [
            fb.UCBMeta(space, alpha=1, horizon=HORIZON, bins=2 + i % 50, **HOLDER_PARAMETERS, rng=i)
            for i in range(base_count)
        ]
        return master_class(bases, noise=0.1, **parameters, rng=rng)

    return make_box_case(make_master, 1)


def generate_holder_cases():
    make_case = partial(make_box_case, fb.UCBMeta, **HOLDER_PARAMETERS)
    for dim, alpha in [(2, 1), (2, 2), (6, 2), (10, 2), (20, 2), (1, 6), (2, 3), (2, 5), (6, 3)]:
        round_count = HORIZON if dim < 6 or alpha < 3 else 5000
        case = make_case(dim, round_count, alpha=alpha, horizon=HORIZON)
        yield f"`UCBMeta`, d = {dim}, alpha = {alpha}", case
    yield "`UCBMeta`, d = 2, named axes, no horizon", make_case(2, has_named_axes=True, alpha=2)


def generate_linear_cases():
    parameters_by_class = {
        fb.MisspecifiedLinUCB: {"epsilon": 0.01, **LINEAR_PARAMETERS},
        fb.LinUCB: LINEAR_PARAMETERS,
        fb.GLMUCB: {"family": "logistic", "norm_bound": 1},
        fb.RobustUCB: LINEAR_PARAMETERS,
    }
    for arm_count, round_count in [(32, HORIZON), (10**5, 10**4)]:
        for policy_class, parameters in parameters_by_class.items():
            case = make_arms_case(policy_class, 8, arm_count, round_count, **parameters)
            yield f"`{policy_class.__name__}`, d = 8, K = {arm_count:,}", case
    case = make_arms_case(fb.LinUCB, 80, 320, 10**4, is_varying=True, **LINEAR_PARAMETERS)
    yield "`LinUCB`, time-varying arms, d = 80, K = 320", case


def generate_kernel_cases():
    yield "`GPUCB`, d = 3, K = 10,000", make_arms_case(fb.GPUCB, 3, 10**4, 2000, **KERNEL_PARAMETERS)
    make_case = partial(make_box_case, **KERNEL_PARAMETERS)
    for dim in (2, 6, 20):
        yield f"`GPUCB`, d = {dim}, `switching=1.5`", make_case(fb.GPUCB, dim, switching=1.5)
    yield "`GPUCB`, d = 2", make_case(fb.GPUCB, 2, 10**4)
    yield "`SupKernelUCB`, d = 2", make_case(fb.SupKernelUCB, 2, horizon=HORIZON)


def generate_master_cases():
    for count in (10, 1000):
        bases = f"{count:,} bases"
        yield f"`Corral`, {bases}", make_master_case(fb.Corral, count, reward_range=(0, 1), horizon=HORIZON)
        yield f"`RBBE`, {bases}", make_master_case(fb.RBBE, count, regret_bounds=[(3, 0.5)] * count)
        yield f"`RegretBalancing`, {bases}", make_master_case(fb.RegretBalancing, count)
    make_case = partial(make_box_case, horizon=HORIZON)
    yield "`CorralMeta`, d = 2", make_case(fb.CorralMeta, 2, alpha=2, **HOLDER_PARAMETERS)
    yield "`AdaptiveHolder`, d = 2", make_case(fb.AdaptiveHolder, 2, **HOLDER_PARAMETERS)
    matern_parameters = {"nus": [0.5, 1.5, 2.5], "norm_bounds": 1, "length_scale": 0.7, "noise": 0.1}
    yield "`AdaptiveMatern`, d = 1", make_case(fb.AdaptiveMatern, 1, **matern_parameters)


def generate_cases():
    """Yield the label and the `Case` of each row."""
    yield "`Constant`, d = 2", make_box_case(lambda space, rng: fb.Constant(space, x=[0, 1]), 2)
    yield from generate_holder_cases()
    yield from generate_linear_cases()
    yield from generate_kernel_cases()
    yield from generate_master_cases()
    for dim in (2, 6, 20):
        yield f"`AutoBandit`, d = {dim}", make_box_case(fb.AutoBandit, dim)
