import math
import pickle
import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbandit as fb
from fastbandit import problems
from fastbandit._confidence import factory
from tests.support.drivers import continue_run, make_partially_run_driver
from tests.support.saved_files import get_policy_path

# For each case, the reward family and a factory that takes the space.
CASES = {
    "linear": ("linear", partial(fb.LinUCB, noise=0.1, norm_bound=1)),
    "robust": ("linear", partial(fb.RobustUCB, noise=0.1, norm_bound=1)),
    "logistic": ("logistic", partial(fb.GLMUCB, family="logistic", norm_bound=1)),
    "poisson": ("poisson", partial(fb.GLMUCB, family="poisson", norm_bound=1)),
}
# The ridge that release 0.2.0 computes for each of its saved files.
RELEASED_RIDGES = {
    "linear": 0.1875,
    "linear many arms": 0.5,
    "linear changing": 0.1875,
    "logistic": 0.75,
    "poisson changing": 0.75,
    "logistic published": 1.0,
    "robust": 0.1875,
    "robust published": 0.75,
    "doubling robust": 0.1875,
    "m-estimator": 0.75,
}
INDEX_TOLERANCE = 1e-9


def make_case(name, dim, arm_count, **problem_options):
    """Return a policy and its problem."""
    family, make_policy = CASES[name]
    problem = problems.random_linear(dim, arm_count, family=family, **problem_options)
    return make_policy(problem.space, rng=0), problem


def compute_widths(features, matrix):
    return np.sqrt(np.sum(features.T * np.linalg.solve(matrix, features.T), axis=0))


def assert_maximizes_index(policy, features, arm):
    ellipsoid = policy.confidence.ellipsoid
    ucb_indices = features @ ellipsoid.centre + ellipsoid.radius * compute_widths(features, ellipsoid.matrix)
    assert ucb_indices.max() - ucb_indices[arm] < INDEX_TOLERANCE


def ask_and_cancel(policy, features=None):
    trial = policy.ask(features)
    policy.cancel(trial)
    return trial.arm


@given(
    seed=st.integers(0, 10**6),
    dim=st.integers(1, 10),
    arm_count=st.sampled_from([1, 3, 17, 300]),
    has_varying_arms=st.booleans(),
    radius=st.sampled_from(["tight", "published", 0.3]),
    delay=st.sampled_from([0, 0, 3]),
)
def test_linucb_maximizes_exact_index(seed, dim, arm_count, has_varying_arms, radius, delay):
    rng = np.random.default_rng(seed)
    arm_sets = rng.uniform(-1, 1, (50 if has_varying_arms else 1, arm_count, dim)) / math.sqrt(dim)
    theta = rng.normal(size=dim)
    space = fb.Arms(dim=dim, max_norm=1) if has_varying_arms else fb.Arms(arm_sets[0])
    env = fb.Environment(
        space, mean=theta.dot, noise=fb.noise.Gaussian(0.1), offers=arm_sets if has_varying_arms else None
    )
    policy = fb.LinUCB(space, noise=0.1, norm_bound=2, ridge=0.3, radius=radius, rng=seed)
    history = fb.simulate(policy, env, 400, delay=delay, history=True, rng=seed).history
    for t, arm in enumerate(history.arm):
        reward_count = max(t - delay, 0)
        features = arm_sets[t % len(arm_sets)]
        design, fantasy_design = (
            0.3 * np.eye(dim) + history.x[:count].T @ history.x[:count] for count in (reward_count, t)
        )
        noise_term = 0.01 * (np.linalg.slogdet(design / 0.3).logabsdet - 2 * math.log(0.05))
        radii = {
            "tight": math.sqrt(noise_term + 1.2),
            "published": math.sqrt(noise_term) + math.sqrt(1.2),
            0.3: 0.3,
        }
        estimate = np.linalg.solve(design, history.reward[:reward_count] @ history.x[:reward_count])
        ucb_indices = features @ estimate + radii[radius] * compute_widths(features, fantasy_design)
        assert ucb_indices.max() - ucb_indices[arm] < INDEX_TOLERANCE


@pytest.mark.parametrize("has_varying_arms", [False, True])
@pytest.mark.parametrize("name", ["robust", "logistic", "poisson"])
def test_one_pass_policy_maximizes_index_of_its_ellipsoid(name, has_varying_arms):
    policy, problem = make_case(name, 3, 8, changing=has_varying_arms, rng=1)
    rng = np.random.default_rng(0)
    for t in range(1500):
        features = problem.offers[t % len(problem.offers)] if has_varying_arms else problem.space.features
        trial = policy.ask(features if has_varying_arms else None)
        assert_maximizes_index(policy, features, trial.arm)
        mean = problem.mean(trial.x)
        reward = mean + 0.03 * rng.standard_t(2.2) if name == "robust" else min(rng.poisson(mean), 1)
        policy.tell(trial, reward)


@pytest.mark.parametrize("has_varying_arms", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_default_regret_is_below_one_tenth_of_uniform(name, has_varying_arms):
    for seed in range(3):
        policy, problem = make_case(name, 8, 32, changing=has_varying_arms, rng=seed)
        arm_sets = problem.offers[:200] if has_varying_arms else problem.space.features[None]
        means = np.array([[problem.mean(x) for x in features] for features in arm_sets])
        uniform_regret = 10**5 * np.mean(means.max(axis=1) - means.mean(axis=1))
        regret = fb.simulate(policy, problem, 10**5, rng=seed).regret[-1]
        assert regret < uniform_regret / 10
        if name == "linear":
            assert regret < policy.regret_bound(10**5) < uniform_regret


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("name", CASES)
def test_active_set_screens_most_arms_and_keeps_argmax(name, delay):
    policy, problem = make_case(name, 6, 1500, noise=fb.noise.StudentT(2.5, 0.04), rng=2)
    features = problem.space.features
    sizes = []
    for step in range(400):
        fb.simulate(policy, problem, 37, delay=delay, rng=step)
        if step % 50 == 0:
            policy = pickle.loads(pickle.dumps(policy))
        assert_maximizes_index(policy, features, ask_and_cancel(policy))
        active_set = policy._engine.active_set
        ellipsoid = policy._engine.ellipsoid
        sizes.append(active_set.size)
        if not ellipsoid.deferred_weight:
            variances = np.sum((features @ np.asarray(ellipsoid.inverse_sqrt).T) ** 2, axis=1)
            bounds = np.multiply(active_set.variance_bounds, active_set.variance_inflation)
            assert np.all(variances <= bounds * (1 + 1e-9))
    assert np.median(sizes[200:]) < 300


@pytest.mark.parametrize("name", CASES)
def test_argmax_is_exact_after_batch_invalidates_active_set(name):
    policy, problem = make_case(name, 6, 1500, rng=2)
    rng = np.random.default_rng(0)
    invalidation_count = 0
    for batch_size in 1 + rng.integers(300, size=12):
        batch = fb.simulate(fb.Uniform(problem.space, rng=rng), problem, batch_size, history=True, rng=rng)
        for x, reward in zip(batch.history.x, batch.history.reward, strict=True):
            policy.observe(x, reward)
        invalidation_count += policy._engine.active_set.size == 1
        assert_maximizes_index(policy, problem.space.features, ask_and_cancel(policy))
        fb.simulate(policy, problem, 50, rng=rng)
    assert invalidation_count > 5


@pytest.mark.parametrize("name", CASES)
def test_screening_of_varying_arms_keeps_argmax(name):
    policy, problem = make_case(name, 13, 60, changing=True, rng=4)
    for step, features in enumerate(problem.offers[:150]):
        fb.simulate(policy, problem, 41, rng=step)
        assert_maximizes_index(policy, features, ask_and_cancel(policy, features))
    max_eigenvalue = 1 / np.linalg.eigvalsh(policy.confidence.ellipsoid.matrix)[0]
    assert max_eigenvalue <= policy._engine.max_eigenvalue_bound < 1.3 * max_eigenvalue


def test_large_outlier_corrupts_least_squares_but_not_robust_estimate():
    errors = {}
    for name in ("linear", "robust"):
        policy, problem = make_case(name, 4, 16, rng=0)
        fb.simulate(policy, problem, 3000, rng=0)
        policy.tell(policy.ask(), -1e6)
        errors[name] = np.linalg.norm(policy.confidence.ellipsoid.centre - problem.theta)
    assert errors["robust"] < 0.2
    assert errors["linear"] > 10


def test_skewed_noise_does_not_bias_robust_estimate():
    noise = fb.noise.Pareto(2.1, 0.1)
    arms = fb.Arms([[1.0]])
    policy = fb.RobustUCB(arms, noise=noise.std, norm_bound=1)
    fb.simulate(policy, fb.Environment(arms, mean=[0.5], noise=noise), 10**6, rng=0)
    best = policy.recommend()
    median_bias = 0.1 * (1 / 1.1 - (2 ** (1 / 2.1) - 1))
    assert best.low <= 0.5 <= best.high < best.low + median_bias / 5


def measure_retained_bytes(policy, problem, round_count):
    """Return the memory that is allocated during a simulation, and still in use after it."""
    fb.simulate(policy, problem, 100, rng=0)  # excludes imports and compilation
    tracemalloc.start()
    try:
        fb.simulate(policy, problem, round_count, rng=1)
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("has_varying_arms", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_policy_retains_under_one_byte_per_round(name, has_varying_arms):
    policy, problem = make_case(name, 3, 5, changing=has_varying_arms, rng=0)
    assert measure_retained_bytes(policy, problem, 10**5) < 10**5


def test_policy_with_history_retains_each_observation():
    problem = problems.random_linear(3, 5, family="logistic", rng=0)
    sequence = fb.ConfidenceSequence(3, link="logistic", tail=fb.tails.Canonical(), norm_bound=1)
    policy = fb.MEstimatorUCB(problem.space, confidence=sequence)
    assert measure_retained_bytes(policy, problem, 10**5) > 6 * 8 * 10**5


@pytest.mark.parametrize("radius", ["tight", "published"])
@pytest.mark.parametrize(
    ("family", "reward"), [("logistic", 2), ("logistic", -1), ("poisson", -1), ("poisson", 0.5)]
)
def test_reward_outside_support_leaves_trial_pending(family, reward, radius):
    policy = fb.GLMUCB(fb.Arms(np.eye(2)), family=family, norm_bound=1, radius=radius)
    trial = policy.ask()
    with pytest.raises(ValueError, match=f"got {reward}"):
        policy.tell(trial, reward)
    assert policy.pending == [trial]


def test_heavy_oful_matches_published_formulas():
    problem = problems.random_linear(2, 5, noise=fb.noise.StudentT(3, 0.3), rng=0)
    policy = fb.RobustUCB(problem.space, noise=0.6, norm_bound=1, horizon=80, ridge=2, radius="published")
    history = fb.simulate(policy, problem, 80, history=True, rng=0).history
    ellipsoid = policy.confidence.ellipsoid
    log_term = math.log(2 * 80**2 / 0.05)
    kappa = 2 * math.log(1 + 80**2 / 4)
    base_threshold = math.sqrt(2 * kappa / log_term)
    design = 2 * np.eye(2)
    gradient = 2 * ellipsoid.centre
    for x, y in zip(history.x, history.reward, strict=True):
        width = math.sqrt(x @ np.linalg.solve(design, x))
        scale = max(
            0.6, width * math.sqrt(23 * log_term), math.sqrt(width) / (2 * kappa / (48 * log_term)) ** 0.25
        )
        threshold = base_threshold * math.hypot(1, width / scale) / (width / scale)
        design += np.outer(x, x) / scale**2
        gradient += np.clip((x @ ellipsoid.centre - y) / scale, -threshold, threshold) * x / scale
    np.testing.assert_allclose(ellipsoid.matrix, design)
    np.testing.assert_allclose(gradient, 0, atol=1e-8)
    assert ellipsoid.radius == pytest.approx(3 * math.sqrt(2) + 24 * base_threshold * log_term)


def test_policy_takes_ownership_of_sequence_and_its_observations():
    sequence = fb.ConfidenceSequence(2, tail=fb.tails.SubGaussian(0.1), norm_bound=2)
    sequence.update(np.tile(np.eye(2), (50, 1)), [0, 1] * 50)
    assert fb.MEstimatorUCB(fb.Arms(np.eye(2)), confidence=sequence).ask().arm == 1
    with pytest.raises(ValueError, match="belongs to a policy"):
        sequence.update([1, 0], 0)
    with pytest.raises(ValueError, match="belongs to a policy"):
        fb.MEstimatorUCB(fb.Arms(np.eye(2)), confidence=sequence)


def get_derived_values(policy):
    """Return the derived values of `policy`, or of the base policy of `Doubling`."""
    snapshot = policy._get_snapshot()
    [owner] = snapshot["bases"] or [snapshot]
    return owner["derived"]


@pytest.mark.parametrize("name", RELEASED_RIDGES)
def test_version_2_file_gets_ridge_of_its_release(name):
    assert get_derived_values(fb.load(get_policy_path(name, 2))) == {"ridge": RELEASED_RIDGES[name]}


@pytest.mark.parametrize("name", RELEASED_RIDGES)
def test_saved_policy_keeps_ridge_when_default_changes(name, tmp_path, monkeypatch):
    reference = make_partially_run_driver(name).policy
    reference.save(tmp_path / "policy.npz")
    for factory_class in (factory.EllipsoidFactory, factory.HeavyOfulFactory):
        monkeypatch.setattr(factory_class, "compute_default_ridge", lambda self: 40.0)
    assert get_derived_values(make_partially_run_driver(name, 1).policy) == {"ridge": 40.0}

    policy = fb.load(tmp_path / "policy.npz")
    assert get_derived_values(policy) == {"ridge": RELEASED_RIDGES[name]}
    np.testing.assert_array_equal(continue_run(policy), continue_run(reference))
