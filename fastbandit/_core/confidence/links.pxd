# A link maps the linear predictor z to the mean reward. Its slope is positive, nondecreasing below
# `inflection_point`, and nonincreasing above it.

from fastbandit._core.interface.engine cimport RewardSupport


cdef class Link:
    cdef readonly bint requires_gil
    cdef readonly RewardSupport reward_support  # by default, all numbers within MAX_MAGNITUDE of zero
    cdef double inflection_point

    # Abstract.
    cdef int evaluate(self, double z, double* mean, double* slope) except -1 nogil
    # Set the minimum and the maximum of the slope on [low, high].
    cdef int compute_slope_range(
        self, double low, double high, double* min_slope, double* max_slope,
    ) except -1 nogil


# The link of an exponential family whose variance is the slope, with |slope'| <= slope. Both methods are
# abstract.
cdef class CanonicalLink(Link):
    cdef double compute_log_likelihood(self, double z, double reward) except? -1 nogil
    # The log density of a fixed distribution under which no reward is very improbable.
    cdef double compute_log_fallback_density(self, double reward) except? -1 nogil
