# A bound on the cumulant generating function of the noise:
#
#     ln E exp(s noise) <= variance * cgf_ratio(|s|) * s^2 / 2.
#
# The ratio is at least 1 and nondecreasing. The variance is base_variance + slope_coefficient * slope,
# because the slope of a canonical link is the variance in its exponential family.


cdef class Tail:
    cdef readonly bint requires_gil
    cdef double base_variance
    cdef readonly double slope_coefficient

    # The result is positive, so that callers may divide by it.
    cdef double compute_variance(self, double slope) noexcept nogil
    # Abstract. `tilt` is |s|, and the ratio may be infinite.
    cdef int compute_cgf_ratio(self, double tilt, double* ratio) except -1 nogil
