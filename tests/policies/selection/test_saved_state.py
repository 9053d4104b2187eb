"""The derived values of masters and compositions, and the validation of their saved state."""

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._policies import compositions
from fastbandit._policies.selection import balancing, corral
from tests.support.drivers import make_driver, make_partially_run_driver
from tests.support.masters import make_constant_bases
from tests.support.policy_cases import BOX_1D, HOLDER_PARAMETERS, POLICIES, Greedy
from tests.support.saved_files import get_policy_path

# What release 0.2.0 computes for the files in tests/saved/v2.
RELEASED_DERIVED_VALUES = {
    "corral": {"learning_rate": 0.10954451150103323, "clip_margin": 2},
    "corral on arms": {"learning_rate": 0.10954451150103323, "clip_margin": 2},
    "rbbe": {},
    "balancing changing": {"min_coefficient": 0.1},
    "nested": {"min_coefficient": 0.5},
    "corral meta": {"learning_rate": 0.042163702135578386, "clip_margin": 2},
    "doubling corral meta": {"bins": 2, "learning_rate": 0.1767766952966369, "clip_margin": 2},
    "adaptive holder": {
        "alphas": np.arange(1, 7) / 3,
        "learning_rate": 0.03641128406052161,
        "clip_margin": 2,
    },
    "adaptive matern": {
        "holder_embeddings": [[0.5, 2.5819888974716116], [1.5, 16.01874276089836]],
        "learning_rate": 0.031716663502744866,
        "clip_margin": 2,
    },
    "adaptive matern rbbe": {"first_epoch": 64, "regret_bound_factor": 2},
    "adaptive matern gp": {"switching": 1.2, "min_coefficient": 0.5},
}


@pytest.mark.parametrize(("name", "expected"), RELEASED_DERIVED_VALUES.items(), ids=RELEASED_DERIVED_VALUES)
def test_version_2_file_gets_released_derived_values(name, expected):
    policy = fb.load(get_policy_path(name, 2), Greedy)
    actual = (policy.policy if name.startswith("doubling") else policy)._get_snapshot()["derived"]
    assert actual.keys() == expected.keys()
    for key, value in expected.items():
        np.testing.assert_allclose(actual[key], value, rtol=1e-14, err_msg=key)


def make_corral_meta(rng):
    return fb.CorralMeta(BOX_1D, alpha=1, horizon=10**5, **HOLDER_PARAMETERS, rng=rng)


def make_noiseless_balancing(rng):
    return fb.RegretBalancing(make_constant_bases(0.1, 0.2, 0.3), noise=0, rng=rng)


@pytest.mark.parametrize(
    ("make_policy", "owner", "attribute", "replacement"),
    [
        (POLICIES["corral meta"], corral, "CLIP_MARGIN", 0.5),
        (POLICIES["corral meta"], compositions, "count_features", lambda dim, degree: 1),
        (make_corral_meta, compositions, "compute_default_bin_count", lambda *arguments: 29),
        (make_noiseless_balancing, balancing, "NOISELESS_MIN_COEFFICIENT", 100.0),
        (POLICIES["adaptive holder"], fb.AdaptiveHolder, "_compute_default_alphas", lambda _: np.ones(2)),
        (
            POLICIES["adaptive matern"],
            fb.AdaptiveMatern,
            "_compute_holder_embeddings",
            lambda _: np.ones((2, 2)),
        ),
        (POLICIES["adaptive matern rbbe"], compositions, "SUP_KERNEL_FIRST_EPOCH", 8),
        (POLICIES["adaptive matern rbbe"], compositions, "REGRET_BOUND_FACTOR", 1e-3),
        (POLICIES["adaptive matern gp"], compositions, "GP_UCB_SWITCHING", 5.0),
    ],
)
def test_file_keeps_derived_values_when_default_changes(
    make_policy, owner, attribute, replacement, tmp_path, monkeypatch
):
    reference = make_driver(make_policy(rng=0))
    reference.run(50)
    reference.policy.save(tmp_path / "policy.npz")
    expected = reference.policy._get_snapshot()["derived"]
    expected_actions = reference.run(200)
    monkeypatch.setattr(owner, attribute, replacement)
    assert not make_policy(rng=0)._derived.includes(expected)

    policy = fb.load(tmp_path / "policy.npz")
    np.testing.assert_equal(policy._get_snapshot()["derived"], expected)
    np.testing.assert_array_equal(make_driver(policy).run(200), expected_actions)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("corral", {"sampled_base": 3}, "sampled_base"),
        ("rbbe", {"elimination_rounds": np.ones(3)}, "elimination_rounds"),
        ("rbbe", {"pending_counts": np.full(3, -1.0)}, "pending_counts"),
    ],
)
def test_inconsistent_engine_state_is_rejected(name, change, message):
    snapshot = make_partially_run_driver(name).policy._get_snapshot()
    with pytest.raises(ValueError, match=message):
        POLICIES[name](rng=0).__setstate__(snapshot | {"engine": snapshot["engine"] | change})
