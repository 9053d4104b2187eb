"""Assertions and statistics that several test modules use."""

import numpy as np
from scipy.optimize import minimize
from scipy.stats import qmc

import fastbandit as fb


def compute_miss_rate(make_policy, env, points, true_means, seeds=60):
    """Return the fraction of `seeds` runs in which an interval misses its mean at any of five times."""
    miss_count = 0
    for seed in range(seeds):
        policy = make_policy(seed)
        has_missed = False
        for step, round_count in enumerate([3, 30, 300, 3000, 30000]):
            fb.simulate(policy, env, round_count, rng=[seed, step])
            low, high = policy.interval(points)
            has_missed |= np.any((true_means < low) | (true_means > high))
        miss_count += has_missed
    return miss_count / seeds


def assert_true_maximum(problem):
    """Assert that neither a Sobol' sample nor a local search exceeds `problem.best`."""
    bounds = problem.space.bounds
    points = qmc.scale(qmc.Sobol(len(bounds), seed=0).random(4096), *bounds.T)
    values = np.array([problem.mean(x) for x in points])
    low, high = problem.facts["reward_range"]
    assert low <= values.min() <= values.max() <= problem.best <= high
    for start in [problem.argmax, *points[np.argsort(values)[-5:]]]:
        result = minimize(lambda x: -problem.mean(x), start, method="Nelder-Mead", bounds=bounds)
        assert -result.fun <= problem.best + 1e-12


def assert_same_state(actual, expected, path="state"):
    """Assert that two snapshots have the same keys, types, dtypes, shapes and values."""
    assert type(actual) is type(expected), path
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), path
        for key in expected:
            assert_same_state(actual[key], expected[key], f"{path}/{key}")
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected), path
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same_state(*pair, f"{path}/{index}")
    else:
        np.testing.assert_array_equal(actual, expected, path, strict=True)
