"""Pending trials, observations, saved state and parameters of `AutoBandit`."""

import copy
from collections import Counter

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._policies.auto import exploration
from tests.support.auto_cases import NOISY_PEAK, SQUARE, compute_peak, draw_gaussian, run_policy
from tests.support.policy_cases import FIXED_ARMS


def test_pending_trials_have_different_actions_early_in_run():
    policy = fb.AutoBandit(SQUARE, rng=0)
    rng = np.random.default_rng(0)
    for min_count in (8, 4, 4, 4):
        trials = [policy.ask() for _ in range(8)]
        assert len({tuple(trial.x) for trial in trials}) >= min_count
        for trial in trials:
            policy.tell(trial, draw_gaussian(compute_peak(trial.x), trial.x, rng))


def test_ask_does_not_wait_for_rewards():
    policy = fb.AutoBandit(SQUARE, rng=0)
    trials = [policy.ask() for _ in range(2000)]
    assert len({tuple(trial.x) for trial in trials}) == 2000
    assert policy.recommend().low == -np.inf
    for trial in trials:
        policy.tell(trial, compute_peak(trial.x))
    assert compute_peak(policy.recommend().x) > 0.98
    assert fb.simulate(policy, NOISY_PEAK, 1000, rng=0).regret[-1] < 120  # uniform sampling has 720


def test_cancelled_action_is_not_asked_repeatedly():
    policy = fb.AutoBandit(SQUARE, rng=0)
    rng = np.random.default_rng(0)
    cancellations = Counter()
    for _ in range(300):
        trial = policy.ask()
        if trial.x.sum() > 1.2:
            policy.cancel(trial)
            cancellations[tuple(trial.x)] += 1
        else:
            policy.tell(trial, rng.normal(trial.x.sum(), 0.01))
    assert max(cancellations.values()) <= 3
    assert cancellations.total() < 200


@pytest.mark.parametrize("is_sorted", [False, True])
def test_large_log_is_used_in_any_order(is_sorted):
    policy = fb.AutoBandit(SQUARE, rng=0)
    rng = np.random.default_rng(0)
    points = rng.random((20_000, 2))
    for x in points[np.argsort(-points[:, 0])] if is_sorted else points:
        policy.observe(x, rng.normal(compute_peak(x), 0.5))
    assert compute_peak(policy.recommend().x) > 0.95
    assert fb.simulate(policy, NOISY_PEAK, 1000, rng=0).regret[-1] < 200  # uniform sampling has 720


def test_queries_do_not_change_actions():
    policy, _ = run_policy(compute_peak, rounds=100)
    queried = copy.deepcopy(policy)
    queried.recommend()
    queried.predict([[0.1, 0.2]])
    first, second = (fb.simulate(each, NOISY_PEAK, 200, history=True, rng=0) for each in (policy, queried))
    np.testing.assert_array_equal(first.history.x, second.history.x)


@pytest.mark.parametrize(
    ("regret", "rounds"), [("cumulative", 5), ("cumulative", 40), ("cumulative", 5000), ("simple", 200)]
)
def test_loaded_policy_takes_same_actions(regret, rounds, tmp_path):
    policy, _ = run_policy(compute_peak, rounds=rounds, workers=3, regret=regret, horizon=1000)
    policy.save(tmp_path / "policy.npz")
    loaded = fb.load(tmp_path / "policy.npz")
    assert (loaded.regret, loaded.horizon) == (regret, 1000)
    first, second = (fb.simulate(each, NOISY_PEAK, 300, history=True, rng=0) for each in (policy, loaded))
    np.testing.assert_array_equal(first.history.x, second.history.x)


@pytest.mark.parametrize(("column", "value"), [("count", -1), ("action", 1e6), ("highest", np.nan)])
def test_corrupt_statistics_are_rejected(column, value):
    policy, _ = run_policy(compute_peak, rounds=100)
    snapshot = policy._get_snapshot()
    snapshot["engine"]["statistics"]["records"][column][0] = value
    with pytest.raises(ValueError, match=column):
        policy.__setstate__(snapshot)


def test_interrupted_plan_loses_no_reward(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    policy, _ = run_policy(compute_peak, rounds=300)
    with monkeypatch.context() as patch:
        patch.setattr(exploration, "allocate_batch", interrupt)
        with pytest.raises(KeyboardInterrupt):
            fb.simulate(policy, NOISY_PEAK, 1000, rng=0)
    assert policy._engine.statistics.records["count"].sum() == policy._engine.round_count >= 300
    assert fb.simulate(copy.deepcopy(policy), NOISY_PEAK, 1000, rng=0).regret[-1] < 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"space": FIXED_ARMS}, "Box"),
        ({"space": fb.Box([(0, 1)] * 101)}, "axes"),
        ({"space": SQUARE, "regret": "final"}, "regret"),
        ({"space": SQUARE, "horizon": 0}, "horizon"),
    ],
)
def test_invalid_parameter_is_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fb.AutoBandit(**arguments)


def test_maximize_passes_regret_and_horizon_to_new_policy_only():
    policy = fb.maximize(compute_peak, SQUARE, horizon=10, regret="simple", rng=0).policy
    assert (policy.regret, policy.horizon) == ("simple", 10)
    with pytest.raises(TypeError, match="regret='simple'"):
        fb.maximize(compute_peak, SQUARE, horizon=10, regret="simple", policy=policy)
