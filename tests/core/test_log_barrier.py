import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastbandit._core.engines.selection.log_barrier import LogBarrier
from tests.support.log_barrier import normalize_inverse_weights

MAX_RATE_GROWTH = 4.3  # Corral never multiplies a learning rate by more than this in total


def compute_exact_step(weights, rates, base_index, loss):
    """Return the weights after one step, by bisection in 60-digit arithmetic."""
    with mpmath.workdps(60):
        inverse_weights = [1 / mpmath.mpf(weight) for weight in weights]
        inverse_weights[base_index] += mpmath.mpf(rates[base_index]) * loss
        pairs = list(zip(inverse_weights, rates, strict=True))
        low = mpmath.mpf(-1e-3) / max(rates)
        high = min((inverse - 0.9) / rate for inverse, rate in pairs)
        for _ in range(190):
            shift = (low + high) / 2
            result = [1 / (inverse - shift * rate) for inverse, rate in pairs]
            if sum(result) > 1:
                high = shift
            else:
                low = shift
        return np.array(result, float)


def test_step_matches_closed_form_for_two_weights():
    # With inverse weights a - s and b - s, the sum is 1 where (a - s - 1) (b - s - 1) = 1.
    difference = (1 / 0.01 + 0.1 * 100) - 1 / 0.99
    expected = 1 / (1 + (difference + math.sqrt(difference**2 + 4)) / 2)
    barrier = LogBarrier([0.99, 0.01], [0.1, 0.1])
    barrier.update(1, 100)
    np.testing.assert_allclose(barrier.weights, [1 - expected, expected], rtol=1e-12)


@given(st.integers(0, 10**6), st.integers(1, 9), st.floats(-6, 1), st.floats(-3, 3))
def test_step_matches_high_precision_solution(seed, size, log_rate, log_loss):
    rng = np.random.default_rng(seed)
    weights = 10 ** rng.uniform(-3, 0, size)
    rates = 10**log_rate * rng.uniform(1, MAX_RATE_GROWTH, size)
    barrier = LogBarrier(weights / weights.sum(), rates)
    for base_index in rng.integers(size, size=3):
        expected = compute_exact_step(barrier.weights, rates, base_index, 10**log_loss)
        barrier.update(base_index, 10**log_loss)
        np.testing.assert_allclose(barrier.weights, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("rate", [0.003, 0.03, 0.3])
@pytest.mark.parametrize("size", [2, 11, 70])
def test_deferred_shift_is_exact_and_rarely_recentered(size, rate):
    rng = np.random.default_rng(size)
    rates = rate * rng.uniform(1, MAX_RATE_GROWTH, size)
    mean_losses = rng.random(size)
    barrier = LogBarrier(np.full(size, 1 / size), rates)
    inverse_weights = np.full(size, float(size))
    shifts = []
    for _ in range(1500):
        base_index = rng.choice(size, p=barrier.weights)
        loss = mean_losses[base_index] * inverse_weights[base_index]
        barrier.update(base_index, loss)
        inverse_weights[base_index] += rates[base_index] * loss
        inverse_weights = normalize_inverse_weights(inverse_weights, rates)
        np.testing.assert_allclose(barrier.weights, 1 / inverse_weights, rtol=0, atol=1e-12)
        shifts.append(barrier.shift)
    recentering_frequency = np.mean(np.diff(shifts) < 0)  # only recentering reduces the shift
    assert 0 < recentering_frequency < 20 * rate


@given(st.integers(0, 10**6), st.floats(-8, 6))
def test_weights_stay_positive_and_normalized_under_extreme_losses(seed, log_rate):
    rng = np.random.default_rng(seed)
    barrier = LogBarrier(np.full(7, 1 / 7), 10**log_rate * rng.uniform(1, MAX_RATE_GROWTH, 7))
    for base_index, loss in zip(rng.integers(7, size=300), 10 ** rng.uniform(-9, 12, 300), strict=True):
        barrier.update(base_index, loss)
        assert min(barrier.weights) > 0
        assert math.fsum(barrier.weights) == pytest.approx(1, abs=1e-13)
