"""Safe screening of fixed arms. `active_set.pxd` has the notation, the argument and the contract."""

cimport cython
from libc.math cimport INFINITY, NAN, fabs, sqrt

from fastbandit._core.common.limits cimport MIN_DIVISOR
from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.linalg.dense cimport dot, matvec, nanmax
from fastbandit._core.linalg.panels cimport (
    PANEL_WIDTH, compute_variances, copy_strided, get_panel_offset, round_up_to_panel,
)
from fastbandit._core.ucb.certificate cimport ArgmaxCertificate, tighten_certificate

import numpy as np

from fastbandit._core.common.memory import aligned_zeros
from fastbandit._core.common.state import check_state_index

# Screening is exact, so all these constants affect speed, and actions only through rounding and ties.
cpdef enum:
    SCREENING_MIN_SIZE = 4096  # with at most this many entries in `features`, all arms stay active

cdef enum:
    BASE_REFRESH_INTERVAL = 96  # a refresh is due after at most this many updates, plus `dim`

cdef double INITIAL_DRIFT_TOLERANCE = 0.1
cdef double MIN_DRIFT_TOLERANCE = 1e-3
cdef double MAX_DRIFT_TOLERANCE = 1e3
cdef double TOLERANCE_DECREASE = 0.7  # the factor after an active set that lasted a whole interval
cdef double TOLERANCE_INCREASE = 1.5  # the factor after one that lasted less than half of it
cdef double ROUNDING_MARGIN = 1e-9    # relative; keeps the best arm above a threshold derived from it


@cython.final
cdef class ActiveSet(Stateful):
    """Screens the rows of `features`, of shape (arm_count, dim). Initially all are active."""

    state_type = "active_set"
    state_fields = {
        "size": "size",
        "active_indices": "active_indices",
        "variance_bounds": "variance_bounds",
        "reference_center": "reference_center",
        "reference_radius": "reference_radius",
        "squared_drift": "squared_drift",
        "drift_tolerance": "drift_tolerance",
        "index_threshold": "index_threshold",
        "variance_inflation": "variance_inflation",
        "updates_since_refresh": "updates_since_refresh",
        "refresh_count": "refresh_count",
    }

    def __init__(self, features):
        self.features = features
        self.arm_count, self.dim = features.shape
        self.panels = aligned_zeros(round_up_to_panel(self.arm_count) * self.dim)
        self.means = np.empty(self.arm_count)
        self.scratch = np.zeros(2 * PANEL_WIDTH * self.dim)
        self.is_exact = np.zeros(self.arm_count, np.uint8)
        self.inexact_indices = np.empty(self.arm_count, np.intp)

        self.size = self.arm_count
        self.active_indices = np.arange(self.arm_count)
        self.variance_bounds = np.full(self.arm_count, INFINITY)
        self.reference_center = np.zeros(self.dim)
        self.drift_tolerance = INITIAL_DRIFT_TOLERANCE
        self.index_threshold = -INFINITY
        self.variance_inflation = 1
        self._pack_active_features()

    def rebuild_caches(self):
        check_state_index(self.size, self.arm_count + 1, "active_set.size", start=1)
        check_state_index(np.asarray(self.active_indices), self.arm_count, "active_set.active_indices")
        self._pack_active_features()

    cdef void _pack_active_features(self) noexcept nogil:
        cdef const double* x
        cdef Py_ssize_t i
        for i in range(round_up_to_panel(self.size)):  # the padding repeats the last arm, so it is finite
            x = &self.features[self.active_indices[min(i, self.size - 1)], 0]
            copy_strided(x, 1, &self.panels[get_panel_offset(i, self.dim)], PANEL_WIDTH, self.dim)

    cdef void track_update(
        self, const double* x, double mean, double variance, double mean_step, double weight,
    ) noexcept nogil:
        cdef double old_shift = mean - dot(x, &self.reference_center[0], self.dim)
        cdef double new_shift = old_shift + mean_step * variance
        self.squared_drift = max(
            self.squared_drift + mean_step * (old_shift + new_shift) + weight * new_shift * new_shift, 0.0
        )
        if weight < 0:
            self.variance_inflation /= 1 + weight * variance
        self.updates_since_refresh += 1

    cdef double get_refresh_threshold(self, const BestCandidate* best, double radius) noexcept nogil:
        # The first intervals are shorter, because the first rewards change the model most.
        cdef int64_t interval = min(BASE_REFRESH_INTERVAL + self.dim, (1 + self.refresh_count) * self.dim)
        cdef bint is_invalid = best.ucb_index < self.index_threshold or _get_drift_slack(self, radius) <= 0
        is_invalid &= self.index_threshold > -INFINITY
        if not is_invalid and self.updates_since_refresh <= interval:
            return NAN
        # Seek the smallest tolerance, and thus the fewest active arms, that lasts for most of an interval.
        if self.index_threshold < INFINITY:
            if not is_invalid:
                self.drift_tolerance *= TOLERANCE_DECREASE
            elif 2 * self.updates_since_refresh < interval:
                self.drift_tolerance *= TOLERANCE_INCREASE
            self.drift_tolerance = min(max(self.drift_tolerance, MIN_DRIFT_TOLERANCE), MAX_DRIFT_TOLERANCE)
        if self.arm_count * self.dim <= SCREENING_MIN_SIZE or radius == 0:
            return -INFINITY
        cdef double threshold = best.ucb_index - self.drift_tolerance * radius * best.width
        return threshold - ROUNDING_MARGIN * fabs(best.ucb_index)

    cdef void store_variance_bounds(self, const double* variances, bint is_exact) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.size):
            self.variance_bounds[self.active_indices[i]] = variances[i]
            self.is_exact[self.active_indices[i]] = is_exact

    cdef void refresh(
        self, const double* inverse_sqrt, const double* center, double radius, double threshold,
        const double* forced_active,
    ) noexcept nogil:
        _screen_arms(self, inverse_sqrt, center, radius, threshold, forced_active)
        self._pack_active_features()
        copy(center, &self.reference_center[0], self.dim)
        self.reference_radius = radius
        self.squared_drift = 0
        self.variance_inflation = 1
        self.updates_since_refresh = 0
        self.refresh_count += 1

    cdef void invalidate(self) noexcept nogil:
        self.size = 1
        self.index_threshold = INFINITY

    cdef double restrict_certificate(
        self, BestCandidate* best, double radius, double bias_step,
    ) noexcept nogil:
        if self.index_threshold == -INFINITY:
            return 0
        cdef ArgmaxCertificate* certificate = &best.certificate
        cdef double inverse_slack = 1 / max(_get_drift_slack(self, radius), MIN_DIVISOR)
        cdef double mean_coefficient = inverse_slack / best.width
        tighten_certificate(best, self.index_threshold, bias_step)
        certificate.mean_increase_coefficient = max(certificate.mean_increase_coefficient, mean_coefficient)
        certificate.mean_decrease_coefficient = max(certificate.mean_decrease_coefficient, mean_coefficient)
        return inverse_slack


cdef inline double _get_drift_slack(ActiveSet self, double radius) noexcept nogil:
    """Return how much further drift the active set tolerates."""
    cdef double limit = (1 + self.drift_tolerance) * self.reference_radius / sqrt(self.variance_inflation)
    return limit - radius - sqrt(self.squared_drift)


cdef inline bint _can_reach_threshold(
    ActiveSet self, Py_ssize_t arm, double enlarged_radius, double threshold, const double* forced_active,
) noexcept nogil:
    cdef double gap = threshold - self.means[arm]
    if forced_active != NULL and forced_active[arm]:
        return True
    return (gap <= 0) | (gap * gap <= enlarged_radius * enlarged_radius * self.variance_bounds[arm])


cdef Vectorized _screen_arms(
    ActiveSet self, const double* inverse_sqrt, const double* center, double radius, double threshold,
    const double* forced_active,
) noexcept nogil:
    """Screen all arms by their variance bounds, then the surviving arms by their exact variances."""
    cdef double enlarged_radius = (1 + self.drift_tolerance) * radius
    cdef Py_ssize_t surviving_count = 0
    cdef Py_ssize_t inexact_count = 0
    cdef Py_ssize_t arm, i
    matvec(&self.features[0, 0], self.arm_count, center, self.dim, &self.means[0])
    if self.index_threshold == INFINITY and threshold > -INFINITY:
        # After `invalidate`, the threshold comes from an arbitrary arm, and may be far too low.
        threshold = max(
            threshold, nanmax(&self.means[0], self.arm_count) - ROUNDING_MARGIN * (radius + fabs(threshold))
        )
    if self.variance_inflation > 1:
        for arm in range(self.arm_count):
            self.variance_bounds[arm] *= 1 if self.is_exact[arm] else self.variance_inflation

    # Each filter writes unconditionally and advances conditionally, because a branch would be mispredicted.
    for arm in range(self.arm_count):
        self.active_indices[surviving_count] = arm
        surviving_count += _can_reach_threshold(self, arm, enlarged_radius, threshold, forced_active)
    for i in range(surviving_count):
        self.inexact_indices[inexact_count] = self.active_indices[i]
        inexact_count += not self.is_exact[self.active_indices[i]]
    compute_variances(
        inverse_sqrt, &self.features[0, 0], self.dim, &self.inexact_indices[0], inexact_count,
        &self.scratch[0], &self.variance_bounds[0],
    )
    self.size = 0
    for i in range(surviving_count):
        arm = self.active_indices[i]
        self.active_indices[self.size] = arm
        self.size += _can_reach_threshold(self, arm, enlarged_radius, threshold, forced_active)

    self.is_exact[:] = False
    self.index_threshold = threshold if self.size < self.arm_count else -INFINITY
    self.size = max(self.size, 1)
