# A set of points is stored with one axis per row: coordinate `axis` of point j is points[axis * stride + j].
# Loops over the points then vectorize.


cdef class Kernel:  # abstract
    cdef readonly Py_ssize_t dim
    cdef readonly bint requires_gil  # each evaluation calls Python

    # Set out[j] = k(x, point j) for j < count. It is abstract.
    cdef int compute_row(
        self, const double* x, const double* points, Py_ssize_t stride, Py_ssize_t count, double* out,
    ) except -1 nogil
    # Set out[0] = k(x, x).
    cdef int compute_variance(self, const double* x, double* out) except -1 nogil


cdef class StationaryKernel(Kernel):  # abstract: a function of the scaled distance, with k(x, x) = 1
    cdef const double[::1] inverse_length_scales

    # Replace each squared scaled distance by the kernel's value. It is abstract.
    cdef int apply_radial_function(self, double* values, Py_ssize_t count) except -1 nogil


cdef class PairwiseKernel(Kernel):  # abstract: evaluated for one pair of points at a time
    cdef double[::1] second_point  # a contiguous copy of the second argument

    # Set out[0] = k(x, z). It is abstract.
    cdef int compute_value(self, const double* x, const double* z, double* out) except -1 nogil


# Return a new ndarray with `count` values.
cdef object copy_to_array(const double* values, Py_ssize_t count)
