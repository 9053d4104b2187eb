from functools import partial

import numpy as np
import pytest
from numba import njit

import fastbandit as fb
from fastbandit import problems
from fastbandit._policies.holder.ucb_meta import SingleBinUCB
from tests.support.assertions import compute_miss_rate
from tests.support.policy_cases import BOX_1D, BOX_2D, HOLDER_PARAMETERS, make_ucb_meta


def make_policy_for(problem, rng=0, **options):
    return fb.UCBMeta(problem.space, **problem.facts | {"noise": 0.1} | options, rng=rng)


@pytest.mark.parametrize(
    ("dim", "alpha", "horizon"), [(1, 0.5, 10**4), (1, 2, None), (2, 2, 10**4), (1, 3, 10**4)]
)
def test_intervals_cover_with_default_radius_but_not_with_small_radius(dim, alpha, horizon):
    problem = problems.random_holder(dim, alpha=alpha, rng=3)
    points = np.random.default_rng(0).random((300, dim))
    true_means = np.array([problem.mean(x) for x in points])
    make_policy = partial(make_policy_for, problem, horizon=horizon)
    assert compute_miss_rate(make_policy, problem, points, true_means) <= 0.05
    assert compute_miss_rate(partial(make_policy, radius=0.02), problem, points, true_means, 20) > 0.5


@pytest.mark.parametrize("dim", [1, 2])
def test_default_regret_is_below_bound_and_quarter_of_published_regret(dim):
    horizon = 10**6
    problem = problems.random_holder(dim, alpha=2, rng=11)
    policy = make_policy_for(problem, horizon=horizon)
    published_policy = make_policy_for(problem, horizon=horizon, radius="published")
    regret = fb.simulate(policy, problem, horizon, rng=0).regret[-1]
    assert regret < fb.simulate(published_policy, problem, horizon, rng=0).regret[-1] / 4
    assert regret < policy.regret_bound(horizon) <= horizon
    best = policy.recommend()
    assert best.low <= problem.mean(best.x) <= best.high
    assert problem.mean(best.x) > 0.98


def test_relaxed_index_of_selected_corner_bounds_index_of_every_corner():
    dim = 12
    rng = np.random.default_rng(0)
    box = fb.Box([(0, 1)] * dim)
    slopes = rng.normal(size=dim) / 30
    env = fb.Environment(box, mean=slopes.dot, noise=fb.noise.Gaussian(0.05))
    policy = fb.UCBMeta(
        box, alpha=2, holder_constant=0.01, noise=0.05, reward_range=(-1, 1), horizon=1000, bins=1, rng=0
    )
    corners = np.indices([2] * dim).reshape(dim, -1).T
    for _ in range(40):
        fb.simulate(policy, env, 50, rng=rng)
        policy.cancel(trial := policy.ask())
        means, _, half_widths = policy._engine.predict_with_interval(np.array([trial.x, *corners]))
        relaxed_half_width = np.sqrt(dim + 1) * (half_widths[0] - policy.epsilon) + policy.epsilon
        assert np.max(means + half_widths) <= means[0] + relaxed_half_width


def test_corner_relaxation_finds_maximum_in_twenty_dimensions():
    horizon = 10**6
    box = fb.Box([(0, 1)] * 20)
    slopes = np.random.default_rng(0).normal(size=20) / 30
    compute_mean = njit(lambda x: np.sum(slopes * x) - 0.001 * (x[0] - 0.5) ** 2)
    max_mean = compute_mean(1.0 * (slopes > 0))
    env = fb.Environment(box, mean=compute_mean, best=max_mean, noise=fb.noise.Gaussian(0.05))
    policy = fb.UCBMeta(
        box, alpha=2, holder_constant=0.001, noise=0.05, reward_range=(-1, 1), horizon=horizon, rng=0
    )
    uniform_regret = horizon * np.abs(slopes).sum() / 2
    assert fb.simulate(policy, env, horizon, rng=0).regret[-1] < uniform_regret / 5
    assert max_mean - compute_mean(policy.recommend().x) < 0.005


def test_actions_are_invariant_to_affine_change_of_rewards():
    def compute_actions(scale, shift):
        policy = fb.UCBMeta(
            BOX_1D,
            alpha=2,
            holder_constant=8 * scale,
            noise=0.125 * scale,
            reward_range=(shift, shift + scale),
            horizon=2000,
            rng=0,
        )
        noise = fb.noise.Gaussian(0.125 * scale)
        env = fb.Environment(BOX_1D, mean=lambda x: shift + scale * np.sin(3 * x[0]), noise=noise)
        return fb.simulate(policy, env, 2000, history=True, rng=0).history.x

    np.testing.assert_array_equal(compute_actions(1, 0), compute_actions(1024, -512))


def test_pending_trials_cover_all_bins_and_do_not_change_intervals():
    policy = make_ucb_meta(BOX_1D, horizon=100, bins=8)(rng=0)
    points = np.linspace(0, 1, 50)
    expected = policy.interval(points)
    assert len({min(int(8 * policy.ask().x[0]), 7) for _ in range(16)}) == 8
    np.testing.assert_array_equal(policy.interval(points), expected)


def test_ties_between_bins_and_candidates_depend_on_seed():
    make_policy = make_ucb_meta(BOX_1D, horizon=100, bins=4)
    assert len({make_policy(rng=seed).ask().x[0] for seed in range(60)}) == 8


@pytest.mark.parametrize("alpha", [1, 2, 3])
def test_recommendation_is_near_maximum_on_integer_and_log_axes(alpha):
    box = fb.Box({"n": fb.Integer(1, 23), "rate": fb.Real(1e-4, 1, log=True)})

    def compute_mean(x):
        return 1 - ((x["n"] - 17) / 23) ** 2 - (np.log10(x["rate"]) / 4 + 0.75) ** 2

    policy = make_ucb_meta(box, alpha, holder_constant=2, noise=0.01, horizon=20000)(rng=0)
    fb.simulate(policy, fb.Environment(box, mean=compute_mean, noise=fb.noise.Gaussian(0.01)), 20000, rng=0)
    assert compute_mean(policy.recommend().x) > 0.99


def test_observations_and_recommendation_persist_across_epochs():
    policy = make_ucb_meta(BOX_1D, noise=0.01)(rng=0)
    for _ in range(100):
        policy.observe([0.123], 0.9)
    env = fb.Environment(BOX_1D, mean=lambda x: 0.9 - (x[0] - 0.123) ** 2)
    fb.simulate(policy, env, 64 + 128 + 256 + 1)
    assert policy.predict([0.123])[1] < 0.01 / 9
    assert policy.recommend().x[0] == pytest.approx(0.123, abs=0.1)


def test_warm_start_gives_same_intervals_as_observing_earlier_rounds():
    env = fb.Environment(BOX_1D, mean=lambda x: np.sin(3 * x[0]), noise=fb.noise.Gaussian(0.1))
    policy = make_ucb_meta(BOX_1D, noise=0.1)(rng=0)
    history = fb.simulate(policy, env, 64 + 128, history=True, rng=0).history
    policy.cancel(policy.ask())  # starts the third epoch
    reference = make_ucb_meta(BOX_1D, noise=0.1, horizon=256, delta=0.05 * 6 / (3 * np.pi) ** 2)(rng=0)
    for x, reward in zip(history.x, history.reward, strict=True):
        reference.observe(x, reward)
    points = np.linspace(0, 1, 50)
    np.testing.assert_allclose(policy.predict(points), reference.predict(points), atol=1e-9)
    np.testing.assert_allclose(policy.interval(points), reference.interval(points), atol=1e-9)


def test_single_bin_policy_selects_and_learns_only_in_its_bin():
    policy = SingleBinUCB(2, space=BOX_1D, alpha=2, horizon=100, bins=4, **HOLDER_PARAMETERS, rng=0)
    assert sorted({round(policy.ask().x[0], 9) for _ in range(6)}) == [0.5, 0.75]
    policy.observe([0.1], 1)
    assert policy.predict([0.6])[0] == 0.5
    policy.observe([0.6], 1)
    assert policy.predict([0.6])[0] > 0.5
    assert policy.predict([0.1])[1] == np.inf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 33}, "alpha must be at most 32, got 33"),
        ({"bins": [1, 2, 3]}, r"one for each of the 2 axes; got \[1, 2, 3\]"),
        ({"bins": 10**5}, r"bins=\[100000, 100000\] would exceed the memory limit"),
        ({"alpha": 3, "grid": 2}, "grid must be at least 3, got 2"),
        ({"grid": 300}, r"need 300\^2 candidates .* reduce alpha or grid"),
        ({"alpha": 32}, "528 features per bin"),
    ],
)
def test_invalid_argument_raises_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        make_ucb_meta(BOX_2D, **options)()
