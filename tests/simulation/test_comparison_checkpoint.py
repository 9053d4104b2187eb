import importlib
from functools import partial

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._serialization.archive import Archive, write_archive
from fastbandit._simulation import compare as compare_module
from fastbandit.cli import main
from tests.support.environments import EXPERIMENT_TOML, PARABOLA_ENV, POLICY_FACTORIES

FLAKY_MODULE = """
call_count = 0

def compute_reward(x):
    global call_count
    call_count += 1
    return float("nan") if call_count == 700 else x[0]
"""


def test_unseeded_comparison_resumes_with_more_policies_and_replicates(tmp_path):
    run_compare = partial(fb.compare, env=PARABOLA_ENV, horizon=200, checkpoint=tmp_path)
    first = run_compare({"linear": POLICY_FACTORIES["linear"]}, replicates=2)
    run_compare({"constant": POLICY_FACTORIES["constant"]}, replicates=1)
    extended = run_compare(POLICY_FACTORIES, replicates=3)
    np.testing.assert_array_equal(extended.regret["linear"][:2], first.regret["linear"])
    np.testing.assert_array_equal(extended.seconds["linear"][:2], first.seconds["linear"])


@pytest.mark.parametrize(
    ("change", "location"),
    [
        ({"policies": {"linear": POLICY_FACTORIES["constant"]}}, "'linear': policy: alpha"),
        ({"policies": {"added": POLICY_FACTORIES["linear"]}, "horizon": 300}, "horizon"),
        ({"rng": 1}, "rng"),
    ],
)
def test_checkpoint_of_different_comparison_is_rejected(tmp_path, change, location):
    arguments = {"policies": POLICY_FACTORIES, "env": PARABOLA_ENV, "horizon": 200, "rng": 0}
    fb.compare(**arguments, replicates=1, checkpoint=tmp_path)
    with pytest.raises(ValueError, match=rf"different experiment \({location} differs\)"):
        fb.compare(**arguments | change, checkpoint=tmp_path)


def test_resumed_comparison_keeps_recorded_rounds_when_default_changes(tmp_path, monkeypatch):
    run_compare = partial(fb.compare, POLICY_FACTORIES, PARABOLA_ENV, 200, rng=0)
    expected = run_compare(replicates=3)
    run_compare(replicates=1, checkpoint=tmp_path)
    monkeypatch.setattr(compare_module, "get_recorded_rounds", lambda horizon: np.array([7, horizon]))
    assert run_compare(replicates=1).rounds.tolist() == [7, 200]
    resumed = run_compare(replicates=3, checkpoint=tmp_path)
    np.testing.assert_array_equal(resumed.rounds, expected.rounds)
    np.testing.assert_array_equal(resumed.regret["linear"], expected.regret["linear"])


@pytest.mark.parametrize("recorded_rounds", [[0, 200], [9, 3, 200], [3, 100]])
def test_inconsistent_recorded_rounds_are_rejected(tmp_path, recorded_rounds):
    run_compare = partial(fb.compare, POLICY_FACTORIES, PARABOLA_ENV, 200, replicates=1, checkpoint=tmp_path)
    run_compare()
    path = tmp_path / "comparison.npz"
    metadata = Archive(path, "comparison").metadata
    write_archive(path, "comparison", [], metadata | {"recorded_rounds": recorded_rounds})
    with pytest.raises(ValueError, match=r"is corrupt.*recorded_rounds"):
        run_compare()


def test_finished_comparison_leaves_no_run_files(tmp_path):
    fb.compare(POLICY_FACTORIES, PARABOLA_ENV, 200, replicates=2, checkpoint=tmp_path, checkpoint_every=0)
    assert [path.name for path in tmp_path.iterdir()] == ["comparison.npz"]


def test_run_command_resumes_without_repeating_finished_replicates(tmp_path, capsys):
    (tmp_path / "flaky.py").write_text(FLAKY_MODULE)
    problem = 'type = "custom"\nfunction = "flaky:compute_reward"\nbounds = [[0, 1]]'
    text = EXPERIMENT_TOML.replace('type = "random_holder"\nalpha = 2', problem)
    experiment_path = tmp_path / "experiment.toml"
    experiment_path.write_text(text.replace('"from problem"', "1"), encoding="utf-8")
    command = ["run", str(experiment_path), "-o", str(tmp_path), "-j1", "--checkpoint", str(tmp_path / "run")]
    assert main(command) == 2
    assert "round 200" in capsys.readouterr().err
    assert main(command) == 0
    assert importlib.import_module("flaky").call_count == 700 + 3 * 500
    partial_rows = (tmp_path / "experiment.partial.csv").read_bytes().splitlines()
    all_rows = (tmp_path / "experiment.csv").read_bytes().splitlines()
    assert set(partial_rows) < set(all_rows)
