"""UCB over a confidence ellipsoid, on fixed arms.

The means and variances of the arms in an active set are cached, and updated by rank-one corrections. While a
certificate proves that the argmax is unchanged, rewards are deferred and a round takes O(1) time.
"""

cimport cython
from libc.math cimport INFINITY, fabs, isnan
from libc.stdint cimport int64_t

from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.confidence.ellipsoid cimport Ellipsoid
from fastbandit._core.engines.linear.base cimport LinearUCBEngine
from fastbandit._core.interface.engine cimport REPEAT_ACTION, Decision
from fastbandit._core.linalg.panels cimport (
    PANEL_VECTORS, compute_variances, project_panels, round_up_to_panel,
)
from fastbandit._core.linalg.rank_one cimport condition_moments
from fastbandit._core.ucb.active_set cimport ActiveSet
from fastbandit._core.ucb.certificate cimport BestCandidate, is_argmax_unchanged
from fastbandit._core.ucb.ranking cimport Ranking

import numpy as np

from fastbandit._core.common.memory import aligned_zeros

# Both constants limit the rounding error in the caches. They affect speed, and actions only through rounding.
cdef enum:
    MAX_DETERMINANT_RATIO = 10000  # an update that divides a variance by more than this causes a refresh
    RECOMPUTE_INTERVAL = 8         # one refresh in this many recomputes the variances of the active arms


@cython.final
cdef class FixedArmsEngine(LinearUCBEngine):
    """Selects among the rows of `features`, of shape (arm_count, dim)."""

    state_type = "linear_fixed_arms"
    state_fields = LinearUCBEngine.state_fields | {
        "active_set": "active_set",
        "means": "means",
        "variances": "variances",
        "fantasy_variances": "fantasy_variances",
        "has_cached_argmax": "has_cached_argmax",
        "selection_radius": "selection_radius",
        "updates_since_selection": "updates_since_selection",
    }

    cdef Ranking ranking
    cdef double radius_per_weight
    cdef readonly ActiveSet active_set

    # These have one entry for each active arm, in the order of the active set.
    cdef double[::1] covariances  # with the query point, or with the latest fantasy
    cdef public double[::1] means
    cdef public double[::1] variances
    cdef public double[::1] fantasy_variances

    cdef public bint has_cached_argmax   # the ranking, the query point and `covariances` are the best arm's
    cdef public double selection_radius  # the radius when the argmax was computed
    cdef public int64_t updates_since_selection

    def __init__(self, Ellipsoid ellipsoid, features, tie_break_seed):
        super().__init__(ellipsoid, tie_break_seed)
        arm_count = len(features)
        self.active_set = ActiveSet(features)
        self.ranking = Ranking(arm_count)
        self.covariances = aligned_zeros(round_up_to_panel(arm_count))
        self.means, self.variances, self.fantasy_variances = np.zeros((3, arm_count))
        _refresh_active_set(self, -INFINITY)

    def rebuild_caches(self):
        self.ranking.resize(self.active_set.size)
        if self.has_cached_argmax:
            self._rank_active_arms()
            self._query_best_arm()

    cdef int select_arm(self, Decision* decision) except -1 nogil:
        if not self.has_cached_argmax:
            self._select_argmax()
        decision.arm = self.active_set.active_indices[self.ranking.best.candidate_index]
        copy(&self.active_set.features[decision.arm, 0], decision.x, self.dim)
        return 0

    cdef int _select_argmax(self) except -1 nogil:
        self.selection_radius = self.ellipsoid.radius
        self.updates_since_selection = 0
        self._rank_active_arms()
        cdef double threshold = self.active_set.get_refresh_threshold(
            &self.ranking.best, self.selection_radius
        )
        if not isnan(threshold):
            _refresh_active_set(self, threshold)
            self._rank_active_arms()
        return self._query_best_arm()

    cdef void _rank_active_arms(self) noexcept nogil:
        cdef const double* variances = (
            &self.fantasy_variances[0] if self.fantasy_count else &self.variances[0]
        )
        self.ranking.select_argmax(
            &self.means[0], variances, self.selection_radius,
            self.tie_break_seed + self.active_set.updates_since_refresh,
        )

    cdef int _query_best_arm(self) except -1 nogil:
        """Move the query point to the best arm, and certify that arm unless there are fantasies."""
        cdef BestCandidate* best = &self.ranking.best
        cdef double drift_coefficient
        cdef Py_ssize_t arm = self.active_set.active_indices[best.candidate_index]
        self.set_query_point(&self.active_set.features[arm, 0])
        self.ellipsoid.estimate_weight(&self.expected_weight)
        if self.fantasy_count == 0:
            self.ranking.certify_argmax(&self.covariances[0])
            drift_coefficient = self.active_set.restrict_certificate(best, self.selection_radius, 0)
            best.certificate.radius_coefficient = max(best.certificate.radius_coefficient, drift_coefficient)
            self.radius_per_weight = self.ellipsoid.compute_radius_per_weight()
            self.has_cached_argmax = True
        return 0

    cdef int learn_at_query_point(self, double reward) except -1 nogil:
        self.ellipsoid.add_observation(reward)
        cdef double weight = self.ellipsoid.deferred_weight
        cdef double radius_change = (
            fabs(self.ellipsoid.radius - self.selection_radius) + weight * self.radius_per_weight
        )
        if weight > 0 and is_argmax_unchanged(
            &self.ranking.best, weight, self.ellipsoid.deferred_residual, radius_change
        ):
            return REPEAT_ACTION
        self.flush_updates()
        return 0

    cdef void set_query_point(self, const double* x) noexcept nogil:
        self.has_cached_argmax = False
        self.ellipsoid.set_query_point(x)
        _compute_covariances(self, &self.ellipsoid.inverse_times_x[0])

    cdef void flush_updates(self) noexcept nogil:
        cdef double weight = self.ellipsoid.deferred_weight
        cdef double variance = self.ellipsoid.query_variance
        cdef double determinant_ratio = 1 + weight * variance
        cdef double mean_step = self.ellipsoid.deferred_residual / determinant_ratio
        cdef Py_ssize_t size = self.active_set.size
        condition_moments(
            &self.covariances[0], size, mean_step, &self.means[0], weight / determinant_ratio,
            &self.variances[0],
        )
        self.active_set.track_update(
            &self.ellipsoid.query_point[0], self.ellipsoid.query_mean, variance, mean_step, weight
        )
        self.ellipsoid.flush_updates()
        self.has_cached_argmax = False
        self.updates_since_selection += 1
        if self.ellipsoid.was_refitted or determinant_ratio > MAX_DETERMINANT_RATIO:
            _refresh_active_set(self, -INFINITY)
        elif size > 1 and self.updates_since_selection * size > self.active_set.arm_count + size * self.dim:
            # Observations are arriving in a batch, and updating the caches has cost as much as a refresh.
            self.active_set.store_variance_bounds(&self.variances[0], False)
            self.active_set.invalidate()
            self.ranking.resize(1)

    cdef void reset_fantasies(self) noexcept nogil:
        LinearUCBEngine.reset_fantasies(self)
        copy(&self.variances[0], &self.fantasy_variances[0], self.active_set.size)

    cdef double add_fantasy(self, const double* x, double weight) noexcept nogil:
        cdef double variance_step = LinearUCBEngine.add_fantasy(self, x, weight)
        self.has_cached_argmax = False
        if variance_step:
            _compute_covariances(self, &self.inverse_times_x[0])
            condition_moments(
                &self.covariances[0], self.active_set.size, 0, NULL, variance_step, &self.fantasy_variances[0]
            )
        return variance_step


cdef Vectorized _compute_covariances(FixedArmsEngine self, const double* inverse_times_x) noexcept nogil:
    project_panels(
        inverse_times_x, &self.active_set.panels[0], self.active_set.size, self.dim, &self.covariances[0],
        PANEL_VECTORS,
    )


cdef Vectorized _refresh_active_set(FixedArmsEngine self, double threshold) noexcept nogil:
    """Activate the arms whose index can reach `threshold`, and fill their caches."""
    cdef const Py_ssize_t* active_indices = &self.active_set.active_indices[0]
    cdef bint reuse_variances = (
        threshold > -INFINITY and self.active_set.refresh_count % RECOMPUTE_INTERVAL != 0
    )
    self.active_set.store_variance_bounds(&self.variances[0], reuse_variances)
    self.active_set.refresh(
        &self.ellipsoid.inverse_sqrt[0, 0], &self.ellipsoid.center[0], self.ellipsoid.radius, threshold, NULL
    )
    cdef Py_ssize_t size = self.active_set.size
    cdef Py_ssize_t i
    if self.fantasy_count:
        compute_variances(
            &self.fantasy_inverse_sqrt[0, 0], &self.active_set.features[0, 0], self.dim, active_indices, size,
            &self.active_set.scratch[0], &self.fantasy_variances[0],
        )
    for i in range(size):
        self.means[i] = self.active_set.means[active_indices[i]]
        self.variances[i] = self.active_set.variance_bounds[active_indices[i]]
        # Compacting in place is safe, because active_indices[i] >= i.
        self.fantasy_variances[i] = self.fantasy_variances[active_indices[i]]
    self.ranking.resize(size)
    self.ellipsoid.was_refitted = False
