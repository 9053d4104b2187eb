"""Greedy allocation of a batch of rounds among candidates with a joint normal posterior."""

from libc.math cimport INFINITY, ceil, floor, sqrt
from libc.stdint cimport int64_t

from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.linalg.dense cimport add_scaled

import numpy as np

# Both affect actions. One selection divides its candidate's variance by at most 1 + REPEAT_FRACTION, and
# takes at most MAX_BUDGET_FRACTION of the remaining rounds, unless there would be too many selections.
cdef double REPEAT_FRACTION = 0.25
cdef double MAX_BUDGET_FRACTION = 1.0 / 16


ctypedef struct Conditioning:
    Py_ssize_t candidate_count
    Py_ssize_t target_count
    Py_ssize_t rank              # the number of rows of `factor` in use
    const double* covariance     # the prior one, (candidate_count, candidate_count)
    double* factor               # the present covariance is covariance - factor' factor
    double* variances            # its diagonal
    double* target_covariances   # the present ones, (target_count, candidate_count)
    double* squared_covariances  # summed over the targets


def allocate_greedily(
    const double[:, ::1] covariance,
    target_covariances,
    const double[::1] noise_variances,
    const double[::1] pending_counts,
    const double[::1] costs,
    const double[::1] min_information,
    int64_t budget,
    Py_ssize_t max_selections,
):
    """Return the number of rounds for each of k candidates, at most `budget` in all.

    A reward's *information* is the sum over the targets of the variance that it explains. Each selection
    takes the most information per cost, among the candidates with more than their `min_information`, and
    conditions the covariances on it. Pending trials are conditioned on first.
    """
    cdef Py_ssize_t count = covariance.shape[0]
    cdef double[:, ::1] targets = np.array(target_covariances, order="C")
    cdef double[:, ::1] factor = np.empty((max_selections + np.count_nonzero(pending_counts), count))
    cdef double[::1] variances = np.diagonal(covariance).copy()
    cdef double[::1] squares = np.einsum("ij,ij->j", targets, targets)
    cdef int64_t[::1] allocation = np.zeros(count, np.int64)
    cdef Conditioning state = Conditioning(
        count, targets.shape[0], 0,
        &covariance[0, 0], &factor[0, 0], &variances[0], &targets[0, 0], &squares[0],
    )
    cdef Py_ssize_t candidate, best, selection
    cdef double information, best_ratio, repeats
    for candidate in range(count):
        if pending_counts[candidate]:
            _condition(&state, candidate, noise_variances[candidate] / pending_counts[candidate])
    for selection in range(max_selections):
        best = -1
        best_ratio = -INFINITY
        for candidate in range(count):
            information = squares[candidate] / (variances[candidate] + noise_variances[candidate])
            if information > min_information[candidate] and information > best_ratio * costs[candidate]:
                best = candidate
                best_ratio = information / costs[candidate]
        if best < 0 or budget <= 0:
            break
        repeats = floor(REPEAT_FRACTION * noise_variances[best] / variances[best])
        repeats = min(repeats, ceil(MAX_BUDGET_FRACTION * budget))
        if min_information[best] < 0:  # the whole budget is to be spent
            repeats = ceil(<double> budget / (max_selections - selection))
        repeats = max(repeats, 1.0)
        allocation[best] += <int64_t> repeats
        budget -= <int64_t> repeats
        _condition(&state, best, noise_variances[best] / repeats)
    return np.asarray(allocation)


cdef Vectorized _condition(Conditioning* state, Py_ssize_t candidate, double noise_variance) noexcept nogil:
    """Condition on an observation of one candidate."""
    cdef Py_ssize_t count = state.candidate_count
    cdef double* loadings = state.factor + state.rank * count
    cdef double* target
    cdef double scale = 1 / sqrt(state.variances[candidate] + noise_variance)
    cdef Py_ssize_t row, i
    copy(state.covariance + candidate * count, loadings, count)
    for row in range(state.rank):
        add_scaled(-state.factor[row * count + candidate], state.factor + row * count, loadings, count)
    state.rank += 1
    for i in range(count):
        loadings[i] *= scale
        state.variances[i] = max(state.variances[i] - loadings[i] * loadings[i], 1e-14)
        state.squared_covariances[i] = 0
    for row in range(state.target_count):
        target = state.target_covariances + row * count
        add_scaled(-scale * target[candidate], loadings, target, count)
        for i in range(count):
            state.squared_covariances[i] += target[i] * target[i]
