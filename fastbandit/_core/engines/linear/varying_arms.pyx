"""UCB over a confidence ellipsoid, on arms that vary between rounds.

A mean costs O(dim) and a width O(dim^2). No width exceeds the arm's norm times the square root of the
largest eigenvalue of inv(A), so widths are computed only for the arms that this bound does not exclude.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport RestrictPointer, Vectorized
from fastbandit._core.confidence.ellipsoid cimport Ellipsoid
from fastbandit._core.engines.linear.base cimport LinearUCBEngine
from fastbandit._core.interface.engine cimport Decision
from fastbandit._core.linalg.dense cimport argmax, dot, matvec, nanmax, whiten
from fastbandit._core.linalg.panels cimport PANEL_WIDTH, compute_variances

import numpy as np

# Screening is exact, so these constants affect speed, and actions only through rounding and ties.
cdef enum:
    SQUARING_COUNT = 6  # the eigenvalue bound is within a factor dim^(1 / 2^SQUARING_COUNT)
    # The bound is outdated after UPDATES_PER_DIM * dim + observation_count / OBSERVATIONS_PER_UPDATE updates.
    UPDATES_PER_DIM = 2
    OBSERVATIONS_PER_UPDATE = 32
    WIDTHS_PER_SQUARING_ROW = 2  # the assumed cost of one row of a squaring, in width computations

cdef double ROUNDING_MARGIN = 1e-9  # relative; keeps each bound on its safe side


@cython.final
cdef class VaryingArmsEngine(LinearUCBEngine):
    """Selects among the arm features that each decision supplies."""

    state_type = "linear_varying_arms"
    state_fields = LinearUCBEngine.state_fields | {
        "max_eigenvalue_bound": "max_eigenvalue_bound",
        "updates_since_refresh": "updates_since_refresh",
    }

    # These three have room for one entry for each arm of a round.
    cdef double[::1] scores  # the means, and then the UCB indices of the surviving arms
    cdef double[::1] variances
    cdef Py_ssize_t[::1] surviving_indices

    cdef double[::1] scratch                   # two panels, or two (dim, dim) matrices
    cdef public double max_eigenvalue_bound    # of inv(A); infinite until it is computed
    cdef public int64_t updates_since_refresh  # of that bound

    def __init__(self, Ellipsoid ellipsoid, tie_break_seed):
        super().__init__(ellipsoid, tie_break_seed)
        self.scratch = np.zeros(2 * self.dim * max(self.dim, <Py_ssize_t> PANEL_WIDTH))
        self.max_eigenvalue_bound = INFINITY
        self._allocate_buffers(1)

    cdef int _allocate_buffers(self, Py_ssize_t capacity) except -1 with gil:
        self.variances = np.empty(capacity)
        self.surviving_indices = np.empty(capacity, np.intp)
        self.scores = np.empty(capacity)  # last, because its length is taken as the capacity of all three
        return 0

    cdef int select_arm(self, Decision* decision) except -1 nogil:
        if decision.arm_count > self.scores.shape[0]:
            self._allocate_buffers(2 * decision.arm_count)
        _select_argmax(self, decision)
        self.ellipsoid.set_query_point(decision.x)
        return self.ellipsoid.estimate_weight(&self.expected_weight)

    cdef void flush_updates(self) noexcept nogil:
        if self.ellipsoid.deferred_weight < 0:
            self.max_eigenvalue_bound /= 1 + self.ellipsoid.deferred_weight * self.ellipsoid.query_variance
        self.updates_since_refresh += 1
        if self.ellipsoid.was_refitted:
            self.max_eigenvalue_bound = INFINITY
            self.updates_since_refresh = 0
            self.ellipsoid.was_refitted = False
        self.ellipsoid.flush_updates()


cdef Vectorized _select_argmax(VaryingArmsEngine self, Decision* decision) noexcept nogil:
    cdef Py_ssize_t dim = self.dim
    cdef Py_ssize_t arm_count = decision.arm_count
    cdef const double* features = decision.arm_features
    cdef const double* inverse_sqrt = (
        &self.fantasy_inverse_sqrt[0, 0] if self.fantasy_count else &self.ellipsoid.inverse_sqrt[0, 0]
    )
    cdef RestrictPointer scores = &self.scores[0]
    cdef Py_ssize_t* survivors = &self.surviving_indices[0]
    cdef double radius = self.ellipsoid.radius
    cdef double variance
    cdef Py_ssize_t i
    _refresh_bound_if_due(self, arm_count)
    matvec(features, arm_count, &self.ellipsoid.center[0], dim, scores)

    cdef double max_bonus = (
        radius * decision.max_arm_norm * sqrt(self.max_eigenvalue_bound) * (1 + ROUNDING_MARGIN)
    )
    cdef double threshold = nanmax(scores, arm_count)  # a lower bound on the largest UCB index
    cdef Py_ssize_t survivor_count = _screen_arms(scores, arm_count, threshold - max_bonus, survivors)
    decision.arm = survivors[0]
    if survivor_count > PANEL_WIDTH:  # raise the threshold by the bonus of the arm with the largest mean
        decision.arm = argmax(scores, arm_count, 0)
        variance = whiten(inverse_sqrt, features + decision.arm * dim, dim, &self.whitened[0])
        threshold += (1 - ROUNDING_MARGIN) * radius * sqrt(variance)
        survivor_count = _screen_arms(scores, arm_count, threshold - max_bonus, survivors)
    if survivor_count > 1:
        compute_variances(
            inverse_sqrt, features, dim, survivors, survivor_count, &self.scratch[0], &self.variances[0]
        )
        for i in range(survivor_count):  # compacting in place is safe, because survivors[i] >= i
            scores[i] = scores[survivors[i]] + radius * sqrt(self.variances[survivors[i]])
        decision.arm = survivors[argmax(scores, survivor_count, self.tie_break_seed + self.trial_count)]
    copy(features + decision.arm * dim, decision.x, dim)


cdef inline void _refresh_bound_if_due(VaryingArmsEngine self, Py_ssize_t arm_count) noexcept nogil:
    """Recompute an outdated eigenvalue bound, once the widths since the last one can have cost as much."""
    cdef int64_t update_count = self.updates_since_refresh
    cdef bint is_outdated = self.max_eigenvalue_bound == INFINITY or (
        update_count > UPDATES_PER_DIM * self.dim + self.ellipsoid.observation_count / OBSERVATIONS_PER_UPDATE
    )
    if is_outdated and update_count * arm_count > WIDTHS_PER_SQUARING_ROW * SQUARING_COUNT * self.dim:
        self.max_eigenvalue_bound = _bound_max_eigenvalue(
            &self.ellipsoid.inverse_sqrt[0, 0], self.dim, &self.scratch[0]
        )
        self.updates_since_refresh = 0


cdef inline Py_ssize_t _screen_arms(
    const double* means, Py_ssize_t arm_count, double min_mean, Py_ssize_t* survivors,
) noexcept nogil:
    """Write the indices of the means that are not below `min_mean`, and return their number."""
    cdef Py_ssize_t survivor_count = 0
    cdef Py_ssize_t i
    for i in range(arm_count):
        survivors[survivor_count] = i
        survivor_count += not means[i] < min_mean
    return survivor_count


cdef inline double _bound_max_eigenvalue(
    const double* inverse_sqrt, Py_ssize_t dim, double* scratch,
) noexcept nogil:
    """Bound the largest eigenvalue of P = S S' by trace(P^k)^(1/k), for k = 2^SQUARING_COUNT."""
    cdef double* power = scratch
    cdef double* square = scratch + dim * dim
    cdef double bound = 1 + ROUNDING_MARGIN
    cdef double exponent = 1
    cdef double trace
    cdef Py_ssize_t row, i
    copy(inverse_sqrt, power, dim * dim)
    for _ in range(SQUARING_COUNT):
        for row in range(dim):
            matvec(power, dim, power + row * dim, dim, square + row * dim)
        trace = dot(power, power, dim * dim)
        for i in range(dim * dim):
            power[i] = square[i] * (1 / trace)  # normalized, so that it cannot overflow
        bound *= trace**exponent
        exponent /= 2
    return bound * dot(power, power, dim * dim) ** exponent
