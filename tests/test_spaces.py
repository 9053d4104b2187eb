import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, qmc

import fastbandit as fb
from tests.support.policy_cases import BOX_2D, FIXED_ARMS, MIXED_BOX, VARYING_ARMS


@pytest.mark.parametrize(
    ("axis", "error"),
    [
        ((1, 0), ValueError),
        ((1, 1), ValueError),
        ((0, np.inf), ValueError),
        ((np.nan, 1), ValueError),
        ((0, 1, 2), TypeError),
        ("ab", TypeError),
        (fb.Real(0, 1, log=True), ValueError),
        (fb.Integer(0.5, 3), ValueError),
        (fb.Integer(3, 3), ValueError),
    ],
)
def test_box_error_names_invalid_axis(axis, error):
    with pytest.raises(error, match="'width'"):
        fb.Box({"height": (0, 1), "width": axis})


@pytest.mark.parametrize(
    ("features", "error"),
    [
        ([], ValueError),
        ([1, 2], ValueError),
        ([[1, np.nan]], ValueError),
        ([["a"]], TypeError),
        ([[1, 2], [3]], TypeError),
    ],
)
def test_arms_reject_invalid_features(features, error):
    with pytest.raises(error, match="features"):
        fb.Arms(features)


def test_arms_copy_features():
    features = np.eye(2)
    arms = fb.Arms(features)
    features[0, 0] = 5
    assert arms.features[0, 0] == 1


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (BOX_2D, (False, False, 0, None)),
        (MIXED_BOX, (False, False, 0, ("rate", "depth"))),
        (FIXED_ARMS, (True, False, 12, None)),
        (VARYING_ARMS, (True, True, 0, None)),
    ],
)
def test_space_properties_distinguish_spaces(space, expected):
    assert (space.has_arms, space.has_varying_arms, space.arm_count, space.names) == expected


def test_axis_fingerprints_equal_those_of_released_checkpoints():
    box = fb.Box([(0, 1), fb.Real(1e-5, 2, log=1), fb.Integer(1.0, 8)])
    assert [axis.get_fingerprint() for axis in box.axes] == [
        "Real(low=0.0, high=1.0, log=False)",
        "Real(low=1e-05, high=2.0, log=True)",
        "Integer(low=1, high=8)",
    ]


@given(st.floats(1e-30, 1e30), st.floats(1e-12, 1e12), st.floats(0, 1), st.booleans())
def test_unit_interval_maps_within_exact_bounds(low, relative_width, unit_value, log):
    high = low * (1 + relative_width)
    domain = fb.Box([fb.Real(low, high, log)])._domain
    values = domain.from_unit_cube(np.array([[0], [unit_value], [1.0]]))[:, 0]
    assert low == values[0] <= values[1] <= values[2] == high


def test_integer_axis_is_sampled_uniformly_including_bounds():
    box = fb.Box({"n": fb.Integer(-1, 3)})
    rng = np.random.default_rng(0)
    counts = np.bincount([box.sample(rng)["n"] + 1 for _ in range(5000)])
    assert len(counts) == 5
    assert chisquare(counts).pvalue > 0.01


def test_candidates_on_log_axis_are_geometrically_spaced():
    candidates = fb.Box([fb.Real(1e-4, 1, log=True)])._make_candidates(5)
    np.testing.assert_allclose(candidates[:, 0], [1e-4, 1e-3, 1e-2, 1e-1, 1])


def test_box_candidates_have_lower_discrepancy_than_random_points():
    rng = np.random.default_rng(0)
    candidates = fb.Box([(0, 1)] * 3)._make_candidates(256, rng)
    assert qmc.discrepancy(candidates) < min(qmc.discrepancy(rng.random((256, 3))) for _ in range(20))


def test_kernel_inputs_take_logarithm_on_log_axes_only():
    inputs = MIXED_BOX._make_covering_inputs(50)
    points = MIXED_BOX._make_candidates(50)
    np.testing.assert_allclose(inputs, np.column_stack([np.log(points[:, 0]), points[:, 1]]))
    np.testing.assert_allclose(MIXED_BOX._from_kernel_inputs(inputs), points)


def test_covering_inputs_of_varying_arms_respect_max_norm():
    norms = np.linalg.norm(fb.Arms(dim=3, max_norm=2)._make_covering_inputs(160), axis=1)
    assert 1.5 < norms.max() <= 2
