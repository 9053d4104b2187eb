from libc.stdint cimport int64_t, uint64_t

from fastbandit._core.gp.posterior cimport Posterior
from fastbandit._core.interface.domain cimport Domain
from fastbandit._core.interface.engine cimport Engine


cdef extern from *:
    """
    #define FB_MAX_REPEATS 1e15
    """
    # Keeps the conversion to int64_t defined. No run is long enough for it to affect an action.
    const double MAX_REPEATS "FB_MAX_REPEATS"


cdef class KernelEngine(Engine):  # abstract: selects among finitely many candidates, and repeats a selection
    cdef readonly Posterior posterior          # of all rewards
    cdef public const double[:, ::1] candidates  # (count, dim), in the user's coordinates
    cdef Domain domain
    cdef bint has_arms                         # a candidate's index is its arm index
    cdef public uint64_t tie_break_seed
    cdef public Py_ssize_t selected_index      # the candidate that `choose` returns
    cdef public int64_t remaining_repeats      # the rounds for which it does so unconditionally
    cdef double[::1] kernel_input              # scratch space for one point


cdef inline Py_ssize_t find_or_add_action(
    KernelEngine engine, Posterior posterior, const double* x,
) except -1 nogil:
    """Return the index of the training point of `posterior` for the action x, which is added if new."""
    engine.domain.point_to_kernel_input(x, &engine.kernel_input[0])
    return posterior.find_or_add_point(&engine.kernel_input[0])
