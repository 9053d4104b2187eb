import _thread
import signal
import threading
from functools import partial

import numpy as np
import pytest
from numba import njit

import fastbandit as fb
from tests.support.environments import PARABOLA_ENV, compute_parabola
from tests.support.policy_cases import BOX_1D, FIXED_ARMS, MIXED_BOX, Greedy, make_ucb_meta


@njit
def raising_objective(x):
    if x[0] > 0.9:
        raise KeyError("out of range")
    return 0.5


@pytest.mark.parametrize("delay", [0, 3])
def test_totals_equal_cumulative_sums_of_history(delay):
    run = fb.simulate(make_ucb_meta(BOX_1D)(rng=0), PARABOLA_ENV, 1234, delay=delay, history=True, rng=0)
    gaps = (run.history.x[:, 0] - 0.3) ** 2
    assert (run.rounds[0], run.rounds[-1]) == (1, 1234)
    np.testing.assert_allclose(run.regret, np.cumsum(gaps)[run.rounds - 1], atol=1e-12)
    np.testing.assert_allclose(run.reward, np.cumsum(run.history.reward)[run.rounds - 1])


@pytest.mark.parametrize(
    ("horizon", "expected"),
    [(1, [1]), (2, [1, 2]), (20, [*range(1, 15), 16, 17, 19, 20])],
)
def test_recorded_rounds_are_log_spaced_and_end_at_horizon(horizon, expected):
    assert fb.simulate(fb.Uniform(BOX_1D), PARABOLA_ENV, horizon).rounds.tolist() == expected


def test_numba_and_python_objectives_give_same_regret():
    python_env = fb.Environment(BOX_1D, mean=compute_parabola.py_func, best=1, noise=PARABOLA_ENV.noise)
    numba_run = fb.simulate(make_ucb_meta(BOX_1D)(rng=0), PARABOLA_ENV, 2000, rng=0)
    python_run = fb.simulate(make_ucb_meta(BOX_1D)(rng=0), python_env, 2000, rng=0)
    np.testing.assert_allclose(numba_run.regret, python_run.regret)


@pytest.mark.parametrize("cls", [fb.LinUCB, partial(fb.MisspecifiedLinUCB, epsilon=0.01), fb.RobustUCB])
def test_loop_takes_same_actions_as_ask_and_tell(cls):
    env = fb.Environment(FIXED_ARMS, mean=FIXED_ARMS.features[:, 0], noise=fb.noise.Gaussian(0.1))
    make_policy = partial(cls, FIXED_ARMS, noise=0.1, norm_bound=1, rng=0)
    history = fb.simulate(make_policy(), env, 20000, history=True, rng=0).history
    reference = make_policy()
    for arm, reward in zip(history.arm, history.reward, strict=True):
        trial = reference.ask()
        assert trial.arm == arm
        reference.tell(trial, reward)


def test_reward_is_delivered_after_delay():
    delivered_counts = []

    class CountingPolicy(Greedy):
        def choose(self, features):
            delivered_counts.append(self.rewards)
            return super().choose(features)

    policy = CountingPolicy(BOX_1D)
    fb.simulate(policy, PARABOLA_ENV, 8, delay=3)
    assert delivered_counts == [0, 0, 0, 0, 1, 2, 3, 4]
    assert policy.rewards == 8


@pytest.mark.parametrize("objective", [raising_objective, raising_objective.py_func])
@pytest.mark.parametrize("delay", [0, 2])
def test_objective_error_names_round_and_keeps_completed_rounds(objective, delay):
    policy = Greedy(BOX_1D, 3)
    with pytest.raises(KeyError, match=r"(?s)out of range.*in round \d+, at action array\(\[0\.9") as caught:
        fb.simulate(policy, fb.Environment(BOX_1D, mean=objective), 1000, delay=delay)
    assert caught.value.run.rounds[-1] == policy.rewards > 0


def test_keyboard_interrupt_stops_compiled_run_and_leaves_policy_usable(request):
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    request.addfinalizer(partial(signal.signal, signal.SIGINT, previous_handler))
    policy = make_ucb_meta(BOX_1D, horizon=10**6)(rng=0)
    fb.simulate(policy, PARABOLA_ENV, 1)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        fb.simulate(policy, PARABOLA_ENV, 10**15)
    assert caught.value.run.rounds[-1] > 0
    assert fb.simulate(policy, PARABOLA_ENV, 10).rounds[-1] == 10


def test_concurrent_simulations_of_one_policy_lose_no_update():
    policy = make_ucb_meta(BOX_1D, horizon=10**6)(rng=0)
    threads = [threading.Thread(target=fb.simulate, args=(policy, PARABOLA_ENV, 10**6)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for _ in range(1000):
        policy.tell(policy.ask(), 0.5)
    for thread in threads:
        thread.join()
    assert policy._engine.visits().sum() == 2 * 10**6 + 1000


@pytest.mark.parametrize(
    ("change", "exception", "message"),
    [
        ({"policy": "auto"}, TypeError, "policy must be a policy"),
        ({"policy": Greedy(MIXED_BOX)}, ValueError, "one space"),
        ({"env": compute_parabola}, TypeError, "env must be an Environment"),
        ({"horizon": 0}, ValueError, "horizon"),
        ({"delay": -1}, ValueError, "delay"),
        ({"horizon": 10**12, "history": True}, ValueError, "history.*memory limit"),
        ({"horizon": 10**12, "delay": 10**9}, ValueError, "delay.*memory limit"),
    ],
)
def test_simulate_rejects_invalid_argument(change, exception, message):
    with pytest.raises(exception, match=message):
        fb.simulate(**{"policy": Greedy(BOX_1D), "env": PARABOLA_ENV, "horizon": 10} | change)
