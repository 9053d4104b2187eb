"""The numerical parts of `AutoBandit`, against plain NumPy and finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

import fastbandit as fb
from fastbandit._core.engines.auto.allocation import allocate_greedily
from fastbandit._core.engines.auto.inducing_points import select_farthest_points
from fastbandit._policies.auto import hyperparameters as hyper
from fastbandit._policies.auto.features import Expansion, FeatureMap
from fastbandit._policies.auto.link import MeanLink
from fastbandit._policies.auto.statistics import summarize_rewards
from tests.support.policy_cases import BOX_1D

RNG = np.random.default_rng(0)
POINTS = RNG.normal(0, 0.6, (30, 3))
LOG_VALUES = RNG.normal(-1, 0.3, hyper.RELEVANCES + 3)
DATA = hyper.TrainingSet(
    POINTS, RNG.normal(size=30), RNG.integers(1, 9, 30).astype(float), *RNG.random((2, 30))
)
PRIOR = hyper.get_default_prior(3)


def compute_prior_covariance(values):
    u = POINTS * values[hyper.RELEVANCES :]
    r = cdist(u, u) / values[hyper.LENGTH]
    products = u[:, None] * u
    squares = (products**2).sum(axis=2)
    radii = (POINTS**2).sum(axis=1)
    return (
        4
        + np.outer(radii, radii)
        + values[hyper.LINEAR] * products.sum(axis=2)
        + values[hyper.SQUARE] * squares
        + values[hyper.CROSS] * (products.sum(axis=2) ** 2 - squares)
        + (values[hyper.SMOOTH] * (1 + r + r**2 / 3) + values[hyper.ROUGH]) * np.exp(-r)
    )


def test_loss_is_negative_log_density_plus_penalty():
    values = np.exp(LOG_VALUES)
    variances = values[hyper.NUGGET] + values[hyper.DISTANCE] * ((POINTS**2).sum(axis=1) / 2) ** 4
    variances += values[hyper.NOISE] / DATA.counts + DATA.misfit_variances + DATA.noise_variances
    density = multivariate_normal(cov=compute_prior_covariance(values) + np.diag(variances))
    penalty = PRIOR.precisions @ (LOG_VALUES - PRIOR.means) ** 2 / 2
    expected = penalty - density.logpdf(DATA.latents) - 15 * np.log(2 * np.pi)
    assert hyper.NegativeLogPosterior(DATA, PRIOR, LOG_VALUES).loss == pytest.approx(expected, rel=1e-6)


def test_gradient_of_loss_matches_finite_differences():
    expected = approx_fprime(LOG_VALUES, lambda at: hyper.NegativeLogPosterior(DATA, PRIOR, at).loss, 1e-5)
    gradient, _ = hyper.NegativeLogPosterior(DATA, PRIOR, LOG_VALUES).compute_derivatives()
    np.testing.assert_allclose(gradient, expected, atol=2e-3)


def test_features_reproduce_prior_covariance_at_inducing_points():
    features = FeatureMap(np.exp(LOG_VALUES), POINTS).transform(POINTS)
    np.testing.assert_allclose(features.T @ features, compute_prior_covariance(np.exp(LOG_VALUES)), atol=1e-5)


def test_gradient_of_expansion_matches_finite_differences_of_features():
    feature_map = FeatureMap(np.exp(LOG_VALUES), POINTS)
    weights = np.random.default_rng(1).normal(size=feature_map.size)
    point = np.array([0.2, -0.1, 0.3])
    expected = approx_fprime(point, lambda at: (weights @ feature_map.transform(at[None]))[0], 1e-6)
    _, gradient = Expansion(feature_map, weights).compute_value_and_gradient(point)
    np.testing.assert_allclose(gradient, expected, atol=1e-4)


def test_link_is_invertible_and_has_stated_slope():
    link = MeanLink(top=3.0, scale=0.5, linear_range=12.0)
    means = np.array([-1e8, -50, 2.9, 3, 40])
    latents = link.to_latent(means)
    np.testing.assert_allclose(link.to_mean(latents), means)
    np.testing.assert_allclose(
        link.get_slope(latents), (link.to_mean(latents + 1e-6) - means) / 1e-6, rtol=1e-4
    )


def summarize(rewards):
    """Return the statistics of one action for each row of `rewards`."""
    policy = fb.AutoBandit(BOX_1D, rng=0)
    for index, row in enumerate(rewards):
        for reward in row:
            policy.observe([index / len(rewards)], reward)
    return summarize_rewards(policy._engine.statistics.records)


def test_statistics_match_numpy_for_ordinary_rewards():
    rewards = [np.random.default_rng(count).normal(size=count) for count in (1, 2, 3, 4, 50, 200)]
    statistics = summarize(rewards)
    np.testing.assert_allclose(statistics.means, [row.mean() for row in rewards])
    np.testing.assert_allclose(statistics.squared_deviations, [row.var() * len(row) for row in rewards])


@pytest.mark.parametrize(("loss_count", "expected"), [(1, 0), (2, 0), (3, -30), (5, -50)])
def test_extreme_loss_is_truncated_until_it_recurs(loss_count, expected):
    rewards = np.random.default_rng(0).normal(size=(10, 100))
    rewards[:loss_count, 0] = -1e4
    assert summarize(rewards).means.mean() == pytest.approx(expected, abs=0.2)


def test_farthest_points_match_numpy():
    priorities = np.random.default_rng(1).uniform(0.5, 1, len(POINTS))
    expected = [4]
    for _ in range(9):
        expected.append((priorities * cdist(POINTS, POINTS[expected], "sqeuclidean").min(axis=1)).argmax())
    assert select_farthest_points(POINTS, priorities, 4, 10).tolist() == expected


def test_greedy_allocation_matches_numpy():
    covariance = compute_prior_covariance(np.exp(LOG_VALUES))
    noise_variances, costs = np.random.default_rng(1).uniform(0.1, 0.3, (2, 30))
    pending_counts = np.eye(30)[7]
    actual = allocate_greedily(
        covariance, covariance[:5], noise_variances, pending_counts, costs, -costs, 12, 12
    )
    expected = np.zeros(30, int)
    index = 7
    for _ in range(12):
        column = covariance[index]
        covariance = covariance - np.outer(column, column) / (column[index] + noise_variances[index])
        index = (
            (covariance[:5] ** 2).sum(axis=0) / (covariance.diagonal() + noise_variances) / costs
        ).argmax()
        expected[index] += 1
    np.testing.assert_array_equal(actual, expected)
