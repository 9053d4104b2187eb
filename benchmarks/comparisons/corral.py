"""Corral over M constant bases, 1e5 master rounds: time per master round, which is two pulls."""

import math
from functools import partial

import numpy as np
from numba import njit
from scipy.optimize import brentq

import fastbandit as fb
from benchmarks.asv.cases import HOLDER_PARAMETERS, make_quadratic_env
from benchmarks.comparisons.measure import (
    NUMBA_REFERENCE,
    Row,
    check_regret_ratio,
    make_generator,
    measure_round_seconds,
    measure_seconds,
)

MASTER_ROUND_COUNT = 10**5
NUMPY_ROUND_COUNT = 3000  # every round of the NumPy implementation has the same cost


def run_numpy_corral(means, round_count, rng):
    """Run the first `round_count` master rounds, with `brentq` for the normalization."""
    base_count = len(means)
    weights = np.full(base_count, 1 / base_count)
    rates = np.full(base_count, math.sqrt(base_count / MASTER_ROUND_COUNT))
    inverse_thresholds = np.full(base_count, 2.0 * base_count)
    probabilities = weights

    def compute_excess_weight(shift, inverse_weights):
        return np.sum(1 / (inverse_weights - rates * shift)) - 1

    for _ in range(round_count):
        base = min(np.searchsorted(np.cumsum(probabilities), rng.random()), base_count - 1)
        rng.standard_normal()  # the pull that updates the base
        loss = 1 - min(max(means[base] + 0.1 * rng.standard_normal(), 0), 1)
        inverse_weights = 1 / weights
        inverse_weights[base] += rates[base] * loss / probabilities[base]
        max_shift = np.min((inverse_weights - 1) / rates)
        shift = brentq(compute_excess_weight, -1e-9, max_shift, (inverse_weights,))
        weights = 1 / (inverse_weights - rates * shift)
        probabilities = (1 - 1 / MASTER_ROUND_COUNT) * weights + 1 / (MASTER_ROUND_COUNT * base_count)
        is_below_threshold = 1 / probabilities > inverse_thresholds
        inverse_thresholds[is_below_threshold] = 2 / probabilities[is_below_threshold]
        rates[is_below_threshold] *= math.exp(1 / math.log(MASTER_ROUND_COUNT))


@njit(fastmath=True, error_model="numpy")
def run_numba_corral(means, round_count, rng):
    """Run Corral and return its regret.

    The normalization uses Newton's method from a pole-free bracket, to the same accuracy as fastbandit.
    Constant bases need no replay buffer.
    """
    base_count = len(means)
    weights = np.full(base_count, 1 / base_count)
    rates = np.full(base_count, math.sqrt(base_count / round_count))
    inverse_thresholds = np.full(base_count, 2.0 * base_count)
    probabilities = weights.copy()
    inverse_weights = np.empty(base_count)
    best_mean = means.max()
    regret = 0.0
    for _ in range(round_count):
        base = 0
        remainder = rng.random() - probabilities[0]
        while remainder > 0 and base < base_count - 1:
            base += 1
            remainder -= probabilities[base]
        rng.standard_normal()  # the pull that updates the base
        loss = (1 - min(max(means[base] + 0.1 * rng.standard_normal(), 0), 1)) / probabilities[base]
        regret += 2 * (best_mean - means[base])
        slope = 0.0
        shift = loss
        for j in range(base_count):
            inverse_weights[j] = 1 / weights[j] + (rates[j] * loss if j == base else 0.0)
            slope += rates[j] * weights[j] ** 2
            shift = min(shift, (inverse_weights[j] - 1) / rates[j])
        shift = min(shift, loss * rates[base] * weights[base] ** 2 / slope)
        for _ in range(100):
            total = 0.0
            slope = 0.0
            for j in range(base_count):
                weights[j] = 1 / (inverse_weights[j] - rates[j] * shift)
                total += weights[j]
                slope += rates[j] * weights[j] ** 2
            if abs(total - 1) < 1e-12:
                break
            shift -= (total - 1) / slope
        for j in range(base_count):
            weights[j] /= total
            probabilities[j] = (1 - 1 / round_count) * weights[j] + 1 / (round_count * base_count)
            if probabilities[j] * inverse_thresholds[j] < 1:
                inverse_thresholds[j] = 2 / probabilities[j]
                rates[j] *= math.exp(1 / math.log(round_count))
    return regret


def make_corral(env):
    bases = [fb.Constant(env.space, x=x) for x in env.space.features]
    return fb.Corral(bases, horizon=2 * MASTER_ROUND_COUNT, reward_range=(0, 1), rng=0)


def generate_corral_rows(base_count):
    means = np.random.default_rng(0).uniform(0.2, 0.8, base_count)
    env = fb.Environment(fb.Arms(means[:, None]), mean=means, noise=fb.noise.Gaussian(0.1))
    run_reference = partial(run_numba_corral, means, MASTER_ROUND_COUNT)
    regret = fb.simulate(make_corral(env), env, 2 * MASTER_ROUND_COUNT, rng=0).regret[-1]
    check_regret_ratio(run_reference(make_generator()), regret, 0.6, 1.6)

    seconds = 2 * measure_round_seconds(partial(make_corral, env), env, 2 * MASTER_ROUND_COUNT)
    numpy_seconds = measure_seconds(partial(run_numpy_corral, means, NUMPY_ROUND_COUNT), make_generator, 2)
    yield Row(f"M = {base_count}", seconds, "NumPy with `brentq`", numpy_seconds / NUMPY_ROUND_COUNT)
    numba_seconds = measure_seconds(run_reference, make_generator)
    yield Row(f"M = {base_count}", seconds, NUMBA_REFERENCE, numba_seconds / MASTER_ROUND_COUNT)


def measure_adaptive_holder(horizon):
    env = make_quadratic_env(1)
    make_policy = partial(fb.AdaptiveHolder, env.space, **HOLDER_PARAMETERS, horizon=horizon, rng=0)
    return 2 * measure_round_seconds(make_policy, env, horizon, repeats=1)


def generate_rows():
    for base_count in (10, 100, 1000):
        yield from generate_corral_rows(base_count)
    seconds = measure_adaptive_holder(10**8)
    yield Row("`AdaptiveHolder`, T = 1e8", seconds, "itself at T = 1e6", measure_adaptive_holder(10**6))
