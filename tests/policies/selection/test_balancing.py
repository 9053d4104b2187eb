import math

import numpy as np
import pytest
from scipy.optimize import brentq

import fastbandit as fb
from tests.support.masters import LINEAR_ENV, make_constant_bases
from tests.support.policy_cases import BOX_1D, Greedy


def compute_width(pull_count):
    """Return the confidence width for 3 bases, noise=0.1 and delta=0.05."""
    return 0.1 * np.sqrt((pull_count + 1) * (np.log(pull_count + 1) + 2 * math.log(3 / 0.05))) / pull_count


@pytest.mark.parametrize("rule", ["estimate", "double"])
def test_regret_balancing_matches_numpy_reference(rule):
    means = [0.9, 0.7, 0.2]
    policy = fb.RegretBalancing(make_constant_bases(*means), noise=0.1, rule=rule, rng=0)
    history = fb.simulate(policy, LINEAR_ENV, 3000, history=True, rng=0).history
    counts = np.zeros(3)
    sums = np.zeros(3)
    coefficients = np.full(3, 0.1)
    potentials = np.full(3, 0.1)
    for x, reward in zip(history.x[:, 0], history.reward, strict=True):
        base = means.index(x)
        assert counts[base] == 0 if counts.min() == 0 else potentials[base] <= potentials.min() * (1 + 1e-12)
        counts[base] += 1
        sums[base] += reward
        is_pulled = counts > 0
        max_lcb = np.max(sums[is_pulled] / counts[is_pulled] - compute_width(counts[is_pulled]))
        regret_lcb = counts[base] * (max_lcb - sums[base] / counts[base] - compute_width(counts[base]))
        sqrt_count = math.sqrt(counts[base])
        if rule == "double":
            coefficients[base] *= 2 if regret_lcb > coefficients[base] * sqrt_count else 1
            potentials[base] = coefficients[base] * sqrt_count
        else:
            estimate = max(0.1 * sqrt_count, regret_lcb)
            potentials[base] = np.clip(estimate, potentials[base], 2 * potentials[base])
    assert counts[0] > 2800


def test_pending_trials_count_as_pulls_and_observations_do_not():
    python_base = Greedy(BOX_1D)
    policy = fb.RegretBalancing([*make_constant_bases(0.1, 0.2), python_base], noise=0.1)
    policy.observe([0.5], 1)
    for _ in range(30):
        policy.ask()
    assert policy.plays.tolist() == [10, 10, 10]
    assert python_base.rewards == 1
    assert sum(policy._engine.reward_counts) == 0


def test_rbbe_equalizes_regret_bounds_and_eliminates_base_that_violates_its_bound():
    regret_bounds = [(1, 0.5), lambda n: 0.02 * n + 1, (1, 0.5)]
    policy = fb.RBBE(make_constant_bases(1, 0.99, 0.7), noise=0.1, regret_bounds=regret_bounds, rng=0)
    history = fb.simulate(policy, LINEAR_ENV, 10**4, history=True, rng=0).history
    assert list(policy.eliminated) == [2]
    assert np.flatnonzero(history.x == 0.7).max() < policy.eliminated[2]
    expected_pull_count = brentq(lambda n: 0.3 - n**-0.5 - 2 * compute_width(n), 1, 1e4)
    assert expected_pull_count / 2 < policy.plays[2] < expected_pull_count * 2
    assert math.sqrt(policy.plays[0]) == pytest.approx(0.02 * policy.plays[1] + 1, rel=1e-3)


class PeriodicLossPolicy(Greedy):
    """Selects the worst action in every tenth round, and the best one otherwise."""

    pull_count = 0

    def choose(self, features):
        self.pull_count += 1
        return [float(self.pull_count % 10 != 0)]


def test_rbbe_keeps_valid_base_whose_lowest_rewards_arrive_first():
    bases = [PeriodicLossPolicy(BOX_1D), *make_constant_bases(1)]
    policy = fb.RBBE(bases, noise=0.1, regret_bounds=[(0.1, 1)] * 2)
    trials = [policy.ask() for _ in range(60)]
    # The record's second value is the base index, so the optimal base's rewards arrive next.
    for trial in sorted(trials, key=lambda trial: (trial.x[0], -trial._record[1])):
        policy.tell(trial, trial.x[0])
    assert not policy.eliminated


def test_rbbe_rarely_eliminates_valid_base_unless_noise_is_understated():
    def has_elimination(noise, seed):
        policy = fb.RBBE(make_constant_bases(1, 1, 1), noise=noise, regret_bounds=[(1e-6, 0.5)] * 3, rng=seed)
        fb.simulate(policy, LINEAR_ENV, 20000, rng=seed)
        return bool(policy.eliminated)

    assert np.mean([has_elimination(0.1, seed) for seed in range(200)]) <= 0.05
    assert np.mean([has_elimination(0.02, seed) for seed in range(40)]) > 0.5


@pytest.mark.parametrize(
    ("regret_bounds", "error_type", "message"),
    [
        ("own", TypeError, "Constant has no regret_bound"),
        ([], ValueError, "one bound for each of the 1 bases"),
        ([3], TypeError, r"regret_bounds\[0\] must be a function of n"),
        ([(1, 2)], ValueError, r"regret_bounds\[0\] must be at most 1"),
        ([lambda n: -1], ValueError, r"regret_bounds\[0\] must be finite and nonnegative, got -1"),
    ],
)
def test_rbbe_rejects_invalid_regret_bounds(regret_bounds, error_type, message):
    with pytest.raises(error_type, match=message):
        fb.simulate(fb.RBBE(make_constant_bases(0), noise=1, regret_bounds=regret_bounds), LINEAR_ENV, 3)
