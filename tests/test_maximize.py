import numpy as np
import pytest
from numba import njit

import fastbandit as fb

BOUNDS = [(0, 1), (-2, 2)]


def concave_quadratic(x):
    return 1 - (x[0] - 0.3) ** 2 - (x[1] + 1) ** 2


def test_maximize_finds_maximum_of_noisy_function():
    rng = np.random.default_rng(0)
    result = fb.maximize(
        lambda x: concave_quadratic(x) + 0.05 * rng.standard_normal(), BOUNDS, horizon=2000, rng=0
    )
    assert concave_quadratic(result.x) > 0.99
    assert result.low < concave_quadratic(result.x) < result.high < result.low + 0.05
    assert result.rounds == 2000
    assert type(result.policy) is fb.AutoBandit


def test_numba_and_python_functions_get_same_actions():
    python_result = fb.maximize(concave_quadratic, BOUNDS, horizon=300, history=True, rng=0)
    numba_result = fb.maximize(njit(concave_quadratic), BOUNDS, horizon=300, history=True, rng=0)
    np.testing.assert_allclose(python_result.run.history.x, numba_result.run.history.x, atol=1e-6)


def test_named_axes_give_dict_actions():
    axes = {"n": fb.Integer(1, 9), "rate": (0, 1)}
    result = fb.maximize(lambda x: x["rate"] - (x["n"] - 4) ** 2, axes, horizon=300, rng=0)
    assert result.x == {"n": 4, "rate": 1}


@pytest.mark.parametrize("horizon", [1, 2, 3, 20])
def test_short_run_recommends_action_of_at_least_median_reward(horizon):
    result = fb.maximize(concave_quadratic, BOUNDS, horizon=horizon, history=True, rng=0)
    assert concave_quadratic(result.x) >= np.median(result.run.history.reward)


def raise_stop_iteration(progress):
    if progress.rounds == 40:
        raise StopIteration


@pytest.mark.parametrize("callback", [raise_stop_iteration, lambda progress: progress.rounds == 40])
def test_callback_stops_run(callback):
    result = fb.maximize(concave_quadratic, BOUNDS, horizon=10**9, callback=callback, rng=0)
    assert result.rounds == 40
    assert result.policy.pending == []


def test_callback_receives_progress_and_does_not_change_result():
    calls = []

    def record_progress(progress):
        calls.append((progress.rounds, progress.total_reward, progress.best.value))

    result = fb.maximize(
        concave_quadratic, BOUNDS, horizon=250, callback=record_progress, callback_every=100, rng=0
    )
    assert [round_count for round_count, _, _ in calls] == [100, 200, 250]
    assert calls[-1] == (250, result.run.reward[-1], result.value)
    assert result.value == fb.maximize(concave_quadratic, BOUNDS, horizon=250, rng=0).value


def test_policy_of_failed_run_can_continue():
    call_indices = iter(range(100))

    def return_nan_once(x):
        return np.nan if next(call_indices) == 60 else concave_quadratic(x)

    with pytest.raises(ValueError, match="round 61") as caught:
        fb.maximize(return_nan_once, BOUNDS, horizon=100, rng=0)
    assert caught.value.run.rounds[-1] == 60
    result = fb.maximize(concave_quadratic, BOUNDS, horizon=1, policy=caught.value.policy)
    assert concave_quadratic(result.x) > 0.99


def test_checkpoint_resumes_to_same_result(tmp_path):
    options = {"horizon": 300, "checkpoint": tmp_path / "run.npz", "rng": 0}
    fb.maximize(concave_quadratic, BOUNDS, callback=lambda progress: progress.rounds == 120, **options)
    rounds = []
    resumed = fb.maximize(
        concave_quadratic, BOUNDS, callback=lambda progress: rounds.append(progress.rounds), **options
    )
    assert rounds[0] == 121
    assert resumed.value == fb.maximize(concave_quadratic, BOUNDS, horizon=300, rng=0).value


@pytest.mark.parametrize(
    ("change", "exception", "message"),
    [
        ({"function": 3}, TypeError, "function"),
        ({"bounds": [(1, 0)]}, ValueError, "axis 0"),
        ({"horizon": 0}, ValueError, "horizon"),
        ({"callback": "stop"}, TypeError, "callback"),
        ({"callback_every": 0}, ValueError, "callback_every"),
        ({"policy": "auto"}, TypeError, "policy"),
        ({"policy": fb.AutoBandit(fb.Box([(0, 1)]))}, ValueError, "one space"),
        ({"policy": fb.AutoBandit(fb.Box(BOUNDS)), "rng": 0}, TypeError, "rng"),
    ],
)
def test_maximize_rejects_invalid_argument(change, exception, message):
    with pytest.raises(exception, match=message):
        fb.maximize(**{"function": concave_quadratic, "bounds": BOUNDS, "horizon": 10} | change)


def test_policy_without_recommend_is_rejected_before_first_evaluation():
    box = fb.Box([(0, 1)])
    calls = []
    with pytest.raises(TypeError, match="must define recommend"):
        fb.maximize(calls.append, box, horizon=10, policy=fb.Uniform(box))
    assert calls == []


def test_error_in_final_recommendation_keeps_policy_and_run():
    box = fb.Box([(0, 1)])
    master = fb.RegretBalancing([fb.Uniform(box)], noise=1)
    with pytest.raises(NotImplementedError) as caught:
        fb.maximize(lambda x: 1, box, horizon=10, policy=master)
    assert caught.value.policy is master
    assert caught.value.run.reward[-1] == 10
