"""Checkpoints that released versions wrote after 250 of 600 rounds."""

import json
import shutil

import numpy as np
import pytest

from fastbandit._serialization.archive import Archive
from fastbandit._serialization.migrations.v2_to_v3 import simulation as simulation_migration
from fastbandit._simulation import compare as compare_module
from fastbandit._simulation import simulate as simulate_module
from tests.support import checkpoint_cases as cases
from tests.support.saved_files import SAVED_DIRECTORY

# The rounds at which release 0.2.0 records totals for a horizon of 600.
RELEASED_ROUNDS = [
    *range(1, 15),
    *(16, 17, 19, 21, 23, 25, 28, 30, 33, 36, 40, 44, 48, 52, 58, 63, 69, 76, 83, 91, 100),
    *(110, 120, 132, 145, 158, 174, 191, 209, 229, 251, 275, 302, 331, 363, 398, 437, 479, 525, 575, 600),
]


@pytest.fixture(params=sorted(SAVED_DIRECTORY.glob("*/interrupted")), ids=lambda path: path.parent.name)
def expected(request, tmp_path):
    """Copy one version's checkpoints to `tmp_path`, and return the results that it recorded."""
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return json.loads((tmp_path / "expected.json").read_text())


def make_env(name, expected):
    env = cases.EXPERIMENTS[name][0]()
    return cases.pin_problem(env, expected["problems"][name]) if name in expected["problems"] else env


def assert_continues_saved_history(run, expected):
    saved_count = expected["rounds"]
    assert saved_count < len(run.history.reward) == cases.HORIZON
    assert run.history.reward[:saved_count].sum() == pytest.approx(expected["reward"], rel=1e-12)
    np.testing.assert_allclose(run.history.x[:saved_count].sum(axis=0), expected["actions"], rtol=1e-12)
    np.testing.assert_allclose(run.reward, np.cumsum(run.history.reward)[run.rounds - 1], atol=1e-9)


@pytest.mark.parametrize("name", cases.EXPERIMENTS)
def test_simulate_resumes_from_released_checkpoint(name, expected, tmp_path):
    run = cases.run_simulate(name, make_env(name, expected), tmp_path / f"simulate_{name}.npz")
    assert_continues_saved_history(run, expected["simulate"][name])


@pytest.mark.parametrize("name", cases.MAXIMIZATIONS)
def test_maximize_resumes_from_released_checkpoint(name, expected, tmp_path):
    result = cases.run_maximize(name, tmp_path / f"maximize_{name}.npz")
    assert_continues_saved_history(result.run, expected["maximize"][name])
    assert result.value == pytest.approx({"python": 0.75, "numba": 1}[name], abs=0.01)


@pytest.mark.parametrize("name", cases.COMPARISONS)
def test_compare_resumes_from_released_checkpoint(name, expected, tmp_path):
    comparison = cases.run_compare(name, make_env(name, expected), tmp_path / f"compare_{name}")
    saved = expected["compare"][name]
    for policy_name, regret in comparison.regret.items():
        assert np.isfinite(regret).all()
        assert regret[0, -1] == saved["finished_regret"][policy_name]
        assert comparison.seconds[policy_name][0] == saved["seconds"][policy_name]
    index = comparison.rounds.tolist().index(saved["interrupted_round"])
    assert comparison.regret["policy"][1, index] == saved["interrupted_regret"]


def test_released_checkpoints_keep_recorded_rounds_when_default_changes(expected, tmp_path, monkeypatch):
    for module in (simulate_module, compare_module):
        monkeypatch.setattr(module, "get_recorded_rounds", lambda horizon: np.array([7, horizon]))
    env = cases.make_named_box_env()
    run = cases.run_simulate("named_box", env, tmp_path / "simulate_named_box.npz")
    assert run.rounds.tolist() == RELEASED_ROUNDS
    assert_continues_saved_history(run, expected["simulate"]["named_box"])
    comparison = cases.run_compare("named_box", env, tmp_path / "compare_named_box")
    assert comparison.rounds.tolist() == RELEASED_ROUNDS


def test_pending_rounds_of_released_checkpoint_are_last_rounds_of_history(expected, tmp_path):
    loop = Archive(tmp_path / "simulate_random_linear.npz", "checkpoint").read_content()["loop"]
    assert loop["round_count"] == expected["simulate"]["random_linear"]["rounds"]
    for column in ("arm", "reward", "action"):
        np.testing.assert_array_equal(loop["pending"][column], loop["history"][column][-2:], strict=True)


def test_released_checkpoint_of_different_problem_is_rejected(expected, tmp_path):
    env = make_env("random_linear", expected)
    env.mean.name = "logistic"
    with pytest.raises(ValueError, match="environment: mean: objective differs"):
        cases.run_simulate("random_linear", env, tmp_path / "simulate_random_linear.npz")


@pytest.mark.parametrize(
    ("released", "converted"),
    [
        (
            {"trials": 3, "observations": [1, 0.5], "rate": "0.1"},
            {"trial_count": 3, "observation_count": 1, "observation_sum": 0.5, "attributes": {"rate": "0.1"}},
        ),
        ({"trials": "7", "observations": "8"}, {"attributes": {"trials": "7", "observations": "8"}}),
    ],
)
def test_migration_separates_user_attributes_from_counts(released, converted):
    assert simulation_migration._convert_initial_state(released) == converted
