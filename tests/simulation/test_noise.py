import numpy as np
import pytest
from scipy import stats

import fastbandit as fb
from tests.support.policy_cases import BOX_1D, FIXED_ARMS, Greedy


def sample_rewards(noise, mean, count):
    env = fb.Environment(FIXED_ARMS, mean=np.full(FIXED_ARMS.arm_count, mean), noise=noise)
    return fb.simulate(fb.Uniform(FIXED_ARMS, rng=0), env, count, history=True, rng=1).history.reward


@pytest.mark.parametrize(
    ("noise", "distribution"),
    [
        (fb.noise.Gaussian(2), stats.norm(0.3, 2)),
        (fb.noise.StudentT(3, 2), stats.t(3, 0.3, 2)),
        (fb.noise.Pareto(2.5, 2), stats.pareto(2.5, 0.3 - 2 * 2.5 / 1.5, 2)),
        (fb.noise.Bernoulli(), stats.bernoulli(0.3)),
        (fb.noise.Poisson(), stats.poisson(0.3)),
    ],
)
def test_rewards_follow_noise_distribution(noise, distribution):
    rewards = sample_rewards(noise, 0.3, 20000)
    quantiles = distribution.ppf([0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
    empirical_cdf = np.mean(rewards[:, None] <= quantiles, axis=0)
    np.testing.assert_allclose(empirical_cdf, distribution.cdf(quantiles), atol=0.012)


@pytest.mark.parametrize(
    ("noise", "distribution"),
    [
        (fb.noise.Gaussian(2), stats.norm(scale=2)),
        (fb.noise.StudentT(3, 2), stats.t(3, scale=2)),
        (fb.noise.StudentT(2), stats.t(2)),
        (fb.noise.Pareto(2.5, 2), stats.pareto(2.5, scale=2)),
        (fb.noise.Pareto(1.5), stats.pareto(1.5)),
    ],
)
def test_std_matches_scipy(noise, distribution):
    assert noise.std == pytest.approx(distribution.std())


def test_reward_equals_mean_without_noise():
    assert sample_rewards(None, 0.3, 100).tolist() == [0.3] * 100


def test_gaussian_noise_passes_chi_squared_test_including_tails():
    count = 4 * 10**6
    edges = np.concatenate([[-np.inf], np.linspace(-4.2, 4.2, 169), [np.inf]])
    observed, _ = np.histogram(sample_rewards(fb.noise.Gaussian(1), 0.0, count), edges)
    assert stats.chisquare(observed, count * np.diff(stats.norm.cdf(edges))).pvalue > 0.001


def test_mean_outside_support_of_noise_is_rejected():
    env = fb.Environment(BOX_1D, mean=lambda x: 1.5, noise=fb.noise.Bernoulli())
    with pytest.raises(ValueError, match=r"1\.5 in round 1.*from 0 to 1"):
        fb.simulate(Greedy(BOX_1D), env, 10)


def test_noise_base_class_is_abstract():
    with pytest.raises(TypeError, match="abstract"):
        fb.noise.Noise()
