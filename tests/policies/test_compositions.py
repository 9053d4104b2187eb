import math
from functools import partial

import numpy as np
import pytest
from numba import njit

import fastbandit as fb
from tests.support.policy_cases import BOX_1D

UNIT_SQUARE = fb.Box([(0, 1)] * 2)
PARAMETERS = {"holder_constant": 1, "noise": 0.1, "reward_range": (0, 1), "horizon": 2000}


@njit
def compute_parabola_with_cusp(x):
    """The global maximum is a narrow cusp with Hölder exponent 0.4."""
    return max(0.5 - (x[0] - 0.75) ** 2, 1 - 5 * abs(x[0] - 0.2371) ** 0.4)


def test_adaptive_holder_has_sublinear_regret_where_overestimated_alpha_does_not():
    env = fb.Environment(BOX_1D, mean=compute_parabola_with_cusp, best=1, noise=fb.noise.Gaussian(0.1))
    parameters = {"holder_constant": 5, "noise": 0.1, "reward_range": (0, 1)}

    def compute_average_regret_ratio(make_policy):
        short_run, long_run = (
            fb.simulate(make_policy(horizon=horizon, rng=0), env, horizon, rng=0).regret[-1] / horizon
            for horizon in (10**5, 10**7)
        )
        return long_run / short_run

    assert compute_average_regret_ratio(partial(fb.UCBMeta, BOX_1D, alpha=2, **parameters)) > 0.9
    # The exponent of the regret bound gives a ratio of 0.46.
    assert compute_average_regret_ratio(partial(fb.AdaptiveHolder, BOX_1D, **parameters)) < 0.6


def test_adaptive_holder_uses_published_alphas_and_learning_rate():
    policy = fb.AdaptiveHolder(UNIT_SQUARE, max_alpha=1.4, **PARAMETERS)
    assert [base.alpha for base in policy.bases] == pytest.approx(0.2 * np.arange(1, 8))
    assert policy._engine.barrier.learning_rates[0] == pytest.approx(1000 ** (-3.4 / 4.8) / 2)


def test_corral_meta_uses_published_learning_rate():
    policy = fb.CorralMeta(UNIT_SQUARE, alpha=2, bins=3, **PARAMETERS)
    assert policy._engine.barrier.learning_rates[0] == pytest.approx(math.sqrt(9 / 1000) / 3)


def test_corral_meta_has_one_base_per_bin():
    policy = fb.CorralMeta(UNIT_SQUARE, alpha=2, bins=3, **PARAMETERS)
    bin_indices = [tuple(np.minimum(3 * base.recommend().x, 2).astype(int)) for base in policy.bases]
    assert bin_indices == list(np.ndindex(3, 3))


def test_corral_meta_updates_only_the_bin_of_an_observation():
    policy = fb.CorralMeta(UNIT_SQUARE, alpha=2, bins=3, **PARAMETERS)
    initial_values = np.array([base.recommend().value for base in policy.bases])
    policy.observe([0.5, 0.9], 1)
    values = np.array([base.recommend().value for base in policy.bases])
    assert np.flatnonzero(values != initial_values).tolist() == [5]


MATERN_PARAMETERS = {"nus": [0.5, 1.5, 2.5], "norm_bounds": 1, "length_scale": 0.2}


@pytest.mark.parametrize(
    ("policy_class", "parameters"),
    [
        (fb.AdaptiveMatern, MATERN_PARAMETERS),
        (fb.AdaptiveMatern, MATERN_PARAMETERS | {"master": "rbbe", "base": "gp_ucb"}),
        (fb.AdaptiveMatern, MATERN_PARAMETERS | {"master": "balancing", "base": "sup_kernel"}),
        (fb.CorralMeta, {"alpha": 1.5, "holder_constant": 30, "reward_range": (-1, 1)}),
    ],
)
def test_composition_has_lower_regret_than_uniform_sampling(policy_class, parameters):
    problem = fb.problems.random_rkhs(1, kernel=fb.kernels.Matern(1.5, 0.2), rng=0)
    policy = policy_class(BOX_1D, noise=0.1, horizon=10**6, rng=0, **parameters)
    uniform_regret = 100 * fb.simulate(fb.Uniform(BOX_1D, rng=0), problem, 10**4, rng=0).regret[-1]
    assert fb.simulate(policy, problem, 10**6, rng=0).regret[-1] < uniform_regret / 3
    assert problem.best - problem.mean(policy.recommend().x) < 0.03
