"""Bounds on the cumulant generating function of the noise. `tails.pxd` has the notation."""

from libc.math cimport INFINITY, expm1

from fastbandit._core.common.conversion cimport as_float
from fastbandit._core.common.limits cimport MAX_MAGNITUDE

# Below this dimensionless tilt, a cumulant generating function is not evaluated, because it would lose its
# precision to cancellation. It affects actions.
cdef double MIN_SCALED_TILT = 1e-3


cdef class Tail:
    """The abstract base of all tail conditions. If `variance` is None, it is the slope of the link."""

    def __init__(self, variance):
        self.base_variance = 0 if variance is None else variance
        self.slope_coefficient = 1 if variance is None else 0

    cdef double compute_variance(self, double slope) noexcept nogil:
        return max(self.base_variance + self.slope_coefficient * slope, 1 / MAX_MAGNITUDE)

    cdef int compute_cgf_ratio(self, double tilt, double* ratio) except -1 nogil:
        raise NotImplementedError

    def get_variance(self, double slope):
        """Return the variance where the link has this slope."""
        return self.compute_variance(slope)

    def get_cgf_ratio(self, double tilt):
        """Return the ratio at a nonnegative `tilt`."""
        cdef double ratio
        self.compute_cgf_ratio(tilt, &ratio)
        return ratio


cdef class FiniteVariance(Tail):
    cdef int compute_cgf_ratio(self, double tilt, double* ratio) except -1 nogil:
        ratio[0] = INFINITY
        return 0


cdef class SubGamma(Tail):
    """With a `scale` of 0, this is the sub-Gaussian condition."""

    cdef double scale

    def __init__(self, variance, double scale):
        super().__init__(variance)
        self.scale = scale

    cdef int compute_cgf_ratio(self, double tilt, double* ratio) except -1 nogil:
        ratio[0] = 1 / (1 - self.scale * tilt) if self.scale * tilt < 1 else INFINITY
        return 0


cdef class SubPoisson(SubGamma):
    cdef int compute_cgf_ratio(self, double tilt, double* ratio) except -1 nogil:
        cdef double scaled_tilt = tilt * self.scale
        if scaled_tilt > MIN_SCALED_TILT:
            ratio[0] = 2 * (expm1(scaled_tilt) - scaled_tilt) / (scaled_tilt * scaled_tilt)
        else:
            ratio[0] = 1 / (1 - scaled_tilt / 3)  # Bernstein's upper bound
        return 0


cdef class PythonTail(Tail):
    """Calls the function of a `CustomTail`."""

    cdef object log_mgf

    def __init__(self, log_mgf, variance):
        super().__init__(variance)
        self.log_mgf = log_mgf
        self.requires_gil = True

    cdef int compute_cgf_ratio(self, double tilt, double* ratio) except -1 nogil:
        cdef double cgf
        with gil:
            tilt = max(tilt, MIN_SCALED_TILT / self.base_variance**0.5)
            try:
                cgf = as_float(self.log_mgf(tilt), "the result of log_mgf")
                ratio[0] = max(2 * cgf / (self.base_variance * tilt * tilt), 1.0)
            except OverflowError:
                ratio[0] = INFINITY
        return 0
