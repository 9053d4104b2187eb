from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.legendre import leggauss

import fastbandit as fb
from fastbandit._core.engines.holder.partition import Partition
from fastbandit._policies.holder import grid

axes = st.one_of(st.just(fb.Real(0, 1)), st.integers(1, 30).map(lambda high: fb.Integer(0, high)))


@pytest.mark.parametrize(("dim", "degree"), [(1, 0), (1, 4), (2, 1), (2, 3), (3, 2)])
def test_features_are_orthonormal_on_bin(dim, degree):
    spec = grid.GridSpec(fb.Box([(0, 1)] * dim), degree, [1] * dim, [degree + 1] * dim)
    nodes, weights = leggauss(degree + 1)  # exact for the product of two features
    spec.grid_points = [nodes] * dim
    features = spec.build_partition(None).features
    point_weights = np.prod(np.meshgrid(*[weights / 2] * dim), axis=0).ravel()
    gram_matrix = features.T * point_weights @ features
    np.testing.assert_allclose(gram_matrix, np.eye(grid.count_features(dim, degree)), atol=1e-12)


@pytest.mark.parametrize(("dim", "degree"), [(1, 0), (1, 4), (2, 3), (4, 1)])
def test_max_feature_norm_equals_maximum_over_fine_grid(dim, degree):
    spec = grid.GridSpec(fb.Box([(0, 1)] * dim), degree, [1] * dim, [11] * dim)
    expected = np.linalg.norm(spec.build_partition(None).features, axis=1).max()
    assert grid.compute_max_feature_norm(dim, degree) == pytest.approx(expected)


@given(value_count=st.integers(2, 60), bin_count=st.integers(1, 70))
def test_bins_of_integer_axis_have_integer_candidates_that_cover_all_values(value_count, bin_count):
    spec = grid.GridSpec(fb.Box([fb.Integer(1, value_count)]), 1, [bin_count], [value_count])
    partition = spec.build_partition(None)
    values = (np.asarray(partition.centers) + np.asarray(partition.offsets).T) * value_count + 0.5
    np.testing.assert_allclose(values, np.round(values), atol=1e-9)
    assert np.unique(np.round(values)).tolist() == list(range(1, value_count + 1))
    assert partition.bin_count <= bin_count


@given(axes=st.lists(axes, min_size=1, max_size=3), bin_count=st.integers(1, 9), grid_size=st.integers(3, 9))
def test_totals_determine_bins_and_candidates(axes, bin_count, grid_size):
    box = fb.Box(axes)
    expected = grid.GridSpec(box, 2, [bin_count] * box.dim, [grid_size] * box.dim).build_partition(None)
    bin_counts = grid.check_stored_counts("bins", expected.bin_count, box.dim, partial(grid.count_bins, box))
    count_candidates = partial(grid.count_candidates, box, bin_counts)
    grid_sizes = grid.check_stored_counts("grid", len(expected.features), box.dim, count_candidates, 3)
    actual = grid.GridSpec(box, 2, bin_counts, grid_sizes).build_partition(None)
    np.testing.assert_array_equal(actual.centers, expected.centers)
    np.testing.assert_array_equal(actual.offsets, expected.offsets)


def test_abstract_partition_cannot_be_created():
    with pytest.raises(TypeError, match="Partition is abstract"):
        Partition()
