"""Linear and generalised linear policies with d features and K arms, T = 1e5: time per round."""

import math
from functools import partial

import numpy as np
import vowpalwabbit
from contextualbandits.linreg import LinearRegression
from numba import njit

import fastbandit as fb
from benchmarks.asv.cases import LINEAR_PARAMETERS
from benchmarks.comparisons.measure import (
    NUMBA_REFERENCE,
    Row,
    check_regret_ratio,
    make_generator,
    make_trained_policy,
    measure_round_seconds,
    measure_seconds,
)
from fastbandit import problems

HORIZON = 10**5
BASELINE_ROUND_COUNT = 3000  # every round of the other libraries has the same cost


@njit(fastmath=True, error_model="numpy")
def run_numba_linucb(arm_sets, theta, noise, horizon, rng):
    """Run LinUCB and return its regret. BLAS computes the products, and fixed arms cache their variances."""
    set_count, arm_count, dim = arm_sets.shape
    has_fixed_arms = set_count == 1
    ridge = dim * noise**2
    true_means = (arm_sets.reshape(-1, dim) @ theta).reshape(-1, arm_count)
    best_means = np.array([row.max() for row in true_means])
    inverse = np.eye(dim) / ridge
    estimate = np.zeros(dim)
    means = np.zeros(arm_count)
    variances = (arm_sets[0] ** 2).sum(axis=1) / ridge
    inverse_times_x = np.empty(dim)
    covariances = np.empty(arm_count)
    products = np.empty((arm_count, dim))
    log_det_ratio = 0.0
    regret = 0.0
    for t in range(horizon):
        set_index = t % set_count
        features = arm_sets[set_index]
        if not has_fixed_arms:
            np.dot(features, inverse, products)
            for k in range(arm_count):
                mean = 0.0
                variance = 0.0
                for i in range(dim):
                    mean += features[k, i] * estimate[i]
                    variance += features[k, i] * products[k, i]
                means[k] = mean
                variances[k] = variance
        radius = noise * math.sqrt(log_det_ratio + 2 * math.log(20) + dim)
        max_ucb_index = -1e300
        arm = 0
        for k in range(arm_count):
            ucb_index = means[k] + radius * math.sqrt(variances[k])
            if ucb_index > max_ucb_index:
                max_ucb_index = ucb_index
                arm = k
        regret += best_means[set_index] - true_means[set_index, arm]
        det_ratio = 1 + variances[arm]
        step = (true_means[set_index, arm] + noise * rng.standard_normal() - means[arm]) / det_ratio
        np.dot(inverse, features[arm], inverse_times_x)
        for i in range(dim):
            estimate[i] += step * inverse_times_x[i]
            scaled = inverse_times_x[i] / det_ratio
            for k in range(dim):
                inverse[i, k] -= scaled * inverse_times_x[k]
        log_det_ratio += math.log(det_ratio)
        if has_fixed_arms:
            np.dot(features, inverse_times_x, covariances)
            for k in range(arm_count):
                means[k] += step * covariances[k]
                variances[k] -= covariances[k] ** 2 / det_ratio
    return regret


def get_arm_sets(problem):
    """Return the features with shape (number of arm sets, K, d). Fixed arms are one arm set."""
    return problem.space.features[None].copy() if problem.offers is None else problem.offers.copy()


def sample_reward_inputs(problem):
    """Return the mean of every arm in every arm set, and one random draw per round, both as lists.

    They are computed in advance, so that no timing includes them.
    """
    rng = np.random.default_rng(0)
    predictors = get_arm_sets(problem) @ problem.theta
    if isinstance(problem.noise, fb.noise.Bernoulli):
        return (1 / (1 + np.exp(-predictors))).tolist(), rng.random(HORIZON).tolist()
    return predictors.tolist(), rng.normal(0, 0.1, HORIZON).tolist()


def measure_ask_tell(make_policy, problem):
    is_binary = isinstance(problem.noise, fb.noise.Bernoulli)
    arm_sets = [None] if problem.offers is None else list(get_arm_sets(problem))
    means, draws = sample_reward_inputs(problem)

    def run(policy):
        for t, draw in enumerate(draws):
            set_index = t % len(arm_sets)
            trial = policy.ask(arm_sets[set_index])
            mean = means[set_index][trial.arm]
            policy.tell(trial, draw < mean if is_binary else mean + draw)

    return measure_seconds(run, make_policy, repeats=3) / HORIZON


def measure_contextualbandits(problem):
    arm_sets = get_arm_sets(problem)
    means, draws = sample_reward_inputs(problem)

    def make_model():
        model = LinearRegression(lambda_=0.1, fit_intercept=False, method="sm", use_float=False)
        return model.fit(arm_sets[0, :1], np.zeros(1))

    def run(model):
        for t in range(BASELINE_ROUND_COUNT):
            set_index = t % len(arm_sets)
            features = arm_sets[set_index]
            arm = int(np.argmax(model.predict_ucb(features, alpha=0.7)))
            model.partial_fit(features[arm : arm + 1], np.array([means[set_index][arm] + draws[t]]))

    return measure_seconds(run, make_model, repeats=3) / BASELINE_ROUND_COUNT


def measure_vowpal_wabbit(problem):
    means, draws = sample_reward_inputs(problem)
    lines = [
        "|a " + " ".join(f"f{i}:{value:.6f}" for i, value in enumerate(row)) for row in problem.space.features
    ]
    arm_draws = np.random.default_rng(0).random(BASELINE_ROUND_COUNT)

    def run(model):
        for t in range(BASELINE_ROUND_COUNT):
            probabilities = model.predict(lines)
            arm = min(int(np.searchsorted(np.cumsum(probabilities), arm_draws[t])), len(lines) - 1)
            label = f"0:{-float(draws[t] < means[0][arm])}:{probabilities[arm]} "
            model.learn([*lines[:arm], label + lines[arm], *lines[arm + 1 :]])

    make_model = partial(vowpalwabbit.Workspace, "--cb_explore_adf --squarecb --quiet")
    return measure_seconds(run, make_model, repeats=3) / BASELINE_ROUND_COUNT


def format_arms(is_varying, dim=8, arm_count=32):
    return f"{'time-varying' if is_varying else 'fixed'} arms, d = {dim}, K = {arm_count}"


def generate_linucb_rows(dim, arm_count, is_varying):
    problem = problems.random_linear(dim, arm_count, changing=is_varying, rng=7)
    make_policy = partial(fb.LinUCB, problem.space, **LINEAR_PARAMETERS, rng=0)
    run_reference = partial(run_numba_linucb, get_arm_sets(problem), problem.theta, 0.1, HORIZON)
    regret = fb.simulate(make_policy(), problem, HORIZON, rng=0).regret[-1]
    check_regret_ratio(run_reference(make_generator()), regret, 0.4, 2.5)

    arms = format_arms(is_varying, dim, arm_count)
    reference_seconds = measure_seconds(run_reference, make_generator, repeats=3) / HORIZON
    seconds = measure_round_seconds(make_policy, problem, HORIZON)
    yield Row(f"`LinUCB`, `simulate`, {arms}", seconds, NUMBA_REFERENCE, reference_seconds)
    if dim < 128:
        seconds = measure_ask_tell(make_policy, problem)
        yield Row(
            f"`LinUCB`, ask + tell, {arms}", seconds, "contextualbandits", measure_contextualbandits(problem)
        )


def make_case(model, is_varying):
    """Return a policy factory and a problem for the model "linear", "logistic", "poisson" or "robust"."""
    family = model.replace("robust", "linear")
    problem = problems.random_linear(8, 32, family=family, changing=is_varying, rng=7)
    if family != "linear":
        return partial(fb.GLMUCB, problem.space, family=family, norm_bound=1, rng=0), problem
    policy_class = fb.RobustUCB if model == "robust" else fb.LinUCB
    return partial(policy_class, problem.space, **LINEAR_PARAMETERS, rng=0), problem


def compare_late_and_early_rounds(model):
    make_policy, problem = make_case(model, is_varying=True)
    make_trained = partial(make_trained_policy, make_policy, problem)
    late_seconds = measure_round_seconds(partial(make_trained, 10**7), problem, 10**5, repeats=1)
    early_seconds = measure_round_seconds(partial(make_trained, 500), problem, 2000)
    case = f"{model}, {format_arms(is_varying=True)}, at t = 1e7"
    return Row(case, late_seconds, "itself at t = 1e3", early_seconds)


def generate_rows():
    for dim, arm_count in [(8, 32), (32, 256), (128, 1024)]:
        yield from generate_linucb_rows(dim, arm_count, is_varying=False)
    for dim, arm_count in [(8, 32), (32, 256)]:
        yield from generate_linucb_rows(dim, arm_count, is_varying=True)

    make_policy, problem = make_case("logistic", is_varying=False)
    case = f"`GLMUCB`, ask + tell, {format_arms(is_varying=False)}"
    yield Row(case, measure_ask_tell(make_policy, problem), "Vowpal Wabbit", measure_vowpal_wabbit(problem))

    linucb_seconds = measure_round_seconds(*make_case("linear", is_varying=True), HORIZON)
    for model in ("logistic", "poisson", "robust"):
        for is_varying in (False, True):
            case = f"{model}, `simulate`, {format_arms(is_varying)}"
            seconds = measure_round_seconds(*make_case(model, is_varying), HORIZON)
            yield Row(case, seconds, "`LinUCB`, time-varying arms", linucb_seconds)

    for model in ("linear", "logistic", "robust"):
        yield compare_late_and_early_rounds(model)
