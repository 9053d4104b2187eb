"""Links from the linear predictor to the mean reward. `links.pxd` states the contract."""

from libc.math cimport INFINITY, M_LN2, exp, fabs, isfinite, lgamma, log1p

from fastbandit._core.common.conversion cimport as_float
from fastbandit._core.common.limits cimport MAX_MAGNITUDE

import numpy as np

MAX_LOG_RATE = 200  # Poisson predictors are clipped here, so that squares of the rates stay finite
cdef double _MAX_LOG_RATE = MAX_LOG_RATE


cdef class Link:
    """The abstract base of all links."""

    def __cinit__(self):
        self.reward_support = RewardSupport(low=-MAX_MAGNITUDE, high=MAX_MAGNITUDE, is_integer=False)

    cdef int evaluate(self, double z, double* mean, double* slope) except -1 nogil:
        raise NotImplementedError

    cdef int compute_slope_range(
        self, double low, double high, double* min_slope, double* max_slope,
    ) except -1 nogil:
        cdef double mean, slope_at_low, slope_at_high
        self.evaluate(low, &mean, &slope_at_low)
        self.evaluate(high, &mean, &slope_at_high)
        min_slope[0] = min(slope_at_low, slope_at_high)
        max_slope[0] = max(slope_at_low, slope_at_high)
        if low < self.inflection_point < high:
            self.evaluate(self.inflection_point, &mean, max_slope)
        return 0

    def evaluate_array(self, const double[::1] predictors):
        """Return the means and the slopes, as an array of shape (2, n)."""
        cdef double[:, ::1] result = np.empty((2, predictors.shape[0]))
        cdef Py_ssize_t i
        for i in range(predictors.shape[0]):
            self.evaluate(predictors[i], &result[0, i], &result[1, i])
        return np.asarray(result)

    def get_slope_range(self, double low, double high):
        """Return the minimum and the maximum of the slope on [low, high]."""
        cdef double min_slope, max_slope
        self.compute_slope_range(low, high, &min_slope, &max_slope)
        return min_slope, max_slope


cdef class Identity(Link):
    cdef int evaluate(self, double z, double* mean, double* slope) except -1 nogil:
        mean[0] = z
        slope[0] = 1
        return 0


cdef class CanonicalLink(Link):
    cdef double compute_log_likelihood(self, double z, double reward) except? -1 nogil:
        raise NotImplementedError

    cdef double compute_log_fallback_density(self, double reward) except? -1 nogil:
        raise NotImplementedError


cdef class Logistic(CanonicalLink):
    """The fallback distribution is Bernoulli with mean 1/2."""

    def __init__(self):
        self.reward_support = RewardSupport(low=0, high=1, is_integer=False)
        self.inflection_point = 0

    cdef int evaluate(self, double z, double* mean, double* slope) except -1 nogil:
        cdef double odds = exp(-fabs(z))  # of the less probable outcome, so that it cannot overflow
        cdef double max_probability = 1 / (1 + odds)
        mean[0] = max_probability if z > 0 else odds * max_probability
        slope[0] = odds * max_probability * max_probability
        return 0

    cdef double compute_log_likelihood(self, double z, double reward) except? -1 nogil:
        return reward * z - max(z, 0.0) - log1p(exp(-fabs(z)))

    cdef double compute_log_fallback_density(self, double reward) except? -1 nogil:
        return -M_LN2


cdef class Poisson(CanonicalLink):
    """The fallback distribution gives the count y the probability 1 / ((y + 1) (y + 2))."""

    def __init__(self):
        self.reward_support = RewardSupport(low=0, high=MAX_MAGNITUDE, is_integer=True)
        self.inflection_point = INFINITY

    cdef int evaluate(self, double z, double* mean, double* slope) except -1 nogil:
        mean[0] = exp(min(z, _MAX_LOG_RATE))
        slope[0] = mean[0]
        return 0

    cdef double compute_log_likelihood(self, double z, double reward) except? -1 nogil:
        return reward * z - exp(min(z, _MAX_LOG_RATE)) - lgamma(reward + 1)

    cdef double compute_log_fallback_density(self, double reward) except? -1 nogil:
        return -log1p(reward) - log1p(reward + 1)


cdef class PythonLink(Link):
    """Calls the functions of a `CustomLink`."""

    cdef object function
    cdef object derivative

    def __init__(self, function, derivative, double inflection_point):
        self.function = function
        self.derivative = derivative
        self.inflection_point = inflection_point
        self.requires_gil = True

    cdef int evaluate(self, double z, double* mean, double* slope) except -1 nogil:
        with gil:
            mean[0] = as_float(self.function(z), "the result of the link's function")
            slope[0] = as_float(self.derivative(z), "the result of the link's derivative")
            if not isfinite(mean[0] + slope[0]) or slope[0] < 0:
                raise ValueError(
                    "the link's function must be finite, and its derivative finite and nonnegative, "
                    f"got {mean[0]} and {slope[0]} at {z=}"
                )
        return 0
