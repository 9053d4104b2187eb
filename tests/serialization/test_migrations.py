"""The structure of the migrations, and the conversions that the released files do not exercise."""

import ast
import copy
import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._serialization import migrations
from fastbandit._serialization.codec import Decoder
from fastbandit._serialization.migrations import v1_to_v2, v2_to_v3
from tests.support.policy_cases import Greedy
from tests.support.saved_files import get_policy_path

MIGRATIONS_DIRECTORY = Path(migrations.__file__).parent


def iterate_imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")


def test_migrations_import_only_numpy_and_standard_library():
    modules = {name for path in MIGRATIONS_DIRECTORY.rglob("*.py") for name in iterate_imported_modules(path)}
    packages = {name.partition(".")[0] for name in modules if not name.startswith(migrations.__name__)}
    assert packages - sys.stdlib_module_names == {"numpy"}


def test_each_version_2_key_set_has_one_converter():
    counts = Counter(keys for family in v2_to_v3.FAMILIES for keys in family.CONVERTERS)
    assert [sorted(keys) for keys, count in counts.items() if count > 1] == []


def read_version_2_file(name):
    arrays = dict(np.load(get_policy_path(name, 2)))
    return json.loads(arrays.pop("manifest").tobytes()), arrays


def write_file(path, manifest, arrays):
    np.savez(path, **arrays, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8))


def test_converters_run_children_first_and_skip_user_attributes(monkeypatch):
    monkeypatch.setitem(v2_to_v3.CONVERTERS, frozenset({"inner"}), lambda state: {"new": state["inner"] + 1})
    monkeypatch.setitem(
        v2_to_v3.CONVERTERS, frozenset({"outer"}), lambda state: {"sum": state["outer"][0]["new"]}
    )
    manifest, arrays = read_version_2_file("python fixed")
    snapshot = Decoder(arrays, [], 2).decode(manifest["content"]["built"][1])
    state = {"outer": [{"inner": 1}]}
    upgraded = v2_to_v3.upgrade_snapshot(snapshot | {"engine": state, "attributes": copy.deepcopy(state)})
    assert upgraded["engine"] == {"sum": 2}
    assert upgraded["attributes"] == {"outer": [{"inner": 1}]}


def test_library_objects_in_user_attributes_are_upgraded(tmp_path):
    manifest, arrays = read_version_2_file("linear")
    linear_node = copy.deepcopy(manifest["content"])
    recipe, snapshot = manifest["content"]["built"]
    sequence_parameters = {
        "dim": 3,
        "tail": {"recipe": ["SubGaussian", {"fields": {"scale": 0.5}}]},
        "norm_bound": 2.0,
    }
    sequence_node = {
        "built": [
            {"recipe": ["ConfidenceSequence", {"fields": sequence_parameters}]},
            snapshot["fields"]["engine"]["fields"]["ellipsoid"],
        ]
    }
    axis_node = {"recipe": ["Integer", {"fields": {"low": 1, "high": 4}}]}
    snapshot["fields"]["attributes"] = {
        "fields": {"built": linear_node, "sequence": sequence_node, "recipe": [axis_node]}
    }
    recipe["recipe"][0] = {"object": 0}
    write_file(tmp_path / "policy.npz", manifest | {"objects": ["Subclass"]}, arrays)

    policy = fb.load(tmp_path / "policy.npz", type("Subclass", (fb.LinUCB,), {}))
    expected = fb.load(get_policy_path("linear", 2)).interval(np.eye(3))
    np.testing.assert_array_equal(policy.built.interval(np.eye(3)), expected)
    np.testing.assert_array_equal(policy.sequence.interval(np.eye(3)), expected)
    assert policy.recipe == [fb.Integer(1, 4)]


def test_base_of_corral_meta_loads_under_its_version_2_name(tmp_path):
    manifest, arrays = read_version_2_file("corral meta")
    recipe, snapshot = manifest["content"]["built"]
    parameters = recipe["recipe"][1]["fields"] | {"position": 3}
    del parameters["learning_rate"]
    base_node = {"built": [{"recipe": ["OneBin", {"fields": parameters}]}, snapshot["fields"]["children"][3]]}
    write_file(tmp_path / "base.npz", manifest | {"content": base_node}, arrays)

    expected = fb.load(get_policy_path("corral meta", 2), Greedy).bases[3].recommend()
    actual = fb.load(tmp_path / "base.npz").recommend()
    assert (actual.x, actual.value) == (expected.x, expected.value)


def test_version_1_log_barrier_series_sums_shifted_weights():
    weights = np.array([0.5, 0.2, 0.1, 0.15, 0.05])
    rates = np.array([0.1, 0.3, 0.2, 0.1, 0.4])
    engine = {"barrier": {"weights": weights, "rates": rates}, "plays": np.zeros(5)}
    barrier = v1_to_v2.upgrade_snapshot({"engine": engine, "children": []})["engine"]["barrier"]
    shift = 0.2
    expected = np.sum(1 / (1 / weights - rates * shift))
    assert np.polynomial.polynomial.polyval(shift, barrier["moments"]) == pytest.approx(expected, rel=1e-13)
    np.testing.assert_allclose(barrier["ends"], [0, 0.5, 0.7, 0.8, 0.95, 1, 1, 1, 1])
    assert barrier["top_speed"] == pytest.approx(0.06)
