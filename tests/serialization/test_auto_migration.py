"""The rewards and pending trials of a released `AutoBandit` carry over to the present model."""

import json

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._policies.auto.statistics import summarize_rewards
from fastbandit._serialization.migrations import v2_to_v3
from fastbandit._serialization.migrations.v2_to_v3 import auto as migration
from tests.support.saved_files import SAVED_DIRECTORY, get_observable_state, get_test_id

LONG_RUNS = sorted(SAVED_DIRECTORY.glob("v2/long_runs/*.npz"))
SHORT_RUNS = sorted(SAVED_DIRECTORY.glob("v[12]/policies/auto*.npz"))


@pytest.mark.parametrize("path", SHORT_RUNS + LONG_RUNS, ids=get_test_id)
def test_every_saved_reward_is_kept(path, monkeypatch):
    released = []

    def record_state(state):
        released.append(state)
        return migration.upgrade_engine(state)

    monkeypatch.setitem(v2_to_v3.CONVERTERS, migration.ENGINE_KEYS, record_state)
    engine = fb.load(path)._engine
    records = {tuple(record["action"]): record for record in engine.statistics.records}
    totals = {}
    for count, mean, _, extreme_count, extreme_sum, _, _, _, _, *action in released[0]["ledger"]["rows"]:
        totals[*action] = totals.get((*action,), 0) + np.array(
            [count + extreme_count, count * mean + extreme_sum]
        )
    for action, (count, total) in totals.items():
        record = records[action]
        assert record["count"] == count
        extremes = record["lowest"] + record["highest"] * (count > 1)
        assert extremes + max(count - 2, 0) * record["inner_mean"] == pytest.approx(total)
    survey = released[0]["survey"]["rows"]
    np.testing.assert_array_equal(engine.design.records["reward"], survey[:, 0])
    assert all(records[*action]["count"] for action in survey[:, 1:])


def test_merged_rows_have_moments_of_their_rewards():
    ordinary = np.array([1.0, 2, 4, 7])
    ledger = np.zeros((2, 10))
    ledger[0] = [4, ordinary.mean(), 4 * ordinary.var(), 0, 0, 1, 0, 0, 0, 0.25]
    ledger[1] = [0, 0, 0, 3, -15, 0, 0, 0, 0, 0.25]
    columns = migration._merge_rows(ledger, np.array([[1.0, 0.25], [3.0, 0.75]]))
    records = np.rec.fromarrays(
        [columns[key] for key in columns if key != "action"], names=list(columns)[:-1]
    )
    statistics = summarize_rewards(records)
    rewards = np.append(ordinary, [-5, -5, -5])
    assert records["pending_count"].tolist() == [1, 0]
    np.testing.assert_allclose(statistics.counts, [7, 1])
    np.testing.assert_allclose(statistics.means, [rewards.mean(), 3])
    np.testing.assert_allclose(statistics.squared_deviations, [7 * rewards.var(), 0])


@pytest.mark.parametrize("path", SHORT_RUNS, ids=get_test_id)
def test_pending_trials_are_recorded_ones_and_value_is_within_recorded_interval(path):
    policy = fb.load(path)
    actual = get_observable_state(policy)
    expected = json.loads(path.with_suffix(".json").read_text())
    first_pending_index = 3 + policy.space.dim
    assert actual["ids"] == expected["ids"]
    np.testing.assert_allclose(
        actual["numbers"][first_pending_index:], expected["numbers"][first_pending_index:]
    )
    assert expected["numbers"][1] <= actual["numbers"][0] <= expected["numbers"][2]


@pytest.mark.parametrize("path", LONG_RUNS, ids=get_test_id)
def test_long_run_with_failures_keeps_trials_and_estimate(path):
    policy = fb.load(path)
    expected = json.loads(path.with_suffix(".json").read_text())
    assert [trial.id for trial in policy.pending] == expected["ids"]
    assert [trial.x.tolist() for trial in policy.pending] == expected["pending_actions"]
    assert policy._engine.round_count == expected["engine"]["rounds"]
    best = expected["recommendation"]
    [low], [high] = policy.interval([best["x"]])
    assert max(low, best["low"]) < min(high, best["high"])
    assert high - low < 5


def test_equal_rewards_stay_equal():
    columns = migration._merge_rows(np.array([[3, 0.1, 0, 0, 0, 0, 0, 0, 0, 0.5]]), np.zeros((0, 2)))
    assert columns["lowest"] == columns["highest"] == 0.1
