"""GP-UCB with a Matérn-5/2 kernel, d = 2, on 1,024 fixed arms unless on a box: time per round."""

import math
from functools import partial

import numpy as np
from scipy.linalg.blas import dger
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import fastbandit as fb
from benchmarks.asv.cases import KERNEL_PARAMETERS
from benchmarks.comparisons.internals import get_ridge
from benchmarks.comparisons.measure import (
    Row,
    make_trained_policy,
    measure_added_megabytes,
    measure_round_seconds,
    measure_seconds,
)
from fastbandit import problems

ROUND_COUNT = 4000


def select_arm(means, variances, log_det_ratio, ridge):
    """Return the arm with the highest UCB index, for norm_bound=1, noise=0.1 and delta=0.05."""
    radius = math.sqrt(1 + 0.01 * (log_det_ratio + 2 * math.log(20)) / ridge)
    return np.argmax(means + radius * np.sqrt(np.maximum(variances, 0)))


def run_covariance_updates(prior_covariance, true_means, ridge):
    """Run GP-UCB with an in-place rank-one update of the full posterior covariance in each round."""
    rng = np.random.default_rng(0)
    covariance = np.asfortranarray(prior_covariance)
    means = np.zeros(len(true_means))
    log_det_ratio = 0.0
    for _ in range(ROUND_COUNT):
        arm = select_arm(means, covariance.diagonal(), log_det_ratio, ridge)
        column = covariance[:, arm].copy()
        predictive_variance = column[arm] + ridge
        residual = true_means[arm] + 0.1 * rng.standard_normal() - means[arm]
        means += column * (residual / predictive_variance)
        dger(-1 / predictive_variance, column, column, a=covariance, overwrite_a=True)
        log_det_ratio += math.log(predictive_variance / ridge)


def run_cholesky_updates(prior_covariance, true_means, ridge):
    """Run GP-UCB with one new row of the whitened cross-covariance in each round."""
    rng = np.random.default_rng(0)
    rows = np.empty((ROUND_COUNT, len(true_means)))
    means = np.zeros(len(true_means))
    variances = prior_covariance.diagonal().copy()
    log_det_ratio = 0.0
    for t in range(ROUND_COUNT):
        arm = select_arm(means, variances, log_det_ratio, ridge)
        predictive_variance = variances[arm] + ridge
        residual = true_means[arm] + 0.1 * rng.standard_normal() - means[arm]
        rows[t] = (prior_covariance[arm] - rows[:t, arm] @ rows[:t]) / math.sqrt(predictive_variance)
        means += rows[t] * (residual / math.sqrt(predictive_variance))
        variances -= rows[t] ** 2
        log_det_ratio += math.log(predictive_variance / ridge)


def generate_fixed_arm_rows(label, **parameters):
    problem = problems.random_rkhs(2, rng=7)
    points = np.random.default_rng(0).random((1024, 2))
    true_means = np.array([problem.mean(point) for point in points])
    prior_covariance = Matern(0.2, nu=2.5)(points)
    env = fb.Environment(fb.Arms(points), mean=true_means, noise=problem.noise)
    make_policy = partial(fb.GPUCB, env.space, **KERNEL_PARAMETERS, **parameters, rng=0)
    ridge = get_ridge(make_policy())

    def measure_window(first_round, round_count, repeats):
        make_trained = partial(make_trained_policy, make_policy, env, first_round)
        return measure_round_seconds(make_trained, env, round_count, repeats)

    numpy_seconds = min(
        measure_seconds(lambda _, run=run: run(prior_covariance, true_means, ridge), repeats=2)
        for run in (run_covariance_updates, run_cholesky_updates)
    )
    seconds = measure_round_seconds(make_policy, env, ROUND_COUNT)
    yield Row(f"4,000 rounds, {label}", seconds, "NumPy, incremental", numpy_seconds / ROUND_COUNT)

    history = fb.simulate(make_policy(), env, 1000, history=True, rng=0).history
    model = GaussianProcessRegressor(Matern(0.2, nu=2.5), alpha=ridge, optimizer=None)
    refit_seconds = measure_seconds(
        lambda _: model.fit(history.x, history.reward).predict(points, return_std=True), repeats=3
    )
    yield Row(f"near t = 1,000, {label}", measure_window(900, 200, 5), "scikit-learn refit", refit_seconds)

    if "ridge" not in parameters:  # with ridge=noise**2, a million rounds take minutes
        late_seconds = measure_window(10**6, 10**5, 1)
        yield Row(f"at t = 1e6, {label}", late_seconds, "itself at t = 1e4", measure_window(9000, 2000, 3))


def generate_box_rows():
    problem = problems.random_rkhs(2, rng=7)
    horizon = 10**7
    holder_parameters = {"alpha": 2, "holder_constant": 20, "noise": 0.1, "reward_range": (-1, 1)}
    make_gp_ucb = partial(fb.GPUCB, problem.space, **KERNEL_PARAMETERS, switching=1.5, rng=0)
    make_ucb_meta = partial(fb.UCBMeta, problem.space, **holder_parameters, horizon=horizon, rng=0)
    seconds = measure_round_seconds(make_gp_ucb, problem, horizon, repeats=2)
    ucb_meta_seconds = measure_round_seconds(make_ucb_meta, problem, horizon, repeats=2)
    yield Row("box, `switching=1.5`, T = 1e7", seconds, "`UCBMeta`", ucb_meta_seconds)

    setup = "from benchmarks.asv.cases import *\nenv = problems.random_rkhs(2, rng=7)"
    statement = "fb.simulate(fb.GPUCB(env.space, **KERNEL_PARAMETERS, switching=1.5), env, 10**7)"
    yield Row("added memory of that run", measure_added_megabytes(setup, statement), unit="MB")


def generate_rows():
    yield from generate_fixed_arm_rows("default ridge")
    yield from generate_fixed_arm_rows("ridge = noise²", ridge=0.01)
    yield from generate_box_rows()
