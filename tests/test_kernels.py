import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from sklearn.gaussian_process import kernels as sk

import fastbandit as fb
from fastbandit._core.gp.kernels import MaternMixture
from fastbandit.kernels import check_kernel, compile_kernel
from tests.support.assertions import assert_true_maximum

POINTS = np.random.default_rng(0).normal(size=(37, 3)) * np.geomspace(1e-3, 3, 37)[:, None]


@given(
    st.sampled_from([0.5, 1.5, 2.5, 3.5, 7.5, math.inf]) | st.floats(0.1, 12),
    st.floats(0.05, 20),
    st.booleans(),
)
def test_matern_matches_scikit_learn(nu, scale, per_axis):
    scales = scale * np.array([1, 2, 0.5]) if per_axis else scale
    np.testing.assert_allclose(
        fb.kernels.Matern(nu, scales)(POINTS), sk.Matern(scales, nu=nu)(POINTS), atol=1e-12
    )


@pytest.mark.parametrize("nu", [49.5, 100, 700.25])
def test_matern_of_high_order_matches_mpmath(nu):
    distances = np.array([1e-4, 0.05, 1, 3])
    scaled_distances = [mpmath.sqrt(2 * nu) * r for r in distances]
    expected = [float(2 * (z / 2) ** nu * mpmath.besselk(nu, z) / mpmath.gamma(nu)) for z in scaled_distances]
    np.testing.assert_allclose(fb.kernels.Matern(nu)([[0]], distances[:, None])[0], expected, rtol=1e-10)


@pytest.mark.parametrize("fraction", [0, 0.2, 1])
def test_matern_mixture_matches_weighted_sum_of_scikit_learn_kernels(fraction):
    inverse_scales = np.array([3.0, 1.0, 0.5])
    matern12 = sk.Matern(1 / inverse_scales, nu=0.5)(POINTS)
    matern52 = sk.Matern(math.sqrt(5) / inverse_scales, nu=2.5)(POINTS)
    actual = MaternMixture(inverse_scales, fraction).matrix(POINTS, POINTS)
    np.testing.assert_allclose(actual, fraction * matern12 + (1 - fraction) * matern52, atol=1e-14)


def test_squared_exponential_matches_scikit_learn():
    np.testing.assert_allclose(fb.kernels.SquaredExponential(0.7)(POINTS), sk.RBF(0.7)(POINTS), 1e-13, 1e-39)


def test_linear_matches_scikit_learn():
    np.testing.assert_allclose(fb.kernels.Linear(2)(POINTS), sk.DotProduct(0)(POINTS) / 4, atol=1e-14)


def compute_empirical_tangent_kernel(X, depth, width, rng):
    """Return the Gram matrix of a ReLU network's gradients, by backpropagation."""
    inputs = [X]
    weights = []
    gates = []
    for _ in range(depth):
        weights.append(rng.normal(size=(inputs[-1].shape[1], width)))
        preactivations = inputs[-1] @ weights[-1]
        gates.append((preactivations > 0) * math.sqrt(2 / width))
        inputs.append(preactivations * gates[-1])
    gram = inputs[-1] @ inputs[-1].T
    gradient = rng.normal(size=width)
    for layer in reversed(range(depth)):
        gradient = gradient * gates[layer]
        gram += (gradient @ gradient.T) * (inputs[layer] @ inputs[layer].T)
        gradient = gradient @ weights[layer].T
    return gram / (depth + 1)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_neural_tangent_matches_wide_networks(depth):
    rng = np.random.default_rng(0)
    X = np.array([[1, 0], [0.6, 0.8], [-1, 0.2], [0.1, -0.5], [0, 0]])
    expected = np.mean([compute_empirical_tangent_kernel(X, depth, 400, rng) for _ in range(200)], axis=0)
    np.testing.assert_allclose(fb.kernels.NeuralTangent(depth)(X), expected, atol=0.03)
    with_constant_input = fb.kernels.NeuralTangent(depth)(np.column_stack([X, np.full(5, 2)]))
    np.testing.assert_allclose(fb.kernels.NeuralTangent(depth, lift=2)(X), with_constant_input)


def evaluate_cauchy(x, z):
    return 1 / (1 + np.sum((x - z) ** 2))


class HalvedRBF(sk.RBF):
    def __call__(self, X, Y=None):
        return super().__call__(X, Y) / 2


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (evaluate_cauchy, sk.RationalQuadratic(math.sqrt(0.5), 1)),
        (njit(evaluate_cauchy), sk.RationalQuadratic(math.sqrt(0.5), 1)),
        *[
            (kernel, kernel)
            for kernel in (sk.Matern(2, nu=0.5), sk.RBF([1, 2, 3]), 3 * sk.Matern(), HalvedRBF())
        ],
    ],
)
def test_user_kernel_gives_reference_matrix_and_posterior_mean(kernel, reference):
    np.testing.assert_allclose(
        compile_kernel(check_kernel(kernel), 3).matrix(POINTS, POINTS), reference(POINTS)
    )
    policy = fb.GPUCB(fb.Arms(POINTS), kernel=kernel, noise=0.1, norm_bound=1, ridge=0.5)
    run = fb.simulate(policy, fb.Environment(policy.space, mean=POINTS[:, 0]), 30, history=True)
    weights = np.linalg.solve(reference(run.history.x) + 0.5 * np.eye(30), run.history.reward)
    np.testing.assert_allclose(
        policy.predict(POINTS)[0], reference(POINTS, run.history.x) @ weights, atol=1e-10
    )


class VectorValuedRBF(sk.RBF):
    def __call__(self, X, Y=None):
        return np.ones(len(X))


@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [
        ("matern", TypeError, "kernel must be one of.*got 'matern'"),
        (fb.kernels.Matern, TypeError, "kernel must be one of"),
        (fb.kernels.Matern(1.5, [1, 2]), ValueError, "length_scale must have 1 or 3 entries"),
        (lambda x, z: np.nan, ValueError, "kernel must return a finite number, got nan"),
        (VectorValuedRBF(), ValueError, r"kernel must return a finite matrix of shape \(37, 37\)"),
    ],
)
def test_policy_rejects_invalid_kernel(kernel, error, message):
    with pytest.raises(error, match=message):
        fb.GPUCB(fb.Arms(POINTS), kernel=kernel, noise=0.1, norm_bound=1)


def test_kernel_base_class_is_abstract():
    with pytest.raises(TypeError, match="abstract"):
        fb.kernels.Kernel()


@pytest.mark.parametrize(("dim", "nu"), [(1, 0.5), (2, 1.5), (3, 2.5)])
def test_random_rkhs_has_stated_maximum_and_norm(dim, nu):
    problem = fb.problems.random_rkhs(dim, kernel=fb.kernels.Matern(nu, 0.3), norm=2, rng=dim)
    assert_true_maximum(problem)
    centers = problem.mean.centers
    values = np.array([problem.mean(x) for x in centers])
    assert values @ np.linalg.solve(sk.Matern(0.3, nu=nu)(centers), values) == pytest.approx(4)
