import math

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._policies.doubling import EpochSchedule
from tests.support.policy_cases import BOX_1D, FIXED_ARMS, Greedy, make_ucb_meta


class RecordingPolicy(fb.Policy):
    """Records each epoch as its horizon and the rewards that it received."""

    def __init__(self, space):
        super().__init__(space)
        self.epochs = [(None, [])]

    def restart(self, horizon):
        self.epochs.append((horizon, []))

    def choose(self, features):
        return 0

    def learn(self, x, reward, arm):
        self.epochs[-1][1].append(reward)


@pytest.mark.parametrize(("round_count", "expected"), [(0, []), (3, [0]), (4, [0, 3]), (22, [0, 3, 9, 21])])
def test_schedule_yields_epochs_that_start_before_round_count(round_count, expected):
    assert [epoch.start for epoch in EpochSchedule(3, 1.0).iterate_epochs(round_count)] == expected


def test_delta_fractions_of_epochs_sum_to_that_of_schedule():
    schedule = EpochSchedule(1, 0.5)
    total = math.fsum(schedule.get_epoch(index).delta_fraction for index in range(10_000))
    assert 0.4999 < total < 0.5


def test_observations_reach_every_later_epoch_and_told_rewards_only_their_own():
    base = RecordingPolicy(FIXED_ARMS)
    policy = fb.Doubling(base, first_epoch=2)
    policy.observe(FIXED_ARMS.features[3], -1)
    for reward in range(7):
        policy.tell(policy.ask(), reward)
    assert base.epochs == [(None, [-1]), (2, [-1, 0, 1]), (4, [-1, 2, 3, 4, 5]), (8, [-1, 6])]


def test_reward_of_ended_epoch_becomes_observation():
    base = RecordingPolicy(FIXED_ARMS)
    policy = fb.Doubling(base, first_epoch=2)
    trials = [policy.ask() for _ in range(3)]
    policy.tell(trials[0], 5)
    policy.cancel(trials[1])
    for _ in range(4):
        policy.ask()
    assert base.epochs[1:] == [(2, []), (4, [5]), (8, [5])]


def test_recommendation_is_near_maximum_just_after_restart():
    problem = fb.problems.random_holder(1, alpha=2, rng=0)
    base = fb.UCBMeta(problem.space, **problem.facts | {"noise": 0.1}, horizon=1, rng=0)
    policy = fb.Doubling(base)
    fb.simulate(policy, problem, 2**15, rng=0)
    assert policy.recommend().low > base.recommend().low
    assert problem.mean(policy.recommend().x) > 0.98


def test_base_belongs_to_one_parent():
    base = make_ucb_meta(BOX_1D, horizon=10)()
    fb.Doubling(base)
    with pytest.raises(ValueError, match="policy is already a base"):
        fb.Doubling(base)
    with pytest.raises(ValueError, match="base of another policy"):
        base.ask()


def test_base_with_pending_trial_is_rejected():
    base = Greedy(BOX_1D)
    base.ask()
    with pytest.raises(ValueError, match=r"policy has pending trials \(1\)"):
        fb.Doubling(base)


def test_base_without_restart_is_rejected():
    with pytest.raises(TypeError, match=r"policy=Policy cannot restart; define restart\(self, horizon\)"):
        fb.Doubling(fb.Policy(BOX_1D))


@pytest.mark.parametrize("arm", [-2, len(FIXED_ARMS.features)])
def test_restoring_observation_of_unknown_arm_raises_value_error(arm):
    policy = fb.Doubling(Greedy(FIXED_ARMS))
    policy.observe(FIXED_ARMS.features[0], 1)
    snapshot = policy._get_snapshot()
    snapshot["engine"]["observations"]["records"]["arm"] = np.array([arm])
    with pytest.raises(ValueError, match=rf"observations.arm must be an integer in \[-1, 12\), got {arm}"):
        policy.__setstate__(snapshot)
