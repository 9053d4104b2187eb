# How the bins of a misspecified linear policy cover its space. Every bin has the same candidates,
# in its own coordinates.

from fastbandit._core.interface.domain cimport BoxDomain
from fastbandit._core.interface.engine cimport Decision


cdef class Tiling:
    cdef readonly Py_ssize_t bins, dim, terms  # `terms` counts the features
    cdef readonly object features              # candidates x terms
    cdef const double[:, ::1] rows             # the same

    # Set decision.x and decision.arm to a bin's candidate.
    cdef void place(self, Py_ssize_t bin, Py_ssize_t candidate, Decision* decision) noexcept nogil
    # The bin of any action, or -1 if it is in none.
    cdef Py_ssize_t locate(self, const double* x) noexcept nogil
    # An action's features in a bin.
    cdef void expand(self, Py_ssize_t bin, const double* x, double* features) noexcept nogil


cdef class BoxTiling(Tiling):
    cdef BoxDomain domain
    cdef Py_ssize_t degree, first
    cdef Py_ssize_t[::1] per_axis
    cdef double[::1] pitch, unit
    cdef double[:, ::1] legendre
    cdef readonly double[::1] half_span, reach  # `reach` stops just short of the walls
    cdef readonly double[:, ::1] centres, offsets
    cdef readonly Py_ssize_t[:, ::1] powers

    # Set decision.x to the point at this offset from a bin's centre, in the unit cube.
    cdef void place_at(self, Py_ssize_t bin, const double* offset, Decision* decision) noexcept nogil
    cdef void _polynomials(self, const double* local, double* features) noexcept nogil
