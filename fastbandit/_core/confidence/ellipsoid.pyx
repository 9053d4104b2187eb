"""The base of all confidence ellipsoids, and that of least squares. `ellipsoid.pxd` has the notation."""

from libc.math cimport log, sqrt

from fastbandit._core.common.limits cimport MAX_MAGNITUDE
from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.confidence.radius cimport Radius, compute_radius, compute_radius_step
from fastbandit._core.interface.engine cimport is_valid_reward, raise_invalid_reward
from fastbandit._core.linalg.dense cimport apply_inverse, dot
from fastbandit._core.linalg.rank_one cimport update_ridge

import numpy as np

from fastbandit._core.common.memory import aligned_zeros


cdef class Ellipsoid(Stateful):
    """The abstract base. The initial set is centered at the origin, with A = ridge I."""

    state_fields = {
        "center": "center",
        "inverse_sqrt": "inverse_sqrt",
        "radius": "radius",
        "observation_count": "observation_count",
        "query_point": "query_point",
        "deferred_weight": "deferred_weight",
        "deferred_residual": "deferred_residual",
    }

    def __init__(self, Py_ssize_t dim, double ridge):
        self.dim = dim
        self.reward_support = RewardSupport(low=-MAX_MAGNITUDE, high=MAX_MAGNITUDE, is_integer=False)
        self.inverse_sqrt = aligned_zeros(dim, dim)
        np.fill_diagonal(np.asarray(self.inverse_sqrt), 1 / sqrt(ridge))
        self.center, self.query_point, self.whitened, self.inverse_times_x = np.zeros((4, dim))

    def rebuild_caches(self):
        self.was_refitted = False
        _compute_query_moments(self)

    cdef void set_query_point(self, const double* x) noexcept nogil:
        copy(x, &self.query_point[0], self.dim)
        _compute_query_moments(self)

    cdef int add_observation(self, double reward) except -1 nogil:
        raise NotImplementedError

    cdef void flush_updates(self) noexcept nogil:
        _apply_deferred_updates(self, &self.center[0], &self.inverse_sqrt[0, 0])
        self.deferred_weight = 0
        self.deferred_residual = 0

    cdef double compute_radius_per_weight(self) noexcept nogil:
        return 0

    cdef int estimate_weight(self, double* weight) except -1 nogil:
        raise NotImplementedError

    def update(self, const double[:, ::1] features, const double[::1] rewards):
        """Add one observation for each row, after checking all rewards."""
        cdef Py_ssize_t i
        for i in range(rewards.shape[0]):
            if not is_valid_reward(&self.reward_support, rewards[i]):
                raise_invalid_reward(&self.reward_support, rewards[i])
        for i in range(rewards.shape[0]):
            self.set_query_point(&features[i, 0])
            self.add_observation(rewards[i])
            self.flush_updates()

    def compute_current_radius(self):
        """Return the radius with the deferred updates applied."""
        return self.radius

    def compute_current_set(self):
        """Return copies of the center, the inverse square root and the radius, with the deferred updates."""
        cdef double[::1] center = self.center.copy()
        cdef double[:, ::1] inverse_sqrt = self.inverse_sqrt.copy()
        _apply_deferred_updates(self, &center[0], &inverse_sqrt[0, 0])
        return np.asarray(center), np.asarray(inverse_sqrt), self.compute_current_radius()

    def predict(self, points):
        """Return the mean and the width of the linear predictor at each row of `points`, and the radius."""
        center, inverse_sqrt, radius = self.compute_current_set()
        return points @ center, np.linalg.norm(points @ inverse_sqrt.T, axis=1), radius

    def copy_history(self):
        """Return the records of all observations, or None if they are not all stored."""
        return None


cdef Vectorized _compute_query_moments(Ellipsoid self) noexcept nogil:
    self.query_variance = apply_inverse(
        &self.inverse_sqrt[0, 0], &self.query_point[0], self.dim, &self.whitened[0], &self.inverse_times_x[0]
    )
    self.query_mean = dot(&self.query_point[0], &self.center[0], self.dim)


cdef Vectorized _apply_deferred_updates(Ellipsoid self, double* center, double* inverse_sqrt) noexcept nogil:
    update_ridge(
        inverse_sqrt, center, &self.whitened[0], &self.inverse_times_x[0], self.query_variance,
        self.deferred_weight, self.deferred_residual, self.dim,
    )


cdef class RidgeEllipsoid(Ellipsoid):
    """Ridge regression under sub-Gaussian noise.

    `radius_formula` holds the fields of `Radius`. `epsilon` bounds the misspecification of each mean, and
    adds epsilon sqrt(observation_count) to the radius, by the Cauchy-Schwarz inequality.
    """

    state_type = "ridge_ellipsoid"
    state_fields = Ellipsoid.state_fields | {"log_det_ratio": "log_det_ratio"}

    cdef Radius radius_formula
    cdef double epsilon
    cdef public double log_det_ratio  # ln det(A / ridge), without the deferred updates

    def __init__(self, Py_ssize_t dim, double ridge, radius_formula, double epsilon):
        super().__init__(dim, ridge)
        self.radius_formula = radius_formula
        self.epsilon = epsilon
        self.radius = self._compute_radius(0)

    cdef int add_observation(self, double reward) except -1 nogil:
        self.observation_count += 1
        self.deferred_weight += 1
        self.deferred_residual += reward - self.query_mean
        return 0

    cdef inline double _compute_radius(self, double log_det_ratio) noexcept nogil:
        cdef double count = self.observation_count
        return compute_radius(&self.radius_formula, log_det_ratio, count) + self.epsilon * sqrt(count)

    cdef inline double _compute_current_log_det_ratio(self) noexcept nogil:
        return self.log_det_ratio + log(1 + self.deferred_weight * self.query_variance)

    cdef void flush_updates(self) noexcept nogil:
        self.log_det_ratio = self._compute_current_log_det_ratio()
        self.radius = self._compute_radius(self.log_det_ratio)
        Ellipsoid.flush_updates(self)

    def compute_current_radius(self):
        return self._compute_radius(self._compute_current_log_det_ratio())

    cdef double compute_radius_per_weight(self) noexcept nogil:
        cdef double count = self.observation_count - self.deferred_weight
        cdef double misspecification_step = self.epsilon * (sqrt(count + 1) - sqrt(count))
        return (
            compute_radius_step(&self.radius_formula, self.log_det_ratio, count, self.query_variance)
            + misspecification_step
        )

    cdef int estimate_weight(self, double* weight) except -1 nogil:
        weight[0] = 1
        return 0
