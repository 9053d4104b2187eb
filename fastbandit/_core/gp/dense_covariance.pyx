"""The posterior covariance matrix of up to a few thousand points, with rank-one updates applied in blocks.

A single update is limited by memory bandwidth, whereas a block runs at the speed of a matrix product.
"""

cimport cython
from libc.math cimport sqrt

from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.linalg.dense cimport add_weighted_rows

import math

import numpy as np

from fastbandit._core.common.memory import aligned_zeros
from fastbandit._core.common.state import check_state, check_state_keys, validate_field
from fastbandit._core.linalg import lapack

cdef enum:
    # It affects speed, and actions only through rounding. Saved states hold up to this many updates.
    MAX_DEFERRED_COUNT = 64
    ROW_ALIGNMENT = 8  # one cache line, in doubles; affects only speed


@cython.final
cdef class DenseCovariance(Stateful):
    state_type = "dense_covariance"
    state_fields = {"upper_triangle": "upper_triangle", "deferred_updates": "deferred_updates"}

    def __cinit__(self):
        self.weight_buffer = np.empty(MAX_DEFERRED_COUNT)
        self.clear()

    def clear(self):
        """Release the matrix, and set `size` to 0."""
        self.set_matrix(np.empty((0, 0)))

    def set_matrix(self, matrix):
        """Replace the covariance by the symmetric matrix with the upper triangle of `matrix`."""
        size = len(matrix)
        # With an odd number of cache lines per row, the entries of a column map to different cache sets.
        stride = ((size + ROW_ALIGNMENT - 1) // ROW_ALIGNMENT | 1) * ROW_ALIGNMENT
        padded = aligned_zeros(stride, stride)
        padded[:size, :size] = matrix
        self.matrix = padded
        self.update_rows = aligned_zeros(MAX_DEFERRED_COUNT, stride)
        self.column_buffer = aligned_zeros(stride)
        self.size = size
        self.deferred_count = 0

    @property
    def upper_triangle(self):
        """The upper triangle in row-major order, without the deferred updates."""
        return np.asarray(self.matrix)[np.triu_indices(self.size)]

    @property
    def deferred_updates(self):
        """A view of U, with shape (deferred_count, size)."""
        return np.asarray(self.update_rows)[: self.deferred_count, : self.size]

    def set_state(self, state):
        check_state_keys(state, self.state_type, self.state_fields)
        triangle = validate_field("upper_triangle", state["upper_triangle"], np.empty(0), True)
        size = math.isqrt(2 * len(triangle))
        check_state(
            2 * len(triangle) == size * (size + 1),
            "the length of upper_triangle must be a triangular number",
            len(triangle),
        )
        updates = validate_field("deferred_updates", state["deferred_updates"], np.empty((0, size)), True)
        check_state(
            len(updates) <= MAX_DEFERRED_COUNT,
            f"deferred_updates must have at most {MAX_DEFERRED_COUNT} rows",
            len(updates),
        )
        self.set_matrix(np.zeros((size, size)))
        np.asarray(self.matrix)[np.triu_indices(size)] = triangle
        self.deferred_count = len(updates)
        self.deferred_updates[:] = updates

    cdef void compute_column(self, Py_ssize_t index, double* out) noexcept nogil:
        _compute_padded_column(self, index, &self.column_buffer[0])
        copy(&self.column_buffer[0], out, self.size)

    cdef int subtract_outer_product(self, const double* vector, double weight) except -1 nogil:
        cdef Py_ssize_t i
        cdef double scale = sqrt(weight)
        if self.deferred_count == MAX_DEFERRED_COUNT:
            with gil:
                lapack.subtract_gram(np.asarray(self.matrix), np.asarray(self.update_rows))
            self.deferred_count = 0
        for i in range(self.size):
            self.update_rows[self.deferred_count, i] = scale * vector[i]
        self.deferred_count += 1
        return 0


cdef Vectorized _compute_padded_column(DenseCovariance self, Py_ssize_t index, double* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(index):
        out[i] = self.matrix[i, index]
    copy(&self.matrix[index, index], out + index, self.matrix.shape[1] - index)
    for i in range(self.deferred_count):
        self.weight_buffer[i] = -self.update_rows[i, index]
    add_weighted_rows(
        &self.weight_buffer[0], &self.update_rows[0, 0], self.deferred_count, self.update_rows.shape[1], out,
    )
