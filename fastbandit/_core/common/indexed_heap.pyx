"""A max-heap over a fixed set of items whose keys change."""

cimport cython
from libc.math cimport INFINITY

from fastbandit._core.common.hashing cimport splitmix64

import numpy as np

cdef enum:
    SENTINEL_COUNT = 2  # the children of the root can be read at any size


@cython.final
cdef class IndexedHeap:
    """Ties are broken by a hash of the item, so the top does not depend on the order of updates."""

    def __init__(self, const double[:] keys, uint64_t tie_break_seed):
        cdef Py_ssize_t item
        self.tie_break_seed = tie_break_seed
        self.keys = np.full(keys.shape[0] + SENTINEL_COUNT, -INFINITY)
        self.items = np.arange(keys.shape[0] + SENTINEL_COUNT)
        self.heap_indices = np.arange(keys.shape[0])
        for item in range(keys.shape[0]):
            self.size += 1
            self.update(item, keys[item])

    cdef void update(self, Py_ssize_t item, double key) noexcept nogil:
        cdef Py_ssize_t index = self.heap_indices[item]
        cdef Py_ssize_t parent, child
        while index > 0 and _has_priority(self, key, item, (index - 1) >> 1):
            parent = (index - 1) >> 1
            _set_entry(self, index, self.items[parent], self.keys[parent])
            index = parent
        while 2 * index + 1 < self.size:
            child = 2 * index + 1
            if child + 1 < self.size:
                child += _has_priority(self, self.keys[child + 1], self.items[child + 1], child)
            if _has_priority(self, key, item, child):
                break
            _set_entry(self, index, self.items[child], self.keys[child])
            index = child
        _set_entry(self, index, item, key)


cdef inline bint _has_priority(
    IndexedHeap heap, double key, Py_ssize_t item, Py_ssize_t index,
) noexcept nogil:
    """Return whether `item`, with this key, ranks above the entry at heap index `index`."""
    if key == heap.keys[index]:
        return splitmix64(heap.tie_break_seed, item) > splitmix64(heap.tie_break_seed, heap.items[index])
    return key > heap.keys[index]


cdef inline void _set_entry(IndexedHeap heap, Py_ssize_t index, Py_ssize_t item, double key) noexcept nogil:
    heap.keys[index] = key
    heap.items[index] = item
    heap.heap_indices[item] = index
