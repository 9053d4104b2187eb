# A binary max-heap over the items 0, ..., size - 1, whose keys can change.

cimport cython
from libc.stdint cimport uint64_t


@cython.final
cdef class IndexedHeap:
    cdef Py_ssize_t size
    cdef double[::1] keys              # in heap order, then two of -infinity, so that keys[2] always exists
    cdef Py_ssize_t[::1] items         # the item at each heap index; items[0] has the largest key
    cdef Py_ssize_t[::1] heap_indices  # the heap index of each item
    cdef uint64_t tie_break_seed

    # Set an item's key, in O(log size).
    cdef void update(self, Py_ssize_t item, double key) noexcept nogil
