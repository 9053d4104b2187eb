# A symmetric (size, size) matrix C, represented as `matrix` - U' U, where the rows of U are deferred updates.

cimport cython

from fastbandit._core.common.state cimport Stateful


@cython.final
cdef class DenseCovariance(Stateful):
    cdef readonly Py_ssize_t size     # 0 when it is not in use
    cdef double[:, ::1] matrix        # padded with zeros; only the upper triangle is maintained
    cdef double[:, ::1] update_rows   # U, in the first `deferred_count` rows
    cdef Py_ssize_t deferred_count
    cdef double[::1] weight_buffer
    cdef double[::1] column_buffer

    # Set out[:size] = C[:, index].
    cdef void compute_column(self, Py_ssize_t index, double* out) noexcept nogil
    # Subtract weight * vector vector' from C, for weight >= 0.
    cdef int subtract_outer_product(self, const double* vector, double weight) except -1 nogil
