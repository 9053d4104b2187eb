# The environment's part of a round: the available arms, the mean reward of an action, and the largest mean.

from libc.stdint cimport int64_t

from fastbandit._core.interface.engine cimport Decision


cdef class RewardModel:  # abstract
    cdef bint requires_gil        # it calls Python in every round, so the loop keeps the GIL
    cdef bint has_varying_arms    # the loop calls `select_arm_set` before each round
    cdef double best_mean         # the largest mean reward of this round
    cdef const double* arm_means  # the means of this round's arms; if NULL, the loop calls `compute_mean`

    # Point `decision` at the arms of the trial with this index, and set `best_mean` and `arm_means`.
    cdef int select_arm_set(self, Decision* decision, int64_t trial_index) except -1 nogil
    cdef int compute_mean(self, const Decision* decision, double* mean) except -1 nogil
