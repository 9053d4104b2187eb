"""`AutoBandit` maximizes the mean, and its intervals cover it, for many distributions of the reward."""

import numpy as np
import pytest
from numba import njit

import fastbandit as fb
from fastbandit._policies.auto import estimate
from fastbandit._policies.auto.config import Config
from tests.support.auto_cases import SQUARE, compute_peak, draw_exact, draw_gaussian, run_policy
from tests.support.policy_cases import BOX_1D

# name: (draw, the largest acceptable regret of a round)
NOISE_CASES = {
    "gaussian": (draw_gaussian, 0.02),
    "none": (draw_exact, 0.005),
    "bernoulli": (lambda mean, x, rng: float(rng.random() < 0.8 * mean), 0.08),
    "poisson": (lambda mean, x, rng: float(rng.poisson(5 * mean)), 0.08),
    "large at bad actions": (lambda mean, x, rng: rng.normal(mean, 0.02 + 0.5 * (1 - mean)), 0.03),
    "large at good actions": (lambda mean, x, rng: rng.normal(mean, 0.01 + 0.3 * mean), 0.06),
    "skewed heavy tail": (lambda mean, x, rng: mean + 0.1 * rng.pareto(2.1), 0.06),
    "constant penalty": (lambda mean, x, rng: -1e9 if x[0] > 0.8 else draw_gaussian(mean, x, rng), 0.03),
}


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("name", NOISE_CASES)
def test_regret_is_small_without_information_about_noise(name, workers):
    draw, max_regret = NOISE_CASES[name]
    policy, means = run_policy(compute_peak, draw, workers=workers)
    assert 1 - means[1000:].mean() < max_regret
    assert 1 - compute_peak(policy.recommend().x) < max_regret


@pytest.mark.parametrize(("scale", "offset"), [(1000, -500), (1e-30, 0), (1e90, 0), (1, 1e4)])
def test_actions_are_invariant_to_scale_and_offset(scale, offset):
    policy, means = run_policy(compute_peak, rounds=300)
    other, other_means = run_policy(
        compute_peak, lambda *args: scale * draw_gaussian(*args) + offset, rounds=300
    )
    np.testing.assert_allclose(other_means, means, atol=1e-3)
    assert (other.recommend().low - offset) / scale == pytest.approx(policy.recommend().low, abs=1e-3)


@pytest.mark.parametrize("outlier", [1e6, -1e6])
@pytest.mark.parametrize("outlier_round", [2, 30, 700])
def test_single_outlier_changes_neither_recommendation_nor_value(outlier, outlier_round):
    rounds = iter(range(3000))
    policy, means = run_policy(
        compute_peak, lambda *args: outlier if next(rounds) == outlier_round else draw_gaussian(*args)
    )
    best = policy.recommend()
    assert compute_peak(best.x) > 0.97
    assert best.value == pytest.approx(1, abs=0.05)
    assert means[1500:].mean() > 0.9


@njit
def set_seed(seed):
    np.random.seed(seed)  # noqa: NPY002


@njit
def draw_profit(x):
    return 100 * (np.random.random() < 0.05 * x[0] * (2 - x[0])) - x[0]  # noqa: NPY002


@njit
def draw_gain_with_rare_loss(x):
    return np.random.normal(x[0], 0.1) - 400 * (np.random.random() < 0.005 * x[0] ** 2)  # noqa: NPY002


@njit
def draw_lognormal(x):
    """The median falls with x, and the mean, 1 + x, rises."""
    sigma = 0.2 + 1.3 * x[0]
    return (1 + x[0]) * np.random.lognormal(-(sigma**2) / 2, sigma)  # noqa: NPY002


@njit
def draw_score_with_failures(x):
    return 0.0 if np.random.random() < 0.2 * x[0] else np.random.normal(100 + 5 * x[0], 0.1)  # noqa: NPY002


@njit
def draw_click(x):
    return 1.0 * (np.random.random() < 0.02 * x[0])  # noqa: NPY002


# name: (draw, mean, the least acceptable mean). The typical reward is highest at a much worse action.
SKEWED_CASES = {
    "rare gain": (draw_profit, lambda x: 5 * x * (2 - x) - x, 3),
    "rare loss": (draw_gain_with_rare_loss, lambda x: x - 2 * x**2, -1 / 6),
    "lognormal": (draw_lognormal, lambda x: 1 + x, 1.8),
    "failures": (draw_score_with_failures, lambda x: (1 - 0.2 * x) * (100 + 5 * x), 99),
    "clicks": (draw_click, lambda x: 0.02 * x, 0.016),
}


def maximize_with_seeds(draw, horizon, seed_count):
    for seed in range(seed_count):
        set_seed(seed)
        yield fb.maximize(draw, BOX_1D, horizon=horizon, rng=seed)


def count_covered(results, mean):
    return sum(result.low <= mean(result.x[0]) <= result.high for result in results)


@pytest.mark.parametrize("name", SKEWED_CASES)
def test_mean_is_maximized_and_covered_when_rare_rewards_determine_it(name):
    draw, mean, min_mean = SKEWED_CASES[name]
    results = list(maximize_with_seeds(draw, 50_000, 6))
    assert sum(mean(result.x[0]) >= min_mean for result in results) >= 4
    assert count_covered(results, mean) >= 5


def test_interval_covers_rare_clicks_after_few_rounds():
    results = list(maximize_with_seeds(draw_click, 100, 20))
    assert count_covered(results, lambda x: 0.02 * x) >= 17
    assert all(result.low < result.high for result in results)


def test_interval_is_narrow_and_covers_but_tenth_of_it_does_not(monkeypatch):
    def count_covering(recommendations):
        return sum(best.low <= compute_peak(best.x) <= best.high for best in recommendations)

    policies = [run_policy(compute_peak, rounds=200, seed=seed)[0] for seed in range(20)]
    recommendations = [policy.recommend() for policy in policies]
    assert count_covering(recommendations) >= 17
    assert np.median([best.high - best.low for best in recommendations]) < 0.12
    monkeypatch.setattr(estimate, "CONFIG", Config(interval_z_score=0.25))
    assert count_covering(policy.recommend() for policy in policies) < 10


def test_penalty_does_not_hide_noise():
    draw, _ = NOISE_CASES["constant penalty"]
    recommendations = [
        run_policy(compute_peak, draw, rounds=300, seed=seed)[0].recommend() for seed in range(6)
    ]
    assert all(0.01 < best.high - best.low < 0.3 for best in recommendations)


def test_equal_rewards_give_their_value_and_infinite_interval():
    policy, _ = run_policy(lambda x: 0.1, draw_exact, rounds=500)
    best = policy.recommend()
    assert (best.low, best.value, best.high) == (-np.inf, 0.1, np.inf)
    assert policy._engine.statistics.size > 50


def test_exact_function_is_rarely_repeated_and_best_evaluation_is_recommended():
    for seed in range(3):
        result = fb.maximize(lambda x: -x[0] * np.sin(x[0]), [(0, 100)], horizon=100, history=True, rng=seed)
        assert len(np.unique(result.run.history.x)) >= 70
        assert -result.x[0] * np.sin(result.x[0]) >= result.run.history.reward.max()


def test_peak_far_above_all_earlier_rewards_is_recommended():
    policy, _ = run_policy(lambda x: compute_peak(x) ** 40, draw_exact)
    assert policy.recommend().value > 0.99


def test_highest_single_reward_is_not_recommended():
    policy, _ = run_policy(compute_peak)
    policy.observe([0.9, 0.1], 1.5)
    assert compute_peak(policy.recommend().x) > 0.95


def test_noise_that_starts_late_widens_interval():
    policy, _ = run_policy(compute_peak, draw_exact, rounds=300)
    exact = policy.recommend()
    env = fb.Environment(SQUARE, mean=compute_peak, noise=fb.noise.Gaussian(0.1))
    fb.simulate(policy, env, 1000, rng=0)
    noisy = policy.recommend()
    assert exact.high - exact.low < 1e-3 < noisy.high - noisy.low


def test_exact_indicator_is_maximized_after_few_rounds():
    for seed in range(10):
        assert fb.maximize(lambda x: float(x[0] > 0.7), BOX_1D, horizon=20, rng=seed).x[0] > 0.7


@pytest.mark.parametrize("row_count", [5, 16, 100])
def test_interval_covers_after_noisy_log_without_repeats(row_count):
    covered_count = 0
    for seed in range(20):
        policy = fb.AutoBandit(SQUARE, rng=seed)
        rng = np.random.default_rng(seed)
        for x in rng.random((row_count, 2)):
            policy.observe(x, rng.normal(compute_peak(x), 0.3))
        best = policy.recommend()
        covered_count += best.low <= compute_peak(best.x) <= best.high
    assert covered_count >= 17
