cimport cython
from libc.stdint cimport int64_t

from fastbandit._core.common.state cimport Stateful
from fastbandit._core.interface.engine cimport Decision


@cython.final
cdef class Replay(Stateful):
    cdef Py_ssize_t dim, arms, size
    cdef double[:, ::1] cells     # one row of (count, arm, x) for each distinct action
    cdef int64_t[::1] tree        # a Fenwick tree over the counts
    cdef Py_ssize_t[::1] slots    # a hash table of row numbers
    cdef public Py_ssize_t latest
    cdef public int64_t unfiled   # repeats of the latest action that are not in its count yet
    cdef readonly int64_t total

    cdef int reserve(self) except -1 nogil
    # `reserve` must come first, so that this cannot fail.
    cdef void store(self, const Decision* decision) noexcept nogil
    # Set `decision` to the stored action in which this number from [0, 1) falls.
    cdef void recall(self, double point, Decision* decision) noexcept nogil
