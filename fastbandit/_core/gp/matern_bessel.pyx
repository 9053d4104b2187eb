"""The Matérn kernel for any nu. It is a separate module because it imports `scipy.special`.

At the scaled distance z, the kernel is 2 (z / 2)^nu K_nu(z) / Gamma(nu), where K_nu is the modified Bessel
function of the second kind.
"""

from libc.math cimport ceil, pow, sqrt, tgamma
from scipy.special.cython_special cimport kv

from fastbandit._core.gp.kernels cimport StationaryKernel

# These limits keep K_nu within the range of a double. They affect actions only through rounding.
cdef double MIN_DISTANCE = 1e-60  # below it, the kernel's value is 1
cdef double MAX_DISTANCE = 690    # above it, the value is 0
cdef double MAX_DIRECT_ORDER = 4  # above it, the recurrence is used


cdef class BesselMatern(StationaryKernel):
    cdef double nu

    def __init__(self, inverse_length_scales, double nu):
        super().__init__(inverse_length_scales)
        self.nu = nu

    cdef int apply_radial_function(self, double* values, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(count):
            values[j] = _evaluate_matern(self.nu, sqrt(values[j]))
        return 0


cdef double _evaluate_directly(double nu, double z) noexcept nogil:
    return 2 * pow(z / 2, nu) * kv(nu, z) / tgamma(nu)


cdef double _evaluate_matern(double nu, double z) noexcept nogil:
    if z < MIN_DISTANCE:
        return 1
    if z > MAX_DISTANCE:
        return 0
    if nu <= MAX_DIRECT_ORDER:
        return min(_evaluate_directly(nu, z), 1.0)
    # The upward recurrence in the order is stable, because all its terms are positive.
    cdef double order = nu - ceil(nu) + 2
    cdef double previous_value = _evaluate_directly(order - 1, z)
    cdef double value = _evaluate_directly(order, z)
    cdef double next_value
    while order < nu - 0.5:
        next_value = value + previous_value * z * z / (4 * order * (order - 1))
        previous_value = value
        value = next_value
        order += 1
    return min(value, 1.0)
