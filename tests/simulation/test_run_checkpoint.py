import time

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._serialization.archive import Archive, write_archive
from fastbandit._simulation import simulate as simulate_module
from tests.support.assertions import assert_same_state
from tests.support.environments import PARABOLA_ENV, compute_parabola
from tests.support.policy_cases import BOX_1D, FIXED_ARMS, POLICIES, VARYING_ARMS, make_ucb_meta


class InterruptingObjective:
    """Counts its calls, and raises `KeyboardInterrupt` after `max_call_count` of them."""

    def __init__(self, max_call_count=None):
        self.call_count = 0
        self.max_call_count = max_call_count

    def __call__(self, x):
        self.call_count += 1
        if self.max_call_count is not None:
            if self.call_count > self.max_call_count:
                raise KeyboardInterrupt
            time.sleep(1e-3)  # so that a time slice ends, and a checkpoint is saved, before the interrupt
        return float(np.sum(x))


def sample_arm_set(rng):
    return rng.uniform(-0.5, 0.5, (1, 3))


@pytest.mark.parametrize("reuses_policy", [False, True])
def test_resumed_run_repeats_no_saved_round(tmp_path, reuses_policy):
    def compute_rewards(policy, mean, **options):
        env = fb.Environment(VARYING_ARMS, mean=mean, noise=fb.noise.Gaussian(0.1), offers=sample_arm_set)
        return fb.simulate(policy, env, 400, rng=0, **options).reward

    make_policy = POLICIES["linear changing"]
    options = {"checkpoint": tmp_path / "run.npz", "checkpoint_every": 0}
    reference = make_policy(rng=0)
    expected = compute_rewards(reference, InterruptingObjective())

    policy = make_policy(rng=0)
    with pytest.raises(KeyboardInterrupt):
        compute_rewards(policy, InterruptingObjective(200), **options)
    if not reuses_policy:
        policy = make_policy(rng=0)
    objective = InterruptingObjective()
    np.testing.assert_array_equal(compute_rewards(policy, objective, **options), expected)
    np.testing.assert_array_equal(policy.predict(np.eye(3)), reference.predict(np.eye(3)))
    assert 200 <= objective.call_count < 400

    objective = InterruptingObjective()
    np.testing.assert_array_equal(compute_rewards(make_policy(rng=0), objective, **options), expected)
    assert objective.call_count == 0


def test_resumed_run_keeps_recorded_rounds_when_default_changes(tmp_path, monkeypatch):
    def run_maximize(**options):
        policy = make_ucb_meta(BOX_1D)(rng=0)
        return fb.maximize(compute_parabola, BOX_1D, horizon=300, policy=policy, **options).run

    expected = run_maximize()
    run_maximize(checkpoint=tmp_path / "run.npz", callback=lambda progress: progress.rounds == 50)
    monkeypatch.setattr(simulate_module, "get_recorded_rounds", lambda horizon: np.array([7, horizon]))
    assert run_maximize().rounds.tolist() == [7, 300]
    resumed = run_maximize(checkpoint=tmp_path / "run.npz")
    np.testing.assert_array_equal(resumed.rounds, expected.rounds)
    np.testing.assert_array_equal(resumed.reward, expected.reward)


def test_unrecognized_file_is_not_overwritten(tmp_path):
    path = tmp_path / "notes"
    path.write_text("user data")
    with pytest.raises(ValueError, match="not a fastbandit file"):
        fb.simulate(make_ucb_meta(BOX_1D)(), PARABOLA_ENV, 10, checkpoint=path)
    assert path.read_text() == "user data"


def map_columns(function):
    return lambda table: {name: function(column) for name, column in table.items()}


def map_column(name, function):
    return lambda table: table | {name: function(table[name])}


@pytest.mark.parametrize(
    ("key", "corrupt", "message"),
    [
        ("round_count", lambda count: count + 1, "round_count"),
        ("round_count", lambda count: -1, "round_count"),
        ("totals", map_column("round", np.flip), "totals"),
        ("totals", map_column("round", lambda rounds: rounds + 100), "totals"),
        ("pending", map_columns(lambda column: np.repeat(column, 2, axis=0)), "pending"),
        ("pending", map_column("arm", lambda arms: arms + 100), "arm"),
        ("pending", map_column("reward", lambda rewards: rewards + np.inf), "pending"),
        ("pending", map_column("action", lambda actions: actions[:, 1:]), "action"),
        ("history", map_columns(lambda column: column[1:]), "history"),
    ],
)
def test_inconsistent_loop_state_is_rejected_and_leaves_policy_unchanged(tmp_path, key, corrupt, message):
    path = tmp_path / "run.npz"
    env = fb.Environment(FIXED_ARMS, mean=FIXED_ARMS.features[:, 0], noise=fb.noise.Gaussian(0.1))
    options = {"delay": 2, "history": True, "checkpoint": path, "rng": 0}
    fb.simulate(POLICIES["linear"](rng=0), env, 50, **options)
    archive = Archive(path, "checkpoint")
    content = archive.read_content()
    content["loop"][key] = corrupt(content["loop"][key])
    write_archive(path, "checkpoint", content, archive.metadata)

    policy = POLICIES["linear"](rng=0)
    expected = policy._get_snapshot()
    with pytest.raises(ValueError, match=f"is corrupt.*{message}"):
        fb.simulate(policy, env, 50, **options)
    assert_same_state(policy._get_snapshot(), expected)
