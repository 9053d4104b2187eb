cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t
from libc.string cimport memset

from fastbandit._core.interface.domain cimport Domain


@cython.final
cdef class Trial:
    cdef readonly str _instance_id       # of the policy object that issued it
    cdef readonly int64_t _trial_number  # how many trials the policy had issued before it
    cdef bytes _buffer                   # doubles: the point, then the trial metadata; None after unpickling
    cdef Py_ssize_t _arm                 # -1 on a box
    cdef Domain _domain
    cdef object _x                       # the action, created on first access


cdef inline bytes allocate_doubles(Py_ssize_t size):
    """Return a new buffer of `size` zeros. A bytes object is much faster to create than an array."""
    cdef bytes buffer = PyBytes_FromStringAndSize(NULL, size * sizeof(double))
    memset(get_doubles(buffer), 0, size * sizeof(double))
    return buffer


cdef inline double* get_doubles(bytes buffer) noexcept:
    return <double*> PyBytes_AS_STRING(buffer)


# Return the instance id and the trial number in a trial id. The number is -1 if the id is malformed.
cdef tuple parse_trial_id(object trial_id)
