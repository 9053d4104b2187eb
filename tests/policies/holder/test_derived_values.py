"""Saved policies keep their bins, candidates, ridge and engine when the default rules change."""

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._policies.holder import grid, local_model, ucb_meta
from tests.support.action_traces import compute_trace, read_traces
from tests.support.drivers import continue_run, make_partially_run_driver
from tests.support.policy_cases import POLICIES, Greedy
from tests.support.saved_files import get_policy_path


def make_linear_values(bin_counts, ridge, **others):
    """Return the derived values of a UCBMeta with linear features and the default grid."""
    values = {"grid_sizes": (2,) * len(bin_counts), "uses_corner_relaxation": False}
    return values | {"bin_counts": bin_counts, "ridge": ridge} | others


def make_constant_values(bin_count, ridge):
    """Return the derived values of a one-dimensional UCBMeta with constant features."""
    return {"bin_counts": (bin_count,), "grid_sizes": (1,), "ridge": ridge}


# The values that release 0.2.0 computes for each file: one dict per policy of this family, parents first.
RELEASED_VALUES = {
    "misspecified": [{"ridge": 0.1875, "uses_screening": False}],
    "misspecified many arms": [{"ridge": 0.5, "uses_screening": True}],
    "misspecified changing": [{"ridge": 0.1875}],
    "meta": [make_linear_values((2, 2), 4 / 3)],
    "meta constant": [make_constant_values(14, 0.15849292074546822)],
    "meta one fine bin": [{"ridge": 1.5, "uses_screening": True}],
    "meta quadratic mixed": [
        {"bin_counts": (1, 1), "grid_sizes": (12, 12), "ridge": 1.5, "uses_screening": False}
    ],
    "meta in 14 dimensions": [{"first_epoch": 64}, {"ridge": 5 / 3, "uses_corner_relaxation": True}],
    "meta anytime": [{"first_epoch": 64}, make_linear_values((2,), 8 / 9)],
    "meta published": [
        {"first_epoch": 1},
        {"grid_sizes": (2, 2), "uses_corner_relaxation": False, "uses_screening": False},
    ],
    "doubling": [make_linear_values((2,), 8 / 9)],
    "corral": [{"first_epoch": 64}, make_linear_values((1, 1), 1 / 3, uses_screening=False)],
    "adaptive matern": [
        {"first_epoch": 64},
        make_constant_values(2, 0.04763124517221866),
        {"first_epoch": 64},
        make_linear_values((4,), 0.17140649548389586),
    ],
}


def iterate_derived_values(policy):
    if isinstance(policy, fb.UCBMeta | fb.MisspecifiedLinUCB):
        yield policy._get_snapshot()["derived"]
    for base in policy._base_policies:
        yield from iterate_derived_values(base)


def change_default_grid(monkeypatch):
    monkeypatch.setattr(ucb_meta, "compute_default_bin_count", lambda *_: 5)
    monkeypatch.setattr(grid, "DEFAULT_CANDIDATE_LIMIT", 16)
    monkeypatch.setattr(grid, "MAX_EXACT_CORNER_DIM", 14)
    monkeypatch.setattr(local_model, "SCREENING_MIN_SIZE", 10**6)
    monkeypatch.setattr(ucb_meta, "DEFAULT_FIRST_EPOCH", 16)


@pytest.mark.parametrize("is_default_changed", [False, True])
@pytest.mark.parametrize("name", RELEASED_VALUES)
def test_version_2_file_has_derived_values_of_its_release(name, is_default_changed, monkeypatch):
    if is_default_changed:
        change_default_grid(monkeypatch)
    actual = list(iterate_derived_values(fb.load(get_policy_path(name, 2), Greedy)))
    assert actual == [
        values | ({"ridge": pytest.approx(values["ridge"], rel=1e-14)} if "ridge" in values else {})
        for values in RELEASED_VALUES[name]
    ]


@pytest.mark.parametrize("name", ["meta", "meta constant", "meta quadratic mixed", "meta one fine bin"])
def test_version_2_file_takes_recorded_actions_after_default_grid_changes(name, monkeypatch):
    change_default_grid(monkeypatch)
    traces = read_traces()[name]
    assert compute_trace(fb.load(get_policy_path(name, 2))) == traces["v2"]


@pytest.mark.parametrize("name", [name for name in RELEASED_VALUES if name != "meta published"])
def test_saved_policy_keeps_derived_values_after_default_rules_change(name, tmp_path, monkeypatch):
    policy = make_partially_run_driver(name).policy
    policy.save(tmp_path / "policy.npz")
    expected = list(iterate_derived_values(policy))
    with monkeypatch.context() as patch:
        change_default_grid(patch)
        patch.setattr(local_model, "compute_default_ridge", lambda *_: 7.0)
        assert {values.get("ridge", 7) for values in iterate_derived_values(POLICIES[name](rng=0))} == {7}
        loaded = fb.load(tmp_path / "policy.npz", Greedy)
    assert list(iterate_derived_values(loaded)) == expected
    np.testing.assert_array_equal(continue_run(loaded), continue_run(policy))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"bin_counts": (2,)}, ValueError, "bin_counts must have one entry for each of the 2 axes"),
        ({"bin_counts": (2, 0)}, ValueError, "bin_counts must be at least 1, got 0"),
        ({"bin_counts": 5}, ValueError, "no count per axis gives the total bin_counts=5"),
        ({"grid_sizes": (1, 1)}, ValueError, "grid_sizes must be at least 2, got 1"),
        ({"ridge": 0.0}, ValueError, "ridge must be above 0"),
        ({"uses_corner_relaxation": 1}, TypeError, "uses_corner_relaxation must be a bool, got 1"),
    ],
)
def test_invalid_stored_value_is_rejected(change, error, message):
    policy = POLICIES["meta"](rng=0)
    snapshot = policy._get_snapshot()
    snapshot["derived"] |= change
    with pytest.raises(error, match=message):
        policy.__setstate__(snapshot)
