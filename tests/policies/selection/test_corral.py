import math

import numpy as np
import pytest
from numba import njit
from scipy.stats import chisquare

import fastbandit as fb
from fastbandit._core.engines.selection.log_barrier import LogBarrier
from tests.support.log_barrier import normalize_inverse_weights
from tests.support.masters import LINEAR_ENV, make_constant_bases
from tests.support.policy_cases import BOX_1D, VARYING_ARMS, Greedy


@pytest.mark.parametrize("bounds", [None, [(0.5, 0.5), (1, 0.5), (3, 0.9)]])
@pytest.mark.parametrize("delay", [0, 5])
def test_weights_match_numpy_reference(bounds, delay):
    means = [0.9, 0.5, 0.1]
    pair_count = 60
    policy = fb.Corral(
        make_constant_bases(*means),
        horizon=2 * pair_count,
        reward_range=(0, 1),
        learning_rate=0.4,
        regret_bounds=bounds,
        rng=0,
    )
    rng = np.random.default_rng(0)
    inverse_weights = np.full(3, 3.0)
    probabilities = np.full(3, 1 / 3)
    thresholds = np.full(3, 1 / 6)
    rates = np.full(3, 0.4)
    step_counts = np.zeros(3)
    pending = []
    clipped_count = 0
    for _ in range(pair_count):
        base_trial = policy.ask()
        replay_trial = policy.ask()
        base = means.index(replay_trial.x[0])
        step_counts[base] += 1
        policy.tell(base_trial, 1e6)  # only the base receives this reward
        bias = min(bounds[base][0] * step_counts[base] ** (bounds[base][1] - 1), 1) if bounds else 0
        pending.append((replay_trial, base, probabilities[base], bias))
        if len(pending) > delay:
            trial, base, probability, bias = pending.pop(0)
            reward = means[base] + rng.normal(0, 0.2)
            policy.tell(trial, reward)
            clipped_count += not 0 <= reward <= 1
            loss = (1 - np.clip(reward, 0, 1) + bias) / (2 if bounds else 1)
            inverse_weights[base] += rates[base] * loss / probability
            inverse_weights = normalize_inverse_weights(inverse_weights, rates)
            probabilities = (1 - 1 / pair_count) / inverse_weights + 1 / (3 * pair_count)
            is_below = probabilities < thresholds
            rates[is_below] *= math.exp(1 / math.log(pair_count))
            thresholds[is_below] = probabilities[is_below] / 2
        np.testing.assert_allclose(policy.weights, probabilities, rtol=1e-8)
    assert rates.max() > 0.4
    assert policy.clipped == clipped_count
    np.testing.assert_array_equal(policy.plays, 2 * step_counts)
    assert policy.bases[0].recommend().value == 1e6


def test_weights_stay_normalized_over_a_hundred_million_steps():
    policy = fb.Corral(make_constant_bases(0.5, 0.5, 0.2), horizon=2 * 10**8, reward_range=(0, 1), rng=0)
    fb.simulate(policy, LINEAR_ENV, 2 * 10**8, rng=0)
    assert policy.weights.min() > 0
    assert policy.weights.sum() == pytest.approx(1, abs=1e-13)
    assert max(policy._engine.barrier.learning_rates) <= 4.24 * math.sqrt(3e-8)


def test_bases_are_sampled_by_weight():
    bases = make_constant_bases(*np.arange(11) / 10)
    policy = fb.Corral(bases, horizon=40, reward_range=(0, 1), learning_rate=1, rng=0)
    fb.simulate(policy, LINEAR_ENV, 60, rng=0)
    initial_pull_counts = policy.plays
    for _ in range(40000):
        policy.cancel(policy.ask())
    assert chisquare((policy.plays - initial_pull_counts) / 2, 20000 * policy.weights).pvalue > 0.001


def test_sampling_uses_current_weights_when_proposal_is_outdated():
    policy = fb.Corral(make_constant_bases(0, 0.5, 1), horizon=10**9, reward_range=(0, 1), rng=0)
    barrier = policy._engine.barrier
    barrier.set_state(LogBarrier([0.015, 0.7, 0.285], [1e-3, 1e-3, 1e-4]).get_state())
    barrier.update(0, 1.4e5)
    assert barrier.weights[0] < 0.005 < barrier.cumulative_weights[1]
    zero_loss_env = fb.Environment(BOX_1D, mean=njit(lambda x: 1.0))
    fb.simulate(policy, zero_loss_env, 2 * 10**6, rng=0)
    assert chisquare(policy.plays / 2, 10**6 * policy.weights).pvalue > 0.001


class GeometricPolicy(Greedy):
    def choose(self, features):
        return [min(self.rng.geometric(0.1), 20) / 20]


def test_replays_are_uniform_over_past_actions_and_stored_as_counts():
    policy = fb.Corral([GeometricPolicy(BOX_1D, 0)], horizon=100, reward_range=(0, 1), rng=0)
    actions = fb.simulate(policy, LINEAR_ENV, 40000, history=True).history.x[:, 0]
    selected, replayed = (np.round(20 * actions).astype(int) - 1).reshape(-1, 2).T
    past_counts = np.cumsum(np.eye(20)[selected], axis=0)
    assert np.all(past_counts[np.arange(20000), replayed] > 0)
    expected = np.sum(past_counts / past_counts.sum(axis=1, keepdims=True), axis=0)
    assert chisquare(np.bincount(replayed), expected).pvalue > 0.001
    assert policy._engine.replay_buffers[0].entries.size == 20
    assert policy.bases[0].rewards == 20000


@pytest.mark.parametrize(("reward", "expected"), [(-0.21, 1), (-0.19, 0), (1.19, 0), (1.21, 1)])
def test_clipping_range_is_widened_by_twice_the_noise(reward, expected):
    policy = fb.Corral(make_constant_bases(0, 1), horizon=100, reward_range=(0, 1), noise=0.1)
    for _ in range(2):
        policy.tell(policy.ask(), reward)
    assert policy.clipped == expected


def test_time_varying_arms_are_rejected():
    with pytest.raises(ValueError, match="time-varying arms"):
        fb.Corral([Greedy(VARYING_ARMS)], horizon=9, reward_range=(0, 1))
