import itertools
import re
import tomllib
from collections import Counter

import numpy as np
import pytest

from fastbandit.cli._builder import ExperimentError
from fastbandit.cli._experiment import Experiment
from tests.support.environments import EXPERIMENT_TOML

EDGE_CASE_VALUES = [
    *["0", "-1", "0.5", "1e18", "1e300", "nan", "inf", "true", "2020-01-01"],
    *['""', '"x"', '"from problem"', '"unknown"', '"Matern"', '"Corral"'],
    *["[]", "[[]]", '[1, "a"]', "{}", "{ type = 1 }", '{ type = "Uniform" }'],
]
TOML_VALUE_PATTERN = re.compile(r'(?<== )(?:"[^"]*"|[\w.]+|\[[^][]*\]|{[^{}]*})')
HIDDEN_BUMP_TOML = """
horizon = 100
problem = {{ type = "hidden_bump", height = 0.5, {keys} }}
policies.uniform.type = "Uniform"
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replicates", "replicate", "'replicate'; did you mean 'replicates'"),
        ("replicates", "directory", "the top level has an unknown key 'directory'"),
        ("noise = 0.1\n", "nois = 0.1\n", "policies.linéaire has an unknown key 'nois'"),
        ("noise = 0.1\n", "noise = 0.1\nrng = 1\n", "policies.linéaire has an unknown key 'rng'"),
        ("noise = 0.1\n", "", "policies.linéaire is missing noise"),
        ("noise = 0.1\n", 'noise = "from problem"\n', "the problem has no known parameter 'noise'"),
        ('"Doubling"', '"Dubbling"', "did you mean 'Doubling'"),
        ("alpha = 1,", "alpha = -1,", "policies.restarted.policy: alpha must be above 0"),
        ("horizon = 500", "horizon = 5,000", "line 2"),
        ("horizon = 500", 'horizon = "500"', "horizon must be a single number"),
    ],
)
def test_invalid_file_reports_error_location(run_toml, capsys, old, new, message):
    assert run_toml(EXPERIMENT_TOML.replace(old, new)) == 2
    error_output = capsys.readouterr().err
    assert "experiment.toml: " in error_output
    assert message in error_output


def test_byte_order_mark_and_crlf_do_not_change_results(run_toml, tmp_path):
    csv_path = tmp_path / "output/experiment.csv"
    assert run_toml(EXPERIMENT_TOML) == 0
    expected = csv_path.read_bytes()
    assert run_toml(EXPERIMENT_TOML.replace("\n", "\r\n"), "--force", encoding="utf-8-sig") == 0
    assert csv_path.read_bytes() == expected


def test_utf16_file_is_rejected(run_toml, capsys):
    assert run_toml(EXPERIMENT_TOML, encoding="utf-16") == 2
    assert "UTF-8" in capsys.readouterr().err


def test_released_hidden_bump_keys_give_same_results(run_toml, tmp_path):
    outputs = []
    for keys in ["places = 4, place = 3", "slot_count = 4, slot_index = 3", "slot_count = 4, slot_index = 2"]:
        assert run_toml(HIDDEN_BUMP_TOML.format(keys=keys), "--force") == 0
        outputs.append((tmp_path / "output/experiment.csv").read_bytes())
    assert outputs[0] == outputs[1] != outputs[2]


def test_released_key_beside_its_present_name_is_rejected(run_toml, capsys):
    assert run_toml(HIDDEN_BUMP_TOML.format(keys="places = 4, slot_count = 5, slot_index = 3")) == 2
    assert "problem has an unknown key 'places'" in capsys.readouterr().err


def test_migration_does_not_rename_keys_of_other_problems(run_toml, capsys):
    assert run_toml(EXPERIMENT_TOML.replace("[problem]", "[problem]\nplaces = 4")) == 2
    assert "problem has an unknown key 'places'" in capsys.readouterr().err


def test_edge_case_values_give_finite_regret_or_experiment_error(tmp_path):
    text = EXPERIMENT_TOML.replace("500", "20")
    path = tmp_path / "experiment.toml"
    outcomes = set()
    for match, value in itertools.product(TOML_VALUE_PATTERN.finditer(text), EDGE_CASE_VALUES):
        path.write_text(text[: match.start()] + value + text[match.end() :], encoding="utf-8")
        try:
            comparison = Experiment.read(path).run(n_jobs=1)
        except ExperimentError:
            outcomes.add("rejected")
        else:
            assert np.isfinite(list(comparison.regret.values())).all(), (match, value)
            outcomes.add("accepted")
    assert outcomes == {"accepted", "rejected"}


def get_first_actions(path):
    """Return the first action of each policy in the file, or None if the file is rejected."""
    try:
        experiment = Experiment.read(path)
        return [experiment.make_policy(name, rng=0).ask().x.tolist() for name in experiment.policies]
    except ExperimentError:
        return None


def classify_content(content):
    """Compare `content` with the original experiment, using only the TOML parser."""
    try:
        document = tomllib.loads(content.decode())
    except ValueError:
        return "malformed"
    return "equivalent" if document == tomllib.loads(EXPERIMENT_TOML) else "modified"


def test_corrupt_bytes_are_rejected_unless_they_form_a_valid_experiment(tmp_path):
    original = EXPERIMENT_TOML.encode()
    path = tmp_path / "experiment.toml"
    path.write_bytes(original)
    expected_actions = get_first_actions(path)
    assert np.shape(expected_actions) == (2, 1)

    rng = np.random.default_rng(0)
    outcome_counts = Counter()
    for start in range(len(original)):
        for deleted_count, inserted in [(1, b""), (0, b"1"), (rng.integers(13), rng.bytes(rng.integers(4)))]:
            content = original[:start] + inserted + original[start + deleted_count :]
            path.write_bytes(content)
            actions = get_first_actions(path)
            category = classify_content(content)
            outcome_counts[category, "rejected" if actions is None else "accepted"] += 1
            if category == "equivalent":
                assert actions == expected_actions, content
            elif actions is not None:
                assert all(0 <= x <= 1 for [x] in actions), content
    assert outcome_counts.keys() == {
        ("malformed", "rejected"),
        ("equivalent", "accepted"),
        ("modified", "accepted"),
        ("modified", "rejected"),
    }
