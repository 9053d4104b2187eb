"""The built-in kernels. `kernels.pxd` describes the interface and the layout of points.

A Matérn kernel here takes inverse length scales that already include the factor sqrt(2 nu), so that it is a
function of the scaled distance z alone: exp(-z) for nu = 1/2.
"""

from libc.math cimport M_LOG2E, M_PI, acos, isfinite, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from fastbandit._core.common.simd cimport RestrictPointer, Vectorized
from fastbandit._core.linalg.dense cimport add_scaled

import numpy as np


cdef extern from *:
    """
    #define FB_MAX_DECAY 700.0
    #define FB_MIN_KERNEL_VALUE 1e-40
    """
    # The largest argument of `_exp_negative`, whose result is then still a normal number. No action depends
    # on it, because such values are flushed to zero.
    const double MAX_DECAY "FB_MAX_DECAY"
    # Smaller kernel values become zero, because their products would soon be slow subnormal numbers.
    # It affects speed, and actions only through rounding and ties.
    const double MIN_KERNEL_VALUE "FB_MIN_KERNEL_VALUE"

cdef enum:
    EXP_SERIES_DEGREE = 13     # gives double precision for arguments up to ln(2) / 2
    DOUBLE_EXPONENT_BIAS = 1023
    DOUBLE_FRACTION_BITS = 52
    UNROLLED_TERM_COUNT = 3    # of the polynomials for nu = 1/2, 3/2 and 5/2; affects only speed


cdef class Kernel:
    cdef int compute_row(
        self, const double* x, const double* points, Py_ssize_t stride, Py_ssize_t count, double* out,
    ) except -1 nogil:
        raise NotImplementedError

    cdef int compute_variance(self, const double* x, double* out) except -1 nogil:
        return self.compute_row(x, x, 1, 1, out)

    def matrix(self, const double[:, ::1] first, second):
        """Return k(first[i], second[j]) with shape (n, m), for arrays of shapes (n, dim) and (m, dim)."""
        cdef const double[:, ::1] columns = np.ascontiguousarray(second.T)
        cdef Py_ssize_t i, count = columns.shape[1]
        values = np.empty((first.shape[0], count))
        cdef double[:, ::1] out = values
        for i in range(first.shape[0] if count else 0):
            self.compute_row(&first[i, 0], &columns[0, 0], count, count, &out[i, 0])
        return values

    def diagonal(self, const double[:, ::1] points):
        """Return k(x, x) for each row x of `points`."""
        cdef double[::1] out = np.empty(points.shape[0])
        cdef Py_ssize_t i
        for i in range(points.shape[0]):
            self.compute_variance(&points[i, 0], &out[i])
        return np.asarray(out)


cdef inline double _exp_negative(double z) noexcept nogil:
    """Return exp(-z) for 0 <= z <= MAX_DECAY, to about one ulp. Unlike libm's exp, it vectorizes.

    With -z = power ln(2) + remainder for an integer power, the result is 2^power exp(remainder).
    """
    cdef double rounding_shift = 6755399441055744.0  # 1.5 * 2^52: adding it rounds to an integer
    cdef double ln2_high = 0.6931471803691238        # its product with `power` is exact
    cdef double ln2_low = 1.9082149292705877e-10
    cdef double shifted = rounding_shift - z * M_LOG2E
    cdef double power = shifted - rounding_shift
    cdef double remainder = (-z - power * ln2_high) - power * ln2_low
    cdef double factorial = 6227020800.0  # of EXP_SERIES_DEGREE
    cdef double series = 1 / factorial
    cdef double scale
    cdef uint64_t bits
    cdef int order
    for order in range(EXP_SERIES_DEGREE, 0, -1):
        factorial /= order
        series = series * remainder + 1 / factorial
    memcpy(&bits, &shifted, sizeof(double))  # the low bits hold `power`
    bits = (bits + DOUBLE_EXPONENT_BIAS) << DOUBLE_FRACTION_BITS
    memcpy(&scale, &bits, sizeof(double))
    return series * scale


cdef inline double _flush_to_zero(double value) noexcept nogil:
    return value if value > MIN_KERNEL_VALUE else 0


cdef Vectorized _compute_squared_distances(
    const double* x, const double* inverse_length_scales, Py_ssize_t dim, const double* points,
    Py_ssize_t stride, Py_ssize_t count, RestrictPointer out,
) noexcept nogil:
    cdef Py_ssize_t axis, j
    cdef double difference
    for j in range(count):
        out[j] = 0
    for axis in range(dim):
        for j in range(count):
            difference = (points[axis * stride + j] - x[axis]) * inverse_length_scales[axis]
            out[j] += difference * difference


cdef class StationaryKernel(Kernel):
    def __init__(self, inverse_length_scales):
        self.inverse_length_scales = inverse_length_scales
        self.dim = len(inverse_length_scales)

    cdef int compute_row(
        self, const double* x, const double* points, Py_ssize_t stride, Py_ssize_t count, double* out,
    ) except -1 nogil:
        _compute_squared_distances(x, &self.inverse_length_scales[0], self.dim, points, stride, count, out)
        return self.apply_radial_function(out, count)

    cdef int compute_variance(self, const double* x, double* out) except -1 nogil:
        out[0] = 1
        return 0

    cdef int apply_radial_function(self, double* values, Py_ssize_t count) except -1 nogil:
        raise NotImplementedError


cdef class SquaredExponential(StationaryKernel):
    """The kernel exp(-z^2 / 2)."""

    cdef int apply_radial_function(self, double* values, Py_ssize_t count) except -1 nogil:
        _apply_squared_exponential(values, count)
        return 0


cdef Vectorized _apply_squared_exponential(RestrictPointer values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        values[j] = _flush_to_zero(_exp_negative(min(values[j] / 2, MAX_DECAY)))


cdef class HalfIntegerMatern(StationaryKernel):
    """The Matérn kernel for nu = degree + 1/2, which is a polynomial in z times exp(-z)."""

    cdef double[::1] coefficients  # of the polynomial, from the constant term

    def __init__(self, inverse_length_scales, Py_ssize_t degree):
        super().__init__(inverse_length_scales)
        self.coefficients = np.zeros(max(degree + 1, UNROLLED_TERM_COUNT))
        self.coefficients[0] = 1
        cdef Py_ssize_t k
        for k in range(degree):
            self.coefficients[k + 1] = self.coefficients[k] * 2 * (degree - k) / ((2 * degree - k) * (k + 1))

    cdef int apply_radial_function(self, double* values, Py_ssize_t count) except -1 nogil:
        _apply_half_integer_matern(&self.coefficients[0], self.coefficients.shape[0], values, count)
        return 0


cdef class MaternMixture(HalfIntegerMatern):
    """A convex combination of the Matérn kernels for nu = 1/2 and nu = 5/2, with the same factor exp(-z).

    Its value is (1 + (1 - matern12_fraction) (z + z^2 / 3)) exp(-z).
    """

    def __init__(self, inverse_length_scales, double matern12_fraction):
        super().__init__(inverse_length_scales, 2)
        self.coefficients[1] *= 1 - matern12_fraction
        self.coefficients[2] *= 1 - matern12_fraction


cdef inline void _apply_damped_polynomial(
    const double* coefficients, Py_ssize_t term_count, RestrictPointer values, Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t j, k
    cdef double z, polynomial
    for j in range(count):
        z = min(sqrt(values[j]), MAX_DECAY)
        polynomial = 0
        for k in range(term_count - 1, -1, -1):
            polynomial = polynomial * z + coefficients[k]
        values[j] = _flush_to_zero(polynomial * _exp_negative(z))


cdef Vectorized _apply_half_integer_matern(
    const double* coefficients, Py_ssize_t term_count, RestrictPointer values, Py_ssize_t count,
) noexcept nogil:
    if term_count == UNROLLED_TERM_COUNT:  # a constant trip count lets the compiler vectorize the outer loop
        _apply_damped_polynomial(coefficients, UNROLLED_TERM_COUNT, values, count)
    else:
        _apply_damped_polynomial(coefficients, term_count, values, count)


cdef class Linear(Kernel):
    """The dot product of the scaled points."""

    cdef const double[::1] inverse_length_scales

    def __init__(self, inverse_length_scales):
        self.inverse_length_scales = inverse_length_scales
        self.dim = len(inverse_length_scales)

    cdef int compute_row(
        self, const double* x, const double* points, Py_ssize_t stride, Py_ssize_t count, double* out,
    ) except -1 nogil:
        cdef Py_ssize_t axis, j
        cdef double inverse_scale
        for j in range(count):
            out[j] = 0
        for axis in range(self.dim):
            inverse_scale = self.inverse_length_scales[axis]
            add_scaled(x[axis] * inverse_scale * inverse_scale, points + axis * stride, out, count)
        return 0


cdef class PairwiseKernel(Kernel):
    def __init__(self, Py_ssize_t dim):
        self.dim = dim
        self.second_point = np.empty(dim)

    cdef int compute_value(self, const double* x, const double* z, double* out) except -1 nogil:
        raise NotImplementedError

    cdef int compute_row(
        self, const double* x, const double* points, Py_ssize_t stride, Py_ssize_t count, double* out,
    ) except -1 nogil:
        cdef Py_ssize_t axis, j
        for j in range(count):
            for axis in range(self.dim):
                self.second_point[axis] = points[axis * stride + j]
            self.compute_value(x, &self.second_point[0], out + j)
            if not isfinite(out[j]):
                with gil:
                    raise ValueError(
                        f"kernel must return a finite number, got {out[j]} at "
                        f"x={copy_to_array(x, self.dim)} and z={np.asarray(self.second_point)}"
                    )
        return 0


cdef class NeuralTangent(PairwiseKernel):
    """The tangent kernel of a ReLU network. `docs/algorithms/kernel.md` gives the recursion."""

    cdef const double[::1] inverse_length_scales
    cdef int depth
    cdef double bias  # a constant coordinate that is appended to each point

    def __init__(self, inverse_length_scales, int depth, double bias):
        super().__init__(len(inverse_length_scales))
        self.inverse_length_scales = inverse_length_scales
        self.depth = depth
        self.bias = bias

    cdef int compute_value(self, const double* x, const double* z, double* out) except -1 nogil:
        cdef double x_dot_x = self.bias * self.bias
        cdef double x_dot_z = x_dot_x
        cdef double z_dot_z = x_dot_x
        cdef double scaled_x, scaled_z
        cdef Py_ssize_t axis
        cdef bint is_same_point = True  # acos is ill-conditioned at 1, so that cosine must be exact
        for axis in range(self.dim):
            scaled_x = x[axis] * self.inverse_length_scales[axis]
            scaled_z = z[axis] * self.inverse_length_scales[axis]
            x_dot_x += scaled_x * scaled_x
            x_dot_z += scaled_x * scaled_z
            z_dot_z += scaled_z * scaled_z
            is_same_point = is_same_point and scaled_x == scaled_z
        cdef double norm_product = sqrt(x_dot_x) * sqrt(z_dot_z)
        cdef double cosine = 1
        if not is_same_point and norm_product != 0:
            cosine = min(max(x_dot_z / norm_product, -1.0), 1.0)
        cdef double tangent_kernel = cosine
        cdef double derivative_kernel  # twice the probability that a unit is active for both points
        for _ in range(self.depth):
            derivative_kernel = 1 - acos(cosine) / M_PI
            cosine = min(cosine * derivative_kernel + sqrt((1 - cosine) * (1 + cosine)) / M_PI, 1.0)
            tangent_kernel = tangent_kernel * derivative_kernel + cosine
        out[0] = norm_product * tangent_kernel / (self.depth + 1)
        return 0


cdef object copy_to_array(const double* values, Py_ssize_t count):
    cdef double[::1] array = np.empty(count)
    if count:
        memcpy(&array[0], values, count * sizeof(double))
    return np.asarray(array)
