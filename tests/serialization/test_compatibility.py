"""Files of every released format version load with all their state."""

import json
import shutil

import numpy as np
import pytest

import fastbandit as fb
from tests.support.assertions import assert_same_state
from tests.support.drivers import continue_run
from tests.support.policy_cases import Greedy
from tests.support.saved_files import (
    SAVED_DIRECTORY,
    get_observable_state,
    get_test_id,
    run_checkpointed_experiments,
)

POLICY_PATHS = sorted(SAVED_DIRECTORY.glob("*/policies/*.npz"))
# These files have another model than the present one. `test_auto_migration` checks what carries over.
REFITTED_PATHS = set(SAVED_DIRECTORY.glob("v[12]/policies/auto*.npz"))


@pytest.mark.parametrize(
    "path", [path for path in POLICY_PATHS if path not in REFITTED_PATHS], ids=get_test_id
)
def test_released_policy_has_recorded_observable_state(path):
    actual = get_observable_state(fb.load(path, Greedy))
    expected = json.loads(path.with_suffix(".json").read_text())
    assert actual["ids"] == expected["ids"]
    np.testing.assert_allclose(actual["numbers"], expected["numbers"], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("path", POLICY_PATHS, ids=get_test_id)
def test_released_policy_takes_same_actions_after_saving_in_current_format(path, tmp_path):
    policy = fb.load(path, Greedy)
    policy.save(tmp_path / "policy.npz")
    reloaded = fb.load(tmp_path / "policy.npz", Greedy)
    assert_same_state(reloaded._get_snapshot(), policy._get_snapshot())
    np.testing.assert_array_equal(continue_run(reloaded), continue_run(policy))
    assert policy.pending == []


@pytest.mark.parametrize(
    "directory", sorted(SAVED_DIRECTORY.glob("*/checkpoints")), ids=lambda path: path.parent.name
)
def test_released_finished_checkpoints_return_recorded_results(directory, tmp_path):
    shutil.copytree(directory, tmp_path, dirs_exist_ok=True)
    assert run_checkpointed_experiments(tmp_path) == json.loads((tmp_path / "results.json").read_text())
