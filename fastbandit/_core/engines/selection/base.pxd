# What all masters share: their bases, the bases' claimed regret bounds, and a record of the weights.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from fastbandit._core.common.table cimport Table
from fastbandit._core.interface.engine cimport Decision, Engine


cdef class Master(Engine):
    cdef tuple bases
    cdef PyObject** engines      # the same, for use without the GIL
    cdef size_t[::1] addresses
    # The trial metadata is the base, `header - 1` numbers, then the base's trial metadata.
    cdef Py_ssize_t size, header
    cdef public double[::1] plays
    cdef public int64_t rounds, trace_at
    cdef readonly Table trace

    cdef int record(self) except -1 nogil


cdef inline int count_round(Master master) except -1 nogil:
    """Call first in `choose`."""
    return master.record() if master.rounds >= master.trace_at else 0


cdef inline int choose_with(
    Master master, Py_ssize_t base, Decision* decision, double* trial_metadata,
) except -1 nogil:
    (<Engine> master.engines[base]).choose(decision, trial_metadata + master.header)
    trial_metadata[0] = base
    return 0


cdef inline int teach(
    Master master, const Decision* decision, const double* trial_metadata, double reward,
) except -1 nogil:
    cdef Py_ssize_t base = <Py_ssize_t> trial_metadata[0]
    (<Engine> master.engines[base]).learn(decision, trial_metadata + master.header, reward)
    return 0


cdef inline int release(
    Master master, const Decision* decision, const double* trial_metadata,
) except -1 nogil:
    cdef Py_ssize_t base = <Py_ssize_t> trial_metadata[0]
    return (<Engine> master.engines[base]).cancel(decision, trial_metadata + master.header)


ctypedef struct Chord:
    double start, end, at_start, at_end


@cython.final
cdef class Claims:
    cdef tuple functions
    cdef double[:, ::1] cells

    # The chord of a base's bound over a short range of plays that includes n.
    cdef const Chord* chord(self, Py_ssize_t base, double n) except NULL nogil


cdef inline double along(const Chord* chord, double n) noexcept nogil:
    return chord.at_start + (chord.at_end - chord.at_start) * (n - chord.start) / (chord.end - chord.start)
