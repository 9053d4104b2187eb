"""The calls whose interrupted checkpoints are in `tests/saved/*/interrupted`.

A checkpoint identifies an objective by its name and source, so the objectives here must not be edited.
"""

from functools import partial

import numpy as np
from numba import njit

import fastbandit as fb
from fastbandit import problems

HORIZON = 600
NAMED_BOX = fb.Box({"rate": fb.Real(2**-12, 1, log=True), "depth": fb.Integer(1, 8)})
LINEAR = {"noise": 0.1, "norm_bound": 1}


def compute_score(x, offset=0.25):
    return offset - (x["rate"] - 0.5) ** 2 + x["depth"] / 16


@njit
def compute_quadratic(x):
    return 1 - (x[0] - 0.25) ** 2 - (x[1] - 0.5) ** 2


def compute_first_feature(x):
    return x[0]


def sample_arms(rng):
    return rng.uniform(-0.5, 0.5, (4, 3))


def make_named_box_env():
    return fb.Environment(NAMED_BOX, mean=compute_score, best=0.75, noise=fb.noise.StudentT(3, 0.1))


def make_sampled_arms_env():
    arms = fb.Arms(dim=3, max_norm=1)
    return fb.Environment(arms, mean=compute_first_feature, noise=fb.noise.Gaussian(0.1), offers=sample_arms)


def make_ucb_meta(env, rng):
    return fb.UCBMeta(env.space, alpha=2, holder_constant=4, noise=0.1, reward_range=(0, 1), rng=rng)


def make_gp_ucb(env, rng):
    return fb.GPUCB(env.space, kernel=fb.kernels.Matern(2.5, 0.2), **LINEAR, rng=rng)


def make_lin_ucb(env, rng):
    return fb.LinUCB(env.space, **LINEAR, rng=rng)


def make_glm_ucb(env, rng, family):
    return fb.GLMUCB(env.space, family=family, norm_bound=1, rng=rng)


def make_corral(env, rng):
    bases = [make_ucb_meta(env, rng), fb.Uniform(env.space, rng=rng)]
    return fb.Corral(bases, horizon=HORIZON, reward_range=(0, 1), rng=rng)


# name: (environment factory, policy factory)
EXPERIMENTS = {
    "random_holder": (partial(problems.random_holder, 2, alpha=2, rng=0), make_ucb_meta),
    "random_linear": (partial(problems.random_linear, 4, 12, rng=0), make_lin_ucb),
    "random_logistic": (
        partial(problems.random_linear, 4, 12, family="logistic", rng=0),
        partial(make_glm_ucb, family="logistic"),
    ),
    "random_poisson_pool": (
        partial(problems.random_linear, 4, 12, family="poisson", changing=True, rng=0),
        partial(make_glm_ucb, family="poisson"),
    ),
    "random_rkhs": (partial(problems.random_rkhs, 1, rng=0), make_gp_ucb),
    "bump": (partial(problems.bump, alpha=2, width=0.5, rng=0), make_corral),
    "branin": (problems.branin, make_ucb_meta),
    "named_box": (make_named_box_env, make_ucb_meta),
    "sampled_arms": (make_sampled_arms_env, make_lin_ucb),
}
COMPARISONS = ("random_holder", "random_logistic", "named_box")
MAXIMIZATIONS = {"python": (compute_score, NAMED_BOX), "numba": (compute_quadratic, [(0, 1), (0, 1)])}


def run_simulate(name, env, checkpoint):
    policy = EXPERIMENTS[name][1](env, rng=1)
    return fb.simulate(policy, env, HORIZON, delay=2, history=True, checkpoint=checkpoint, rng=2)


def run_compare(name, env, checkpoint):
    policies = {"policy": partial(EXPERIMENTS[name][1], env), "uniform": partial(fb.Uniform, env.space)}
    return fb.compare(policies, env, HORIZON, replicates=2, checkpoint=checkpoint, rng=3)


def run_maximize(name, checkpoint):
    objective, bounds = MAXIMIZATIONS[name]
    return fb.maximize(objective, bounds, horizon=HORIZON, history=True, checkpoint=checkpoint, rng=4)


def pin_problem(env, exact_values):
    """Replace a random problem's numbers, whose last bits depend on the CPU, by the recorded ones."""
    env.best = exact_values["best"]
    for recorded_name, values in exact_values["mean"].items():
        name = {"centres": "centers"}.get(recorded_name, recorded_name)
        np.testing.assert_allclose(getattr(env.mean, name), values, rtol=1e-9, atol=1e-12)
        setattr(env.mean, name, np.array(values))
    return env
