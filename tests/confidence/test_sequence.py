import dataclasses
import math
import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special

import fastbandit as fb
from fastbandit import links, losses, tails
from tests.support.assertions import assert_same_state
from tests.support.differentiation import differentiate

THETA = np.array([0.8, -0.5, 0.3])
X = np.random.default_rng(0).uniform(-1, 1, (400, 3))


def fit_sequence(rewards, **options):
    sequence = fb.ConfidenceSequence(3, **{"norm_bound": 5, "ridge": 1e-9} | options)
    sequence.update(X, rewards)
    return sequence


@pytest.mark.parametrize(
    ("link", "family", "sample_rewards"),
    [
        ("logistic", sm.families.Binomial(), lambda rng, z: rng.binomial(1, special.expit(z))),
        ("poisson", sm.families.Poisson(), lambda rng, z: rng.poisson(np.exp(z))),
    ],
)
def test_glm_estimate_matches_statsmodels(link, family, sample_rewards):
    y = sample_rewards(np.random.default_rng(1), X @ THETA)
    reference = sm.GLM(y, X, family).fit(tol=1e-12)
    exact = fit_sequence(y, link=link, tail=tails.Canonical())
    np.testing.assert_allclose(exact.estimate, reference.params, atol=1e-7)
    one_pass = fit_sequence(y, link=link, tail=tails.Canonical(), ridge=None, norm_bound=2, history=0)
    assert np.all(np.abs(one_pass.estimate - reference.params) < reference.bse)


@pytest.mark.parametrize(
    "loss",
    [losses.Squared(), losses.Huber(2), losses.PseudoHuber(2), losses.CatoniNarrow(2), losses.CatoniWide(2)],
    ids=repr,
)
@pytest.mark.parametrize("norm_bound", [5, 0.5])
def test_linear_estimate_matches_scipy(loss, norm_bound):
    y = X @ THETA + np.random.default_rng(2).standard_t(2.5, 400)
    sequence = fit_sequence(y, loss=loss, tail=tails.SubGaussian(3), ridge=2, norm_bound=norm_bound)
    reference = optimize.minimize(
        lambda theta: loss.value(X @ theta - y).sum() + theta @ theta,
        np.zeros(3),
        constraints={"type": "ineq", "fun": lambda theta: norm_bound**2 - theta @ theta},
        tol=1e-13,
    )
    np.testing.assert_allclose(sequence.estimate, reference.x, atol=1e-5)


@pytest.mark.parametrize("loss", [losses.Squared(), losses.PseudoHuber(0.5)], ids=repr)
@pytest.mark.parametrize("link", ["identity", "logistic"])
def test_hessian_and_influence_match_numerical_derivatives(loss, link):
    y = np.random.default_rng(3).random(400)
    sequence = fit_sequence(y, loss=loss, link=link, tail=tails.SubGamma(1, 0.1), ridge=3)
    risk = sequence._build_risk()
    expected_hessian = [
        differentiate(lambda step, axis=axis: risk.compute_gradient(THETA + step * axis), 0)
        for axis in np.eye(3)
    ]
    np.testing.assert_allclose(risk.compute_hessian(THETA), expected_hessian, atol=1e-5)

    def compute_contaminated_estimate(fraction):
        history = np.append(risk.history, risk.history[5])
        history["weight"] *= 1 - fraction
        history["weight"][-1] = 400 * fraction
        history["reward"][-1] = 0.9
        return dataclasses.replace(risk, history=history).minimize(np.zeros(3), 5)

    expected_influence = differentiate(compute_contaminated_estimate, 0, 1e-5)
    np.testing.assert_allclose(sequence.influence(X[5], 0.9)[0], expected_influence, rtol=1e-4)


def test_least_squares_influence_needs_no_history():
    y = np.random.default_rng(3).random(400)
    least_squares = fit_sequence(y, tail=tails.SubGaussian(1), ridge=3, history=0)
    reference = fit_sequence(y, tail=tails.SubGamma(1, 0.1), ridge=3)
    np.testing.assert_allclose(least_squares.influence(X[:4], y[:4]), reference.influence(X[:4], y[:4]))


def test_history_is_discarded_after_its_limit():
    sequence = fit_sequence(X @ THETA, tail=tails.SubGamma(1), history=400)
    np.testing.assert_array_equal(sequence._get_snapshot()["ellipsoid"]["history"]["features"], X)
    sequence.update(X[0], 0)
    assert sequence._ellipsoid.history.capacity < 400
    with pytest.raises(ValueError, match="influence requires all 401 rewards, got history=400"):
        sequence.influence(X[0], 0)


def test_widths_match_qr_on_large_collinear_features():
    rng = np.random.default_rng(0)
    features = 1e6 * (1 + 1e-8 * rng.normal(size=(10**6, 3)))
    sequence = fb.ConfidenceSequence(3, tail=tails.SubGaussian(1), norm_bound=1e3, ridge=1, radius=1)
    sequence.update(features, np.zeros(10**6))
    # Differences of the columns are exact in floating point, and make the QR problem well conditioned.
    basis = np.array([[1, -1, -1], [0, 1, 0], [0, 0, 1.0]])
    upper = np.linalg.qr(np.vstack([features @ basis, basis]), mode="r")
    points = np.vstack([features[:5], np.eye(3)])
    expected = np.linalg.norm(np.linalg.solve(upper.T, (points @ basis).T), axis=0)
    np.testing.assert_allclose(sequence.interval(points)[1], expected, rtol=1e-5)


def test_separable_data_does_not_overflow():
    sequence = fit_sequence(X @ THETA > 0, link="logistic", tail=tails.Canonical(), norm_bound=1000)
    assert sequence.estimate @ THETA / np.linalg.norm(sequence.estimate) > 0.98 * np.linalg.norm(THETA)
    assert np.isfinite(sequence.interval(X)).all()


def test_large_counts_do_not_overflow():
    features = np.column_stack([np.ones(400), X[:, 1:]])
    theta = np.array([25, 1, -2])
    sequence = fb.ConfidenceSequence(3, link="poisson", tail=tails.Canonical(), norm_bound=30)
    sequence.update(features, np.random.default_rng(0).poisson(np.exp(features @ theta)))
    assert sequence.contains(theta)
    np.testing.assert_allclose([sequence.estimate, sequence.ellipsoid.centre], [theta, theta], atol=1e-5)
    np.testing.assert_allclose(sequence.interval(features), [np.exp(features @ theta)] * 2, rtol=1e-4)


def test_batch_update_equals_single_updates_with_pickling():
    y = X @ THETA
    options = {"loss": "huber", "tail": tails.FiniteVariance(0.5), "norm_bound": 2, "ridge": None}
    sequence = fb.ConfidenceSequence(3, **options)
    for index in range(400):
        sequence.update(X[index].tolist(), y[index])
        if index == 200:
            sequence = pickle.loads(pickle.dumps(sequence))
    reference = fit_sequence(y, **options)
    assert_same_state(sequence._get_snapshot(), reference._get_snapshot())
    np.testing.assert_array_equal(sequence.estimate, reference.estimate)


def test_contains_changes_at_boundary_of_ellipsoid():
    sequence = fit_sequence(X @ THETA, loss="huber", tail=tails.FiniteVariance(0.5), norm_bound=2, ridge=None)
    ellipsoid = sequence.ellipsoid
    boundary_offset = ellipsoid.radius / math.sqrt(ellipsoid.matrix[0, 0]) * np.eye(3)[0]
    assert sequence.contains(ellipsoid.centre + 0.99 * boundary_offset)
    assert not sequence.contains(ellipsoid.centre + 1.01 * boundary_offset)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X[:2], [1, 2], "reward must be a number from 0 to 1, got 2"),
        (X[:2], [1, np.nan], "y must be finite"),
        (X[:2], [1], "y must have shape"),
        ([X[0], [3, 0, 0]], [1, 1], "norm 3, above max_norm=2"),
    ],
)
def test_invalid_batch_changes_nothing(x, y, message):
    sequence = fb.ConfidenceSequence(3, link="logistic", tail=tails.Canonical(), norm_bound=1, max_norm=2)
    expected = sequence._get_snapshot()
    with pytest.raises(ValueError, match=message):
        sequence.update(x, y)
    assert_same_state(sequence._get_snapshot(), expected)


@pytest.mark.parametrize("radius", ["tight", "published"])
def test_exception_in_custom_link_adds_no_observation(radius):
    scale = 1
    link = links.CustomLink(function=lambda z: z / scale, derivative=lambda z: 1, steepest=0)
    sequence = fb.ConfidenceSequence(
        3, link=link, tail=tails.SubGamma(1), norm_bound=2, max_norm=2, radius=radius
    )
    sequence.update(X[:5], X[:5] @ THETA)
    expected = sequence.estimate
    scale = 0
    with pytest.raises(ZeroDivisionError):
        sequence.update(X[5], 100)
    scale = 1
    assert sequence.count == 5
    np.testing.assert_array_equal(sequence.estimate, expected)


PYTHON_PSEUDO_HUBER = losses.CustomLoss(
    unit_value=lambda z: math.hypot(1, z) - 1,
    unit_score=lambda z: z / math.hypot(1, z),
    unit_curvature=lambda z: math.hypot(1, z) ** -3,
)
PYTHON_LOGISTIC = links.CustomLink(
    function=special.expit, derivative=lambda z: 0.25 / math.cosh(z / 2) ** 2, steepest=0
)
PYTHON_SUB_POISSON = tails.CustomTail(log_mgf=lambda s: math.expm1(s) - s, variance=1)


@pytest.mark.parametrize(
    ("custom", "built_in"),
    [
        (
            {"loss": PYTHON_PSEUDO_HUBER, "link": PYTHON_LOGISTIC},
            {"loss": "pseudo_huber", "link": "logistic"},
        ),
        ({}, {}),
    ],
    ids=["robust", "squared"],
)
def test_custom_components_match_compiled_ones(custom, built_in):
    y = np.random.default_rng(0).random(400)
    sequence = fit_sequence(y, **custom, tail=PYTHON_SUB_POISSON, ridge=1)
    reference = fit_sequence(y, **built_in, tail=tails.SubPoisson(1), ridge=1)
    np.testing.assert_allclose(sequence.estimate, reference.estimate, rtol=1e-6)
    np.testing.assert_allclose(sequence.interval(X), reference.interval(X), rtol=1e-6)
