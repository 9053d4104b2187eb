# A confidence set {theta: |theta - center|_A <= radius}.
#
# Notation: A is a positive definite (dim, dim) matrix, with inv(A) = S' S for S = `inverse_sqrt`. The
# linear predictor at features x is x'theta. Its mean is x'center, and its variance is x' inv(A) x.
#
# Rewards are added in three steps: `set_query_point` at features x in O(dim^2), `add_observation` for any
# number of rewards there in O(1) each, and `flush_updates` in O(dim^2). Together they add
# deferred_weight u^2 / 2 - deferred_residual u to the set's quadratic form, where u = x'theta - query_mean.

from fastbandit._core.common.state cimport Stateful
from fastbandit._core.interface.engine cimport RewardSupport


cdef class Ellipsoid(Stateful):
    cdef readonly Py_ssize_t dim
    cdef readonly bint requires_gil             # `add_observation` calls a user's Python function
    cdef readonly RewardSupport reward_support
    cdef public double[::1] center              # (dim,), without the deferred updates
    cdef public double[:, ::1] inverse_sqrt     # (dim, dim), without the deferred updates
    cdef public double radius
    cdef public double observation_count        # including the deferred observations
    cdef bint was_refitted                      # the whole set was replaced; an engine clears this flag

    cdef public double[::1] query_point         # (dim,): x
    cdef double[::1] whitened                   # (dim,): S x
    cdef double[::1] inverse_times_x            # (dim,): inv(A) x
    cdef double query_mean
    cdef double query_variance
    cdef public double deferred_weight
    cdef public double deferred_residual

    # There must be no deferred updates.
    cdef void set_query_point(self, const double* x) noexcept nogil
    # Add one reward at the query point. It is abstract, and changes nothing if it raises.
    cdef int add_observation(self, double reward) except -1 nogil
    # Apply the deferred updates. `set_query_point` must follow before the next observation.
    cdef void flush_updates(self) noexcept nogil
    # Bound the increase of the radius in `flush_updates`, per unit of deferred weight.
    cdef double compute_radius_per_weight(self) noexcept nogil
    # Set `weight` to the approximate weight of one more reward at the query point. It is abstract.
    cdef int estimate_weight(self, double* weight) except -1 nogil
