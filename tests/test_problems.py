import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import qmc

from fastbandit import problems
from fastbandit.problems import _synthetic
from tests.support.assertions import assert_true_maximum

SYNTHETIC_NAMES = [
    name for name in problems.__all__ if getattr(problems, name).__module__ == _synthetic.__name__
]


@pytest.mark.parametrize("name", SYNTHETIC_NAMES)
def test_synthetic_argmax_is_global_maximum(name):
    problem = getattr(problems, name)()
    assert_true_maximum(problem)
    # The mean reward is clipped at 1, which would hide a lower cost, so minimize the cost too.
    cost = getattr(_synthetic, f"_evaluate_{name}")
    starts = qmc.scale(qmc.Sobol(problem.space.dim, seed=1).random(32), *problem.space.bounds.T)
    options = {"method": "Nelder-Mead", "bounds": problem.space.bounds, "tol": 1e-9}
    assert min(minimize(cost, start, **options).fun for start in starts) > cost(problem.argmax) - 1e-7


@pytest.mark.parametrize(
    ("name", "expected"),
    [("branin", 0.397887), ("forrester", -6.02074), ("hartmann3", -3.86278), ("hartmann6", -3.32237)],
)
def test_synthetic_minimum_cost_matches_published_value(name, expected):
    cost = getattr(_synthetic, f"_evaluate_{name}")
    assert cost(getattr(problems, name)().argmax) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("dim", "alpha"), [(1, 0.5), (2, 2), (3, 3.5)])
def test_random_holder_argmax_is_global_maximum(dim, alpha):
    assert_true_maximum(problems.random_holder(dim, alpha=alpha, rng=dim))


@given(st.integers(0, 1000), st.sampled_from([0.3, 1, 1.5, 2]), st.integers(1, 3))
def test_random_holder_constant_bounds_taylor_remainder(seed, alpha, dim):
    problem = problems.random_holder(dim, alpha=alpha, rng=seed)
    rng = np.random.default_rng(seed)
    quotients = []
    for distance in np.geomspace(1e-3, 0.3, 12):
        for x in (problem.argmax, rng.random(dim)):
            step = distance * rng.choice([-1, 1], dim)
            slope = (problem.mean(x + 1e-4 * step) - problem.mean(x - 1e-4 * step)) / 2e-4 if alpha > 1 else 0
            quotients.append(abs(problem.mean(x + step) - problem.mean(x) - slope) / distance**alpha)
    assert problem.facts["holder_constant"] / 30 < max(quotients) <= problem.facts["holder_constant"]


@pytest.mark.parametrize("slot_index", range(5))
def test_hidden_bump_is_positive_only_in_its_slot_and_right_half(slot_index):
    problem = problems.hidden_bump(height=0.8, slot_count=4, slot_index=slot_index)
    assert_true_maximum(problem)
    assert problem.best == (0.8 if slot_index else 0.4)
    x = (np.arange(80) + 0.5) / 80
    expected = (np.ceil(8 * x) == slot_index) | (x > 0.5)
    np.testing.assert_array_equal([problem.mean(value) > 0 for value in x], expected)


@pytest.mark.parametrize("slot_index", [-1, 5, 1.5])
def test_hidden_bump_rejects_invalid_slot_index(slot_index):
    with pytest.raises(ValueError, match=f"slot_index must be .*, got {slot_index}"):
        problems.hidden_bump(height=1, slot_count=4, slot_index=slot_index)


@pytest.mark.parametrize(
    ("family", "link"), [("linear", np.positive), ("logistic", expit), ("poisson", np.exp)]
)
def test_random_linear_mean_is_link_of_linear_predictor(family, link):
    problem = problems.random_linear(3, 7, family=family, norm=2, rng=0)
    features = problem.space.features
    expected = link(features @ problem.theta)
    np.testing.assert_allclose([problem.mean(x) for x in features], expected)
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), np.ones(7))
    assert problem.best == pytest.approx(expected.max())
    assert np.linalg.norm(problem.theta) == pytest.approx(2)
