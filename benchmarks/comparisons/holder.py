"""UCB-Meta with alpha = 2: time per round, memory and regret."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numba import njit
from PyXAB.algos.HCT import HCT
from PyXAB.algos.Zooming import Zooming
from PyXAB.partition.BinaryPartition import BinaryPartition

import fastbandit as fb
from benchmarks.asv.cases import HOLDER_PARAMETERS, concave_quadratic, make_quadratic_env
from benchmarks.comparisons.measure import (
    NUMBA_REFERENCE,
    Row,
    check_regret_ratio,
    make_generator,
    measure_added_megabytes,
    measure_round_seconds,
    measure_seconds,
)
from fastbandit import problems

HORIZON = 10**5
python_quadratic = concave_quadratic.py_func


@njit(fastmath=True, error_model="numpy")
def run_numba_ucb_meta(corners, bins_per_axis, epsilon, noise, horizon, rng):
    """Run UCB-Meta with fastbandit's defaults and return its regret. A tournament tree selects the bin."""
    corner_count, dim = corners.shape
    bin_count = bins_per_axis**dim
    feature_count = dim + 1
    features = np.ones((corner_count, feature_count))
    features[:, 1:] = math.sqrt(3) * (2 * corners - 1)
    ridge = feature_count * (noise / (0.5 + epsilon)) ** 2
    constant_term = noise**2 * (2 * math.log(bin_count / 0.05) + feature_count)
    inverses = np.zeros((bin_count, feature_count, feature_count))
    for i in range(feature_count):
        inverses[:, i, i] = 1 / ridge
    moments = np.zeros((bin_count, feature_count))
    pull_counts = np.zeros((bin_count, corner_count))
    log_det_ratios = np.zeros(bin_count)
    best_corners = np.zeros(bin_count, np.int64)
    leaf_count = 1 << math.ceil(math.log2(bin_count))
    ucb_indices = np.full(leaf_count, -1e300)
    ucb_indices[:bin_count] = math.sqrt(constant_term * (1 + 3 * dim) / ridge)
    tree = np.arange(2 * leaf_count) - leaf_count
    for node in range(leaf_count - 1, 0, -1):
        tree[node] = tree[2 * node]
    x = np.empty(dim)
    inverse_times_x = np.empty(feature_count)
    regret = 0.0
    for _ in range(horizon):
        bin_index = tree[1]
        corner = best_corners[bin_index]
        digits = bin_index
        for axis in range(dim):
            x[axis] = (digits % bins_per_axis + corners[corner, axis]) / bins_per_axis
            digits //= bins_per_axis
        mean = concave_quadratic(x)
        regret += 1 - mean
        reward = mean + noise * rng.standard_normal() - 0.5

        det_ratio = 1.0
        for i in range(feature_count):
            total = 0.0
            for k in range(feature_count):
                total += inverses[bin_index, i, k] * features[corner, k]
            inverse_times_x[i] = total
            det_ratio += total * features[corner, i]
            moments[bin_index, i] += reward * features[corner, i]
        for i in range(feature_count):
            for k in range(feature_count):
                inverses[bin_index, i, k] -= inverse_times_x[i] * inverse_times_x[k] / det_ratio
        pull_counts[bin_index, corner] += 1
        log_det_ratios[bin_index] += math.log(det_ratio)

        radius = math.sqrt(constant_term + noise**2 * log_det_ratios[bin_index])
        max_ucb_index = -1e300
        for j in range(corner_count):
            estimate = 0.0
            variance = 0.0
            bias = 0.0
            for i in range(feature_count):
                total = 0.0
                for k in range(feature_count):
                    total += inverses[bin_index, i, k] * features[j, k]
                inverse_times_x[i] = total
                estimate += total * moments[bin_index, i]
                variance += total * features[j, i]
            for other in range(corner_count):
                total = 0.0
                for i in range(feature_count):
                    total += inverse_times_x[i] * features[other, i]
                bias += pull_counts[bin_index, other] * abs(total)
            ucb_index = estimate + radius * math.sqrt(variance) + epsilon * bias
            if ucb_index > max_ucb_index:
                max_ucb_index = ucb_index
                best_corners[bin_index] = j
        ucb_indices[bin_index] = max_ucb_index
        node = (leaf_count + bin_index) >> 1
        while node:
            left = tree[2 * node]
            right = tree[2 * node + 1]
            tree[node] = left if ucb_indices[left] >= ucb_indices[right] else right
            node >>= 1
    return regret


def measure_pyxab(algorithm_class, dim, horizon):
    noise = np.random.default_rng(0).normal(0, 0.1, horizon).tolist()

    def run(algorithm):
        for t in range(horizon):
            algorithm.receive_reward(t + 1, python_quadratic(algorithm.pull(t + 1)) + noise[t])

    make_algorithm = partial(algorithm_class, domain=[[0, 1]] * dim, partition=BinaryPartition)
    return measure_seconds(run, make_algorithm, repeats=1) / horizon


def measure_ask_tell(make_policy):
    noise = np.random.default_rng(0).normal(0, 0.1, HORIZON).tolist()

    def run(policy):
        for noise_value in noise:
            trial = policy.ask()
            policy.tell(trial, python_quadratic(trial.x.tolist()) + noise_value)

    return measure_seconds(run, make_policy) / HORIZON


def generate_speed_rows(dim):
    env = make_quadratic_env(dim)
    make_policy = partial(fb.UCBMeta, env.space, alpha=2, horizon=HORIZON, **HOLDER_PARAMETERS, rng=0)
    policy = make_policy()
    corners = np.array(list(itertools.product([0.0, 1.0], repeat=dim)))
    run_reference = partial(run_numba_ucb_meta, corners, policy.bin_counts[0], policy.epsilon, 0.1, HORIZON)
    regret = fb.simulate(policy, env, HORIZON, rng=0).regret[-1]
    check_regret_ratio(run_reference(make_generator()), regret, 0.6, 1.6)

    seconds = measure_round_seconds(make_policy, env, HORIZON, repeats=20)
    zooming_seconds = measure_pyxab(Zooming, dim, HORIZON)
    reference_seconds = measure_seconds(run_reference, make_generator, repeats=20) / HORIZON
    case = f"`simulate`, d = {dim}, T = 1e5"
    yield Row(case, seconds, NUMBA_REFERENCE, reference_seconds)
    yield Row(case, seconds, "PyXAB Zooming", zooming_seconds)
    yield Row(case, seconds, "PyXAB HCT, T = 1e4", measure_pyxab(HCT, dim, 10**4))
    yield Row(f"ask + tell, d = {dim}", measure_ask_tell(make_policy), "PyXAB Zooming", zooming_seconds)
    long_run_seconds = measure_round_seconds(partial(make_policy, horizon=10**8), env, 10**8, repeats=1)
    yield Row(f"`simulate`, d = {dim}, T = 1e8", long_run_seconds, "itself at T = 1e5", seconds)


def measure_two_runs(thread_count):
    env = make_quadratic_env(2)
    horizon = 2 * 10**7

    def run(_):
        policies = [
            fb.UCBMeta(env.space, alpha=2, horizon=horizon, **HOLDER_PARAMETERS, rng=seed) for seed in (0, 1)
        ]
        with ThreadPoolExecutor(thread_count) as pool:
            list(pool.map(lambda policy: fb.simulate(policy, env, horizon, rng=0), policies))

    return measure_seconds(run)


def measure_memory():
    setup = (
        "from benchmarks.asv.cases import *\n"
        "env = make_quadratic_env(3)\n"
        "fb.simulate(fb.Uniform(env.space), env, 1)"
    )
    statement = "fb.simulate(fb.UCBMeta(env.space, alpha=2, horizon=10**8, **HOLDER_PARAMETERS), env, 10**8)"
    return measure_added_megabytes(setup, statement)


def compare_radii(dim):
    problem = problems.random_holder(dim, alpha=2, rng=100)
    make_policy = partial(fb.UCBMeta, problem.space, **problem.facts, noise=0.1, horizon=10**6)
    factories = {"tight": make_policy, "published": partial(make_policy, radius="published")}
    comparison = fb.compare(factories, problem, 10**6, rng=0)
    regrets = {name: comparison.band(name)[0][-1] for name in factories}
    case = f"regret, d = {dim}, T = 1e6, 8 seeds"
    return Row(case, regrets["tight"], "published constants", regrets["published"], unit="")


def generate_rows():
    for dim in (1, 3):
        yield from generate_speed_rows(dim)
    yield Row("two runs on two threads", measure_two_runs(2), "one thread", measure_two_runs(1))
    yield Row("added memory, d = 3, T = 1e8", measure_memory(), unit="MB")
    for dim in (1, 2):
        yield compare_radii(dim)
