"""The derived values of the kernel policies, and the validation of their saved state."""

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._policies.kernel import base, gp_ucb, sup_kernel_ucb
from tests.support.assertions import assert_same_state
from tests.support.drivers import make_partially_run_driver
from tests.support.kernel_cases import PARAMETERS, PROBLEM
from tests.support.saved_files import get_policy_path

# The ridge of each kernel policy in a saved file, as release 0.2.0 computes it on loading.
RELEASED_RIDGES = {
    "gp": [2.6875],
    "gp box": [10.6875],
    "gp changing": [9.0],
    "gp many arms": [5.4375],
    "gp switching mixed": [14.75],
    "sup kernel": [0.0152065633137624],
    "doubling sup kernel": [2.1695470234029552],
    "adaptive matern gp": [21.0, 8.75],
    "adaptive matern rbbe": [6.108331925426122, 7.291893732491931],
}


def iterate_derived_values(snapshot):
    """Yield the derived values of each policy in `snapshot` that has no bases."""
    if not snapshot["bases"]:
        yield snapshot["derived"]
    for base_snapshot in snapshot["bases"]:
        yield from iterate_derived_values(base_snapshot)


def load_derived_values(name):
    return list(iterate_derived_values(fb.load(get_policy_path(name, 2))._get_snapshot()))


@pytest.mark.parametrize("name", RELEASED_RIDGES)
def test_version_2_file_has_released_ridge(name):
    actual = [derived["ridge"] for derived in load_derived_values(name)]
    assert actual == pytest.approx(RELEASED_RIDGES[name], rel=1e-14)


@pytest.mark.parametrize("name", ["doubling sup kernel", "adaptive matern rbbe"])
def test_version_2_file_has_released_candidates(name):
    for derived in load_derived_values(name):
        np.testing.assert_allclose(derived["candidates"], np.arange(16)[:, None] / 15, rtol=1e-14)


@pytest.mark.parametrize(
    ("cls", "options", "module", "constant", "value"),
    [
        (fb.GPUCB, {}, gp_ucb, "NOMINAL_HORIZON", 100),
        (fb.SupKernelUCB, {"horizon": 200}, sup_kernel_ucb, "MIN_DEFAULT_CANDIDATE_COUNT", 40),
        (fb.SupKernelUCB, {"horizon": 200}, base, "MIN_DEFAULT_RIDGE", 5.0),
    ],
)
def test_saved_policy_is_unaffected_by_changed_default(
    cls, options, module, constant, value, tmp_path, monkeypatch
):
    policy = cls(PROBLEM.space, **PARAMETERS, **options, rng=0)
    fb.simulate(policy, PROBLEM, 50, rng=0)
    policy.save(tmp_path / "policy.npz")
    monkeypatch.setattr(module, constant, value)
    new_policy = cls(PROBLEM.space, **PARAMETERS, **options, rng=0)
    assert new_policy._engine.posterior.ridge != policy._engine.posterior.ridge

    loaded = fb.load(tmp_path / "policy.npz")
    for each in (loaded, policy):
        fb.simulate(each, PROBLEM, 50, rng=1)
    assert_same_state(loaded._get_snapshot(), policy._get_snapshot())
    np.testing.assert_array_equal(loaded.interval([0.3, 0.6]), policy.interval([0.3, 0.6]))


@pytest.mark.parametrize(
    ("derived", "message"),
    [
        ({"ridge": -1.0}, "ridge must be above 0"),
        ({"candidates": np.zeros((16, 3))}, r"candidates must have shape \(n, 2\)"),
        ({"candidates": np.full((16, 2), 7.0)}, "got 7"),
    ],
)
def test_invalid_derived_value_is_rejected(derived, message):
    policy = fb.SupKernelUCB(PROBLEM.space, **PARAMETERS, horizon=200)
    with pytest.raises(ValueError, match=message):
        policy.__setstate__(policy._get_snapshot() | {"derived": derived})


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("gp", ["selected_index"], 12),
        ("gp", ["pending_count"], -1),
        ("gp", ["posterior", "factored_count"], 13),
        ("gp", ["posterior", "means"], np.zeros(11)),
        ("gp", ["posterior", "inputs"], np.zeros((0, 3))),
        ("gp", ["posterior", "cholesky_factor"], np.ones(2)),
        ("gp", ["posterior", "dense_covariance", "upper_triangle"], np.ones(2)),
        ("gp", ["posterior", "dense_covariance", "deferred_updates"], np.ones((1, 1))),
        ("sup kernel", ["selected_index"], -1),
        ("sup kernel", ["level"], 0),
    ],
)
def test_inconsistent_engine_state_is_rejected(name, path, value):
    policy = make_partially_run_driver(name).policy
    snapshot = policy._get_snapshot()
    state = snapshot["engine"]
    for key in path[:-1]:
        state = state[key]
    state[path[-1]] = value
    with pytest.raises(ValueError, match=path[-1]):
        policy.__setstate__(snapshot)
