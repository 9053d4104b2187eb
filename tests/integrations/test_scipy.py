import numpy as np
import pytest
from scipy.optimize import Bounds, OptimizeResult, minimize

from fastbandit.integrations.scipy import bandit


def minimize_abs(**options):
    return minimize(np.abs, [1], bounds=[(-1, 1)], method=bandit, **options)


def test_bandit_finds_minimum_with_fixed_variable_in_maxfev_evaluations():
    evaluated_points = []
    rng = np.random.default_rng(0)

    def compute_cost(x, center):
        evaluated_points.append(x)
        return np.sum((x - center) ** 2) + rng.normal(0, 0.05)

    result = minimize(
        compute_cost,
        [0.9, 0, 0.9],
        args=(np.array([0.3, 1, -0.2]),),
        bounds=Bounds([0, 2, -1], [1, 2, 1]),
        method=bandit,
        options={"maxfev": 1500, "rng": 0},
    )
    assert isinstance(result, OptimizeResult)
    assert (result.success, result.status, result.nfev, len(evaluated_points)) == (True, 0, 1500, 1500)
    np.testing.assert_array_equal(evaluated_points[0], [0.9, 2, 0.9])
    np.testing.assert_allclose(result.x, [0.3, 2, -0.2], atol=0.08)
    assert result.fun_low < result.fun < result.fun_high
    assert result.fun == pytest.approx(1, abs=0.02)
    assert result.policy.space.dim == 2


def test_repeated_point_is_reevaluated_when_function_returns_gradient():
    def run_minimize(function, jac):
        rng = np.random.default_rng(0)
        options = {"maxfev": 500, "rng": 0}
        return minimize(
            function, [0.9], args=(rng,), jac=jac, bounds=[(0, 1)], method=bandit, options=options
        )

    def compute_cost(x, rng):
        return (x[0] - 0.3) ** 2 + rng.normal(0, 0.05)

    expected = run_minimize(compute_cost, jac=None)
    actual = run_minimize(lambda x, rng: (compute_cost(x, rng), 2 * (x - 0.3)), jac=True)
    assert (actual.x, actual.fun) == (expected.x, expected.fun)


def test_point_callback_is_called_once_per_iteration():
    points = []
    result = minimize_abs(callback=points.append, options={"maxfev": 101, "rng": 0})
    assert result.nit == len(points) == 50
    np.testing.assert_array_equal(points[-1], result.x)


def test_result_callback_stops_run_with_stop_iteration():
    def stop_at_third_iteration(intermediate_result):
        if intermediate_result.nit == 3:
            raise StopIteration

    result = minimize_abs(callback=stop_at_third_iteration, options={"maxfev": 101, "rng": 0})
    assert (result.success, result.status, result.nit, result.nfev) == (False, 99, 3, 7)


def test_callback_may_have_unresolvable_annotation():
    def stop_immediately(intermediate_result: UndefinedType):  # noqa: F821
        raise StopIteration

    assert minimize_abs(callback=stop_immediately).nit == 1


def test_falsy_callback_is_called():
    class RecordingList(list):
        __call__ = list.append

    points = RecordingList()
    minimize_abs(callback=points, options={"maxfev": 11})
    assert np.shape(points) == (10, 1)


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({}, ValueError, "bounds=None"),
        ({"bounds": [(0, None)]}, TypeError, "bounds must"),
        ({"bounds": [(0, np.inf)]}, ValueError, "bounds must be finite"),
        ({"bounds": [(0, 1)], "constraints": {"type": "eq"}}, ValueError, "got constraints="),
        ({"bounds": [(0, 1)], "options": {"maxfevs": 3}}, TypeError, r"unknown options \['maxfevs'\]"),
        ({"bounds": [(0, 1)], "options": {"maxfev": 1}}, ValueError, "maxfev must be at least 2"),
    ],
)
def test_bandit_rejects_unsupported_arguments(options, error_type, message):
    with pytest.raises(error_type, match=message):
        minimize(np.abs, [1], method=bandit, **options)
