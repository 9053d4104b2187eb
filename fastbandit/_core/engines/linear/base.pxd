# UCB over a confidence ellipsoid: select the arm with the largest x'center + radius * width(x), where
# width(x) = |S x| and S is the ellipsoid's `inverse_sqrt`.
#
# A pending trial is added to a copy of S as a fantasy: an observation with its expected weight and no reward.
# While there are fantasies, widths come from that copy, so that pending trials explore different arms. The
# latest trial becomes a fantasy only if another call precedes its reward, so sequential rounds make no copy.

from libc.stdint cimport int64_t, uint64_t

from fastbandit._core.confidence.ellipsoid cimport Ellipsoid
from fastbandit._core.interface.engine cimport Decision, Engine


cdef class LinearUCBEngine(Engine):
    cdef readonly Ellipsoid ellipsoid
    cdef Py_ssize_t dim
    cdef public double[:, ::1] fantasy_inverse_sqrt  # (dim, dim); meaningful only if fantasy_count > 0
    cdef double[::1] whitened                        # (dim,) scratch
    cdef double[::1] inverse_times_x                 # (dim,), for the x of the last `add_fantasy`
    cdef public int64_t trial_count
    cdef public int64_t fantasy_count
    cdef public bint has_query_trial    # the latest trial is pending at the query point, and is no fantasy
    cdef public double expected_weight  # of a reward for the latest selection
    cdef public uint64_t tie_break_seed

    # Abstract. Set decision.arm, decision.x and `expected_weight`, and make x the ellipsoid's query point.
    cdef int select_arm(self, Decision* decision) except -1 nogil
    # Set the ellipsoid's query point.
    cdef void set_query_point(self, const double* x) noexcept nogil
    # Apply the ellipsoid's deferred updates.
    cdef void flush_updates(self) noexcept nogil
    # Add one reward at the query point, when there are no fantasies. Return as `learn` does.
    cdef int learn_at_query_point(self, double reward) except -1 nogil
    # Copy S to `fantasy_inverse_sqrt`.
    cdef void reset_fantasies(self) noexcept nogil
    # Add weight x x' to the fantasy matrix; a negative weight removes a fantasy. Return the multiple of the
    # outer product of `inverse_times_x` that was subtracted from its inverse.
    cdef double add_fantasy(self, const double* x, double weight) noexcept nogil
    cdef void _convert_query_trial(self) noexcept nogil
    cdef int _add_observation(
        self, const double* x, double reward, double fantasy_weight, int resolved_count,
    ) except -1 nogil
