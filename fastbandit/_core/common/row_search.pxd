# Finding a point among stored points by its exact coordinates. -0.0 equals 0.0, and NaN equals nothing.
#
# Coordinate `axis` of point `row` is at points[row * row_stride + axis * axis_stride]. Strides count doubles,
# so the same functions serve row-major matrices, column-major matrices and a vector field of records.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from fastbandit._core.common.hashing cimport splitmix64


cdef inline bint has_coordinates(
    const double* point, Py_ssize_t axis_stride, const double* x, Py_ssize_t dim,
) noexcept nogil:
    """Return whether a stored point equals x. `dim` must be at least 1."""
    cdef Py_ssize_t axis
    if point[0] != x[0]:  # most comparisons end here, before the loop is set up
        return False
    for axis in range(1, dim):
        if point[axis * axis_stride] != x[axis]:
            return False
    return True


cdef inline Py_ssize_t find_row(
    const double* points, Py_ssize_t row_count, Py_ssize_t row_stride, Py_ssize_t axis_stride,
    const double* x, Py_ssize_t dim,
) noexcept nogil:
    """Return the index of the last row that equals x, or -1, by linear search."""
    cdef Py_ssize_t row
    for row in range(row_count - 1, -1, -1):
        if has_coordinates(points + row * row_stride, axis_stride, x, dim):
            return row
    return -1


cdef inline Py_ssize_t* find_hash_slot(
    Py_ssize_t* slots, Py_ssize_t slot_count, const double* points, Py_ssize_t row_stride, const double* x,
    Py_ssize_t dim,
) noexcept nogil:
    """Return the slot that holds the index of the row equal to x, or the empty slot in which to insert it.

    `slots` is a hash table with linear probing, in which -1 marks an empty slot. `slot_count` must be a power
    of two, and greater than the number of inserted rows. The axis stride is 1.
    """
    cdef uint64_t bits
    cdef uint64_t key = 0
    cdef double coordinate
    cdef Py_ssize_t axis
    for axis in range(dim):
        coordinate = x[axis] + 0.0  # converts -0.0 to 0.0, so that equal points have equal bits
        memcpy(&bits, &coordinate, sizeof(double))
        key = splitmix64(key ^ bits, 1)
    cdef Py_ssize_t mask = slot_count - 1
    cdef Py_ssize_t slot = key & mask
    while slots[slot] >= 0 and not has_coordinates(points + slots[slot] * row_stride, 1, x, dim):
        slot = (slot + 1) & mask
    return slots + slot
