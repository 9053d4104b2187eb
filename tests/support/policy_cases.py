"""A factory for each policy configuration. The tests of the shared contract run over all of them.

The keys of `POLICIES` name the files in `tests/saved`, and those files hold the name and the attribute names
of `Greedy`, so none of these may change.
"""

from functools import partial

import numpy as np

import fastbandit as fb

BOX_1D = fb.Box([(0, 1)])
BOX_2D = fb.Box([(0, 1), (-5, 5)])
MIXED_BOX = fb.Box({"rate": fb.Real(1e-4, 1, log=True), "depth": fb.Integer(1, 8)})
FIXED_ARMS = fb.Arms(np.cos(np.arange(36.0).reshape(12, 3) ** 2) / 2)
LARGE_ARM_SET = fb.Arms(np.sin(np.arange(4400.0)).reshape(550, 8) ** 3)
VARYING_ARMS = fb.Arms(dim=3, max_norm=1)
HOLDER_PARAMETERS = {"holder_constant": 4, "noise": 0.5, "reward_range": (0, 1)}
LINEAR_PARAMETERS = {"noise": 0.5, "norm_bound": 2}
KERNEL_PARAMETERS = {"kernel": fb.kernels.Matern(2.5, 0.5), **LINEAR_PARAMETERS}
CORRAL_PARAMETERS = {"horizon": 500, "reward_range": (0, 1)}
MATERN_PARAMETERS = {"nus": [0.5, 1.5], "norm_bounds": 1, "length_scale": 0.3, "noise": 0.5, "horizon": 500}


class Greedy(fb.Policy):
    """A policy written in Python. On a box it repeats its best action with probability 1/2."""

    def __init__(self, space, rng=None):
        super().__init__(space, rng=rng)
        self.restart(None)

    def restart(self, horizon):
        self.best, self.top, self.rewards = None, -np.inf, 0

    def choose(self, features):
        if features is not None:
            return self.rng.integers(len(features))
        return self.space.sample(self.rng) if self.best is None or self.rng.random() < 0.5 else self.best

    def learn(self, x, reward, arm):
        self.rewards += 1
        if reward > self.top:
            self.best, self.top = x, reward


def make_ucb_meta(space, alpha=2, **options):
    """Return a factory that takes `rng`."""
    return partial(fb.UCBMeta, space, alpha=alpha, **HOLDER_PARAMETERS | options)


def make_catoni_sequence():
    return fb.ConfidenceSequence(
        3, loss="catoni_wide", link="logistic", tail=fb.tails.Canonical(), norm_bound=2
    )


def make_box_bases(rng):
    return [make_ucb_meta(MIXED_BOX)(rng=rng), Greedy(MIXED_BOX, rng), fb.Constant(MIXED_BOX, x=[0.01, 2])]


def make_arm_bases(arms, rng):
    return [fb.LinUCB(arms, **LINEAR_PARAMETERS, rng=rng), Greedy(arms, rng), fb.Uniform(arms, rng=rng)]


POLICIES = {
    "python box": partial(Greedy, MIXED_BOX),
    "python fixed": partial(Greedy, FIXED_ARMS),
    "python changing": partial(Greedy, VARYING_ARMS),
    "misspecified": partial(fb.MisspecifiedLinUCB, FIXED_ARMS, epsilon=0.05, **LINEAR_PARAMETERS),
    "misspecified many arms": partial(
        fb.MisspecifiedLinUCB, LARGE_ARM_SET, epsilon=0.05, **LINEAR_PARAMETERS
    ),
    "meta one fine bin": make_ucb_meta(BOX_2D, 3, horizon=1000, bins=1, grid=27),
    "meta": make_ucb_meta(BOX_2D, horizon=1000),
    "meta constant": make_ucb_meta(BOX_1D, 0.5, horizon=1000),
    "meta quadratic mixed": make_ucb_meta(MIXED_BOX, 3, horizon=1000),
    "meta in 14 dimensions": make_ucb_meta(
        fb.Box([fb.Integer(0, 2), *[(0, 1)] * 13]), bins=[2, 2] + [1] * 12
    ),
    "meta anytime": make_ucb_meta(BOX_1D),
    "meta published": make_ucb_meta(BOX_2D, radius="published"),
    "misspecified changing": partial(fb.MisspecifiedLinUCB, VARYING_ARMS, epsilon=0.05, **LINEAR_PARAMETERS),
    "linear": partial(fb.LinUCB, FIXED_ARMS, **LINEAR_PARAMETERS),
    "linear many arms": partial(fb.LinUCB, LARGE_ARM_SET, **LINEAR_PARAMETERS),
    "linear changing": partial(fb.LinUCB, VARYING_ARMS, **LINEAR_PARAMETERS),
    "logistic": partial(fb.GLMUCB, FIXED_ARMS, family="logistic", norm_bound=2),
    "poisson changing": partial(fb.GLMUCB, VARYING_ARMS, family="poisson", norm_bound=2),
    "logistic published": partial(fb.GLMUCB, FIXED_ARMS, family="logistic", norm_bound=2, radius="published"),
    "robust": partial(fb.RobustUCB, FIXED_ARMS, **LINEAR_PARAMETERS),
    "robust published": partial(
        fb.RobustUCB, VARYING_ARMS, horizon=500, radius="published", **LINEAR_PARAMETERS
    ),
    "doubling robust": lambda rng: fb.Doubling(
        fb.RobustUCB(FIXED_ARMS, horizon=1, **LINEAR_PARAMETERS, rng=rng)
    ),
    "m-estimator": lambda rng: fb.MEstimatorUCB(FIXED_ARMS, confidence=make_catoni_sequence(), rng=rng),
    "gp": partial(fb.GPUCB, FIXED_ARMS, **KERNEL_PARAMETERS),
    "gp many arms": partial(fb.GPUCB, fb.Arms(np.arange(64)[:, None] / 8), **KERNEL_PARAMETERS),
    "gp changing": partial(fb.GPUCB, VARYING_ARMS, **KERNEL_PARAMETERS),
    "gp box": partial(fb.GPUCB, BOX_2D, **KERNEL_PARAMETERS),
    "gp switching mixed": partial(fb.GPUCB, MIXED_BOX, switching=1.5, **KERNEL_PARAMETERS),
    "sup kernel": partial(fb.SupKernelUCB, FIXED_ARMS, horizon=100, **KERNEL_PARAMETERS | {"noise": 0.05}),
    "doubling sup kernel": lambda rng: fb.Doubling(
        fb.SupKernelUCB(BOX_1D, horizon=1, **KERNEL_PARAMETERS, rng=rng)
    ),
    "uniform": partial(fb.Uniform, MIXED_BOX),
    "uniform changing": partial(fb.Uniform, VARYING_ARMS),
    "constant": partial(fb.Constant, FIXED_ARMS, x=FIXED_ARMS.features[2]),
    "corral": lambda rng: fb.Corral(make_box_bases(rng), horizon=500, reward_range=(0, 1), rng=rng),
    "corral on arms": lambda rng: fb.Corral(
        make_arm_bases(FIXED_ARMS, rng), **CORRAL_PARAMETERS, regret_bounds=[(1, 0.5)] * 3, rng=rng
    ),
    "rbbe": lambda rng: fb.RBBE(
        make_box_bases(rng), noise=0.05, regret_bounds=["own", (0.1, 0.5), (2, 1)], rng=rng
    ),
    "balancing changing": lambda rng: fb.RegretBalancing(
        make_arm_bases(VARYING_ARMS, rng), noise=0.1, rng=rng
    ),
    "nested": lambda rng: fb.RegretBalancing(
        [fb.Doubling(POLICIES["corral"](rng)), POLICIES["rbbe"](rng)], noise=0.5, rule="double", rng=rng
    ),
    "corral meta": partial(fb.CorralMeta, MIXED_BOX, alpha=2, horizon=500, bins=2, **HOLDER_PARAMETERS),
    "doubling corral meta": lambda rng: fb.Doubling(
        fb.CorralMeta(BOX_1D, alpha=1, horizon=1, radius="published", **HOLDER_PARAMETERS, rng=rng)
    ),
    "adaptive holder": partial(fb.AdaptiveHolder, BOX_1D, horizon=500, **HOLDER_PARAMETERS),
    "adaptive matern": partial(fb.AdaptiveMatern, BOX_1D, **MATERN_PARAMETERS),
    "adaptive matern rbbe": partial(
        fb.AdaptiveMatern, BOX_1D, master="rbbe", base="sup_kernel", **MATERN_PARAMETERS
    ),
    "adaptive matern gp": partial(
        fb.AdaptiveMatern, BOX_1D, master="balancing", base="gp_ucb", **MATERN_PARAMETERS
    ),
    "auto": partial(fb.AutoBandit, BOX_2D),
    "auto mixed": partial(fb.AutoBandit, MIXED_BOX),
    "doubling": lambda rng: fb.Doubling(make_ucb_meta(BOX_1D, horizon=1)(rng=rng), rng=rng),
    "doubling python": lambda rng: fb.Doubling(Greedy(MIXED_BOX, rng), rng=rng),
}
