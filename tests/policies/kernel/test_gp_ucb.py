import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor

import fastbandit as fb
from tests.support.assertions import compute_miss_rate
from tests.support.kernel_cases import (
    ARMS,
    ENV,
    MEANS,
    PARAMETERS,
    PROBLEM,
    REFERENCE_KERNEL,
    compute_exact_posterior,
    get_cached_prediction,
)
from tests.support.policy_cases import VARYING_ARMS


@pytest.mark.parametrize("radius", ["tight", "published", 0.5])
def test_every_action_maximizes_exact_index(radius):
    arms = fb.Arms(ARMS.features[:15])
    env = fb.Environment(arms, mean=MEANS[:15], noise=ENV.noise)
    policy = fb.GPUCB(arms, **PARAMETERS, ridge=0.02, radius=radius, rng=0)
    history = fb.simulate(policy, env, 300, history=True, rng=0).history
    for t in range(1, 300):
        mean, std, log_det = compute_exact_posterior(history.x[:t], history.reward[:t], 0.02, arms.features)
        noise_term = 0.01 * (log_det - 2 * np.log(0.05)) / 0.02
        multiplier = {"tight": np.sqrt(1 + noise_term), "published": 1 + np.sqrt(noise_term), 0.5: 0.5}[
            radius
        ]
        ucbs = mean + multiplier * std
        assert ucbs.max() - ucbs[history.arm[t]] < 1e-9
    _, _, log_det = compute_exact_posterior(history.x, history.reward, 0.02, history.x)
    assert policy.information_gain == pytest.approx(log_det / 2)


@pytest.mark.parametrize("round_count", [200, 10**6])
def test_prediction_and_cached_posterior_match_scikit_learn(round_count):
    policy = fb.GPUCB(ARMS, **PARAMETERS, ridge=0.01, rng=0)
    history = fb.simulate(policy, ENV, round_count, history=True, rng=0).history
    counts = np.bincount(history.arm, minlength=60)
    is_pulled = counts > 0
    mean_rewards = np.bincount(history.arm, history.reward, 60)[is_pulled] / counts[is_pulled]
    model = GaussianProcessRegressor(REFERENCE_KERNEL, alpha=0.01 / counts[is_pulled], optimizer=None)
    expected = model.fit(ARMS.features[is_pulled], mean_rewards).predict(ARMS.features, return_std=True)
    np.testing.assert_allclose(policy.predict(ARMS.features), expected, rtol=0, atol=1e-8)
    np.testing.assert_allclose(get_cached_prediction(policy._engine.posterior), expected, rtol=0, atol=1e-8)


def test_dense_covariance_stays_exact_through_pickling_off_grid_data_and_pending_trials():
    arms = fb.Arms(np.random.default_rng(1).random((100, 2)))
    env = fb.Environment(arms, mean=PROBLEM.mean, noise=ENV.noise)
    policy = fb.GPUCB(arms, **PARAMETERS, ridge=0.01, rng=0)

    def run_and_get_dense_size(seed):
        restored = pickle.loads(pickle.dumps(policy))
        actual, expected = (
            fb.simulate(each, env, 700, history=True, rng=seed).history.arm for each in (restored, policy)
        )
        np.testing.assert_array_equal(actual, expected)
        posterior = policy._engine.posterior
        np.testing.assert_allclose(get_cached_prediction(posterior), policy.predict(arms.features), 0, 1e-9)
        return posterior.dense_covariance.size

    assert run_and_get_dense_size(0) == 100
    policy.observe([2, 2], 1)
    assert run_and_get_dense_size(1) == 100
    policy.ask()
    policy.ask()
    assert run_and_get_dense_size(2) == 0


@given(st.integers(0, 10**6))
def test_pending_trials_reduce_selection_widths_but_not_predictions(seed):
    rng = np.random.default_rng(seed)
    arms = fb.Arms(ARMS.features[:12])
    policy = fb.GPUCB(arms, **PARAMETERS, ridge=0.05, radius=2, rng=seed)
    inputs = [rng.random(2)]
    rewards = [0.3]
    policy.observe(inputs[0], rewards[0])
    for operation in rng.choice(["ask", "ask", "ask", "cancel", "tell", "observe"], 40):
        pending = policy.pending
        if operation == "ask" or not pending:
            mean, _, _ = compute_exact_posterior(inputs, rewards, 0.05, arms.features)
            all_inputs = inputs + [trial.x for trial in pending]
            _, std, _ = compute_exact_posterior(all_inputs, np.zeros(len(all_inputs)), 0.05, arms.features)
            ucbs = mean + 2 * std
            assert ucbs.max() - ucbs[policy.ask().arm] < 1e-6
        elif operation == "cancel":
            policy.cancel(rng.choice(pending))
        elif operation == "tell":
            trial = rng.choice(pending)
            inputs.append(trial.x)
            rewards.append(rng.normal())
            policy.tell(trial, rewards[-1])
        else:
            inputs.append(rng.random(2))
            rewards.append(rng.normal())
            policy.observe(inputs[-1], rewards[-1])
    expected = compute_exact_posterior(inputs, rewards, 0.05, arms.features)[:2]
    np.testing.assert_allclose(policy.predict(arms.features), expected)


def test_intervals_cover_with_proven_radius_but_not_with_small_constant():
    def measure_miss_rate(seed_count, **options):
        def make_policy(seed):
            return fb.GPUCB(ARMS, **PARAMETERS, rng=seed, **options)

        return compute_miss_rate(make_policy, ENV, ARMS.features, MEANS, seed_count)

    assert measure_miss_rate(40) <= 0.05
    assert measure_miss_rate(40, switching=1.5) <= 0.05
    assert measure_miss_rate(20, radius=0.7) > 0.5


def test_switching_bounds_width_ratio_selection_count_and_regret():
    policy = fb.GPUCB(ARMS, **PARAMETERS, switching=1.5, rng=0)
    fb.simulate(policy, ENV, 1000, rng=0)
    engine = policy._engine
    last_selection_id = engine.selection_id + 6
    std_at_selection = None
    while (selection_id := engine.selection_id) < last_selection_id:
        _, std = policy.predict(ARMS.features)
        policy.tell(policy.ask(), 0)
        if engine.selection_id > selection_id:
            std_at_selection = std
        elif std_at_selection is not None:
            assert np.all(std_at_selection <= 1.5 * std)
    run = fb.simulate(policy, ENV, 10**7, rng=0)
    assert engine.selection_id < 1000
    assert run.regret[-1] < policy.regret_bound(10**7) < 2 * 10**7


@pytest.mark.parametrize(("switching", "horizon"), [(1, 10**5), (1.5, 10**7)])
def test_refinement_makes_regret_sublinear_on_box(switching, horizon):
    policy = fb.GPUCB(PROBLEM.space, **PARAMETERS, switching=switching, candidates=9, rng=0)
    run = fb.simulate(policy, PROBLEM, horizon, rng=0)
    assert run.regret[-1] < 15 * np.interp(horizon / 100, run.rounds, run.regret)
    assert PROBLEM.best - PROBLEM.mean(policy.recommend().x) < 0.005


def test_recommendation_is_accurate_with_zero_noise_and_ill_conditioned_kernel():
    box = fb.Box([(0, 1)])
    policy = fb.GPUCB(box, kernel=fb.kernels.SquaredExponential(0.5), noise=0, norm_bound=3, rng=0)
    fb.simulate(policy, fb.Environment(box, mean=lambda x: np.sin(4 * x[0])), 20000)
    assert policy.recommend().x[0] == pytest.approx(np.pi / 8, abs=0.005)


def test_size_limit_rejects_new_point_and_accepts_repeat():
    policy = fb.GPUCB(fb.Arms(np.random.default_rng(0).random((2**20, 1))), **PARAMETERS)
    for x in range(128):
        policy.observe([x], 0)
    with pytest.raises(ValueError, match="at most 128 distinct points"):
        policy.observe([128], 0)
    policy.observe([5], 0)
    assert policy._engine.posterior.point_records["reward_count"].sum() == 129


@pytest.mark.parametrize(
    ("space", "options", "error", "message"),
    [
        (VARYING_ARMS, {"switching": 1.5}, ValueError, "switching must be 1 on time-varying arms.*got 1.5"),
        (ARMS, {"switching": 0.5}, ValueError, "switching must be at least 1"),
        (ARMS, {"candidates": 10}, TypeError, "space must be a Box when candidates is given"),
        (PROBLEM.space, {"candidates": 1}, ValueError, "candidates must be at least 2"),
    ],
)
def test_constructor_rejects_invalid_option(space, options, error, message):
    with pytest.raises(error, match=message):
        fb.GPUCB(space, **PARAMETERS, **options)


def test_regret_bound_rejects_box():
    with pytest.raises(ValueError, match="fixed arms only, got space=Box"):
        fb.GPUCB(PROBLEM.space, **PARAMETERS).regret_bound(10)
