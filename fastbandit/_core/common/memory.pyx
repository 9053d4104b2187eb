"""Aligned allocation. `memory.pxd` has the inline copy."""

import math

import numpy as np

cdef enum:
    CACHE_LINE_DOUBLES = 8  # affects only speed
    # Up to one line before the data aligns it. The rest keeps its last line, and the adjacent line that the
    # processor prefetches with it, apart from other allocations.
    PADDING_DOUBLES = 3 * CACHE_LINE_DOUBLES


def aligned_zeros(*shape):
    """Return a float64 array of zeros that starts on a cache line and shares no line with another array.

    No aligned vector load then spans two lines, and no other thread causes false sharing.
    """
    size = math.prod(shape)
    storage = np.zeros(size + PADDING_DOUBLES)
    cdef double[::1] view = storage
    offset = (-<size_t> &view[0] // sizeof(double)) % CACHE_LINE_DOUBLES
    return storage[offset : offset + size].reshape(shape)
