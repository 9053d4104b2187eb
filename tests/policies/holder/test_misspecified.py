from functools import partial

import numpy as np
import pytest

import fastbandit as fb
from tests.support.assertions import compute_miss_rate
from tests.support.policy_cases import FIXED_ARMS


def test_intervals_cover_under_worst_case_misspecification():
    # The signs of the errors maximize the bias of extrapolating from two similar arms to the third.
    features = np.array([[1, 0.1], [1, -0.1], [0, 1]])
    true_means = features @ [0.8, -0.5] + 0.1 * np.array([1, -1, -1])
    env = fb.Environment(fb.Arms(features), mean=true_means, noise=fb.noise.Gaussian(0.1))

    def make_policy(epsilon, seed):
        policy = fb.MisspecifiedLinUCB(env.space, epsilon=epsilon, noise=0.1, norm_bound=1, rng=seed)
        for index, noise in enumerate(np.random.default_rng(seed).normal(0, 0.1, 2000)):
            policy.observe(features[index % 2], true_means[index % 2] + noise)
        return policy

    assert compute_miss_rate(partial(make_policy, 0.1), env, features, true_means) <= 0.05
    assert compute_miss_rate(partial(make_policy, 0.06), env, features, true_means, 20) > 0.5


def test_off_grid_observations_use_cauchy_schwarz_bound():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(50, 3))
    rewards = rng.normal(size=50)
    policy = fb.MisspecifiedLinUCB(FIXED_ARMS, epsilon=0.1, noise=1, norm_bound=1, ridge=2, radius=3)
    for x, reward in zip(points, rewards, strict=True):
        policy.observe(x, reward)
    inverse_times_features = np.linalg.solve(2 * np.eye(3) + points.T @ points, FIXED_ARMS.features.T)
    widths = np.sqrt(np.sum(FIXED_ARMS.features.T * inverse_times_features, axis=0))
    expected = rewards @ points @ inverse_times_features + (3 + 0.1 * np.sqrt(50)) * widths + 0.1
    np.testing.assert_allclose(policy.interval(FIXED_ARMS.features)[1], expected)


def test_ties_between_arms_depend_on_seed():
    make_policy = partial(fb.MisspecifiedLinUCB, fb.Arms(np.eye(4)), epsilon=0, noise=1, norm_bound=1)
    assert {make_policy(rng=seed).ask().arm for seed in range(40)} == {0, 1, 2, 3}


@pytest.mark.parametrize("epsilon", [0.0, 0.002, 0.05])
def test_deferred_updates_are_flushed_before_inactive_arm_becomes_argmax(epsilon):
    """`interval` evaluates every arm without screening, and its upper bound is the UCB index plus epsilon."""
    problem = fb.problems.random_linear(4, 1100, rng=5)
    policy = fb.MisspecifiedLinUCB(problem.space, epsilon=epsilon, noise=0.1, norm_bound=1, rng=0)
    deferred_check_count = 0
    for step in range(400):
        fb.simulate(policy, problem, 1 + step, rng=step)
        deferred_check_count += policy._engine.deferred_count > 0 and policy._engine.active_set.size < 1100
        policy.cancel(trial := policy.ask())
        upper_bounds = policy.interval(problem.space.features)[1]
        assert upper_bounds.max() - upper_bounds[trial.arm] < 1e-9
    assert deferred_check_count > 20


@pytest.mark.parametrize("key", ["reward_counts", "pending_counts", "off_grid_counts", "deferred_count"])
def test_restoring_negative_count_raises_value_error(key):
    policy = fb.MisspecifiedLinUCB(FIXED_ARMS, epsilon=0.1, noise=1, norm_bound=1)
    snapshot = policy._get_snapshot()
    snapshot["engine"][key] -= 1
    with pytest.raises(ValueError, match=f"{key} must not be negative, got -1"):
        policy.__setstate__(snapshot)
