"""A saved policy keeps its derived values when the default rule changes."""

import pickle

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._serialization.derived_values import DerivedValues
from fastbandit._utils.validation import check_integer
from tests.support.policy_cases import BOX_1D, FIXED_ARMS, LINEAR_PARAMETERS


class DerivedBaseCountPolicy(fb.Uniform):
    default_base_count = 2
    build_count = 0

    def _build_bases(self):
        type(self).build_count += 1
        base_count = self._derived.resolve("base_count", lambda: self.default_base_count, check_integer)
        return tuple(fb.Uniform(self.space, rng=0) for _ in range(base_count))


@pytest.fixture
def policy_path(tmp_path, monkeypatch):
    DerivedBaseCountPolicy(BOX_1D).save(tmp_path / "policy.npz")
    monkeypatch.setattr(DerivedBaseCountPolicy, "build_count", 0)
    return tmp_path / "policy.npz"


def get_base_count(policy):
    return len(policy._get_snapshot()["bases"])


def test_load_builds_bases_once_when_default_is_unchanged(policy_path):
    assert get_base_count(fb.load(policy_path, DerivedBaseCountPolicy)) == 2
    assert DerivedBaseCountPolicy.build_count == 1


def test_load_rebuilds_bases_from_stored_value_until_restart(policy_path, monkeypatch):
    monkeypatch.setattr(DerivedBaseCountPolicy, "default_base_count", 5)
    policy = fb.load(policy_path, DerivedBaseCountPolicy)
    assert get_base_count(policy) == 2
    fb.Doubling(policy).ask()
    assert get_base_count(policy) == 5


@pytest.mark.parametrize("delta_fraction", [1.0, 0.5])
def test_default_rule_applies_when_snapshot_has_no_derived_values(delta_fraction):
    policy = DerivedBaseCountPolicy(BOX_1D)
    policy.__setstate__(policy._get_snapshot() | {"derived": {}, "delta_fraction": delta_fraction})
    assert policy._get_snapshot()["derived"] == {"base_count": 2}


def test_invalid_stored_value_is_rejected():
    policy = DerivedBaseCountPolicy(BOX_1D)
    with pytest.raises(ValueError, match="base_count must be at least 1, got -2"):
        policy.__setstate__(policy._get_snapshot() | {"derived": {"base_count": -2}})


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({}, True),
        ({"count": 3, "grid": np.arange(3.0)}, True),
        ({"count": 4}, False),
        ({"count": 3.0}, False),
        ({"grid": np.arange(4.0)}, False),
        ({"other": 3}, False),
    ],
)
def test_includes_compares_keys_types_and_values(state, expected):
    derived = DerivedValues()
    derived.resolve("count", lambda: 3, check_integer)
    derived.resolve("grid", lambda: np.arange(3.0), pytest.fail)
    assert derived.includes(state) is expected


def make_sequence(**options):
    return fb.ConfidenceSequence(3, tail=fb.tails.SubGaussian(0.5), norm_bound=2, **options)


@pytest.mark.parametrize(
    ("make", "update"),
    [
        (make_sequence, fb.ConfidenceSequence.update),
        (lambda **options: fb.LinUCB(FIXED_ARMS, **LINEAR_PARAMETERS, **options), fb.LinUCB.observe),
    ],
    ids=["ConfidenceSequence", "LinUCB"],
)
def test_stored_ridge_gives_same_intervals_as_explicit_ridge(make, update):
    reference = make(ridge=7.0)
    model = make()
    model.__setstate__(reference._get_snapshot() | {"derived": {"ridge": 7.0}})
    model = pickle.loads(pickle.dumps(model))
    for x in FIXED_ARMS.features:
        update(model, x, 1)
        update(reference, x, 1)
    np.testing.assert_array_equal(
        model.interval(FIXED_ARMS.features), reference.interval(FIXED_ARMS.features)
    )
