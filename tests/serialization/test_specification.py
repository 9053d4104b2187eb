"""Compares the tables of `docs/reference/format.md` and `docs/reference/state/` with actual saved state.

The section "Type notation" of `format.md` defines what the tables may contain.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from fastbandit._serialization.archive import Archive
from tests.support import checkpoint_cases
from tests.support.drivers import make_partially_run_driver
from tests.support.policy_cases import POLICIES

REFERENCE_DIRECTORY = Path(__file__).parents[2] / "docs" / "reference"
PLAIN_TYPES = {"None": type(None), "bool": bool, "int": int, "float": float, "str": str, "dict": dict}


def parse_table(section):
    """Return {key: type notation} from the first Key/Type/Meaning table of `section`."""
    table = re.search(r"^\| Key \| Type \| Meaning \|\n.*\n((?:\|.*\n?)*)", section, re.MULTILINE)
    rows = (line.replace("`", "").split("|") for line in (table[1] if table else "").splitlines())
    return {key.strip(): notation.strip() for _, keys, notation, *_ in rows for key in keys.split(",")}


def read_sections(path):
    """Return (heading, body) for each second-level section."""
    return re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", path.read_text(encoding="utf-8"), re.M | re.S)


@cache
def read_state_tables():
    tables = {}
    for path in sorted(REFERENCE_DIRECTORY.glob("state/*.md")):
        for heading, body in read_sections(path):
            if tag := re.fullmatch(r"`(\w+)`", heading):
                assert tag[1] not in tables, f"{tag[1]} is specified twice"
                tables[tag[1]] = parse_table(body)
    return tables


def is_state(value):
    return isinstance(value, dict) and "type" in value


def matches_type(value, notation):
    if match := re.fullmatch(r"list\[([^\]]*)\]", notation):
        return isinstance(value, list) and all(matches_type(item, match[1]) for item in value)
    if " or " in notation:
        return any(matches_type(value, option) for option in notation.split(" or "))
    if match := re.fullmatch(r"(\w+)\[(.*)\]", notation):
        ndim = match[2].count(",") + 1
        return isinstance(value, np.ndarray) and (value.dtype.name, value.ndim) == (match[1], ndim)
    if notation in PLAIN_TYPES:
        return type(value) is PLAIN_TYPES[notation]
    return is_state(value) and notation in ("state", value["type"])


def flatten_state(state, table, prefix=""):
    """Yield (dotted key, value), descending into each dict whose entries `table` lists."""
    for key, value in state.items():
        path = prefix + key
        has_listed_entries = isinstance(value, dict) and any(name.startswith(f"{path}.") for name in table)
        if has_listed_entries:
            yield from flatten_state(value, table, f"{path}.")
        if key != "type" and (path in table or not has_listed_entries):
            yield path, value


def find_table_errors(state, table):
    actual = dict(flatten_state(state, table))
    errors = [f"{key} is not specified" for key in actual.keys() - table.keys()]
    errors += [f"{key} is not saved" for key in table.keys() - actual.keys()]
    shared_keys = actual.keys() & table.keys()
    return errors + [
        f"{key} is not {table[key]}" for key in shared_keys if not matches_type(actual[key], table[key])
    ]


def iterate_states(node):
    if is_state(node):
        yield node
    if isinstance(node, dict | list):
        for item in node.values() if isinstance(node, dict) else node:
            yield from iterate_states(item)


def find_state_errors(content):
    tables = read_state_tables()
    errors = set()
    for state in iterate_states(content):
        tag = state["type"]
        messages = find_table_errors(state, tables[tag]) if tag in tables else ["the tag is not specified"]
        errors |= {f"{tag}: {message}" for message in messages}
    return sorted(errors)


@pytest.mark.parametrize("name", POLICIES)
def test_policy_snapshot_matches_specification(name):
    snapshot = make_partially_run_driver(name).policy._get_snapshot()
    assert find_state_errors(snapshot) == []

    sections = dict(read_sections(REFERENCE_DIRECTORY / "format.md"))
    table = parse_table(sections["Policy snapshot"])
    if not name.startswith("python"):
        table |= parse_table(sections["Built-in policy snapshot"])
    if name.startswith("doubling"):
        table |= parse_table(sections["Doubling snapshot"])
    assert find_table_errors(snapshot, table) == []


@pytest.mark.parametrize("name", ["named_box", "sampled_arms"])
def test_checkpoint_matches_specification(name, tmp_path):
    env = checkpoint_cases.EXPERIMENTS[name][0]()
    checkpoint_cases.run_simulate(name, env, tmp_path / "run.npz")
    assert find_state_errors(Archive(tmp_path / "run.npz", "checkpoint").read_content()) == []


def test_checkpoint_metadata_and_finished_runs_match_specification(tmp_path):
    env = checkpoint_cases.make_named_box_env()
    checkpoint_cases.run_simulate("named_box", env, tmp_path / "run.npz")
    checkpoint_cases.run_compare("named_box", env, tmp_path)
    run_metadata = Archive(tmp_path / "run.npz", "checkpoint").metadata
    comparison_archive = Archive(tmp_path / "comparison.npz", "comparison")
    sections = dict(read_sections(REFERENCE_DIRECTORY / "state" / "simulation.md"))
    for heading, value in [
        ("Checkpoint metadata", run_metadata),
        ("Run fingerprint", run_metadata["fingerprint"]),
        ("Comparison metadata", comparison_archive.metadata),
        ("`finished_run`", comparison_archive.read_content()[0]),
    ]:
        assert find_table_errors(value, parse_table(sections[heading])) == [], heading


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"count": 1.0}, ["count is not int"]),
        ({"extra": 0}, ["extra is not specified"]),
        ({"matrix": np.zeros(2)}, ["matrix is not float64[n, d]"]),
        ({"matrix": np.zeros((2, 2), np.int64)}, ["matrix is not float64[n, d]"]),
        ({"rows": {}}, ["rows.arm is not saved"]),
        ({"parts": [{"type": "other"}]}, ["parts is not list[part]"]),
    ],
)
def test_comparison_with_table_detects_each_kind_of_difference(change, expected):
    table = parse_table(
        "| Key | Type | Meaning |\n|---|---|---|\n"
        "| `count` | `int` | |\n| `matrix` | `float64[n, d]` | |\n"
        "| `rows.arm` | `int64[n]` | |\n| `parts` | `list[part]` | |\n"
    )
    state = {
        "type": "example",
        "count": 1,
        "matrix": np.zeros((2, 2)),
        "rows": {"arm": np.zeros(2, np.int64)},
        "parts": [{"type": "part"}],
    }
    assert find_table_errors(state | change, table) == expected
