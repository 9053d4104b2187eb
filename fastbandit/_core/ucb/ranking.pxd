# The argmax of mean + radius * sqrt(variance) over candidates whose moments the caller caches.

cimport cython
from libc.stdint cimport uint64_t

from fastbandit._core.ucb.certificate cimport BestCandidate


cdef enum:
    RANKING_PADDING = 3  # entries after the last candidate that a four-lane load may read


@cython.final
cdef class Ranking:
    cdef BestCandidate best       # the result of the last `select_argmax`
    cdef Py_ssize_t size          # the number of candidates
    cdef double[::1] ucb_indices  # padded with -infinity
    cdef double[::1] widths

    # Change the number of candidates, to at most the constructor's `size`.
    cdef void resize(self, Py_ssize_t size) noexcept nogil
    # Set `best`, with an invalid certificate.
    cdef void select_argmax(
        self, const double* means, const double* variances, double radius, uint64_t tie_break_seed,
    ) noexcept nogil
    # Compute the certificate of `best` from the covariances of all candidates with it. `covariances` must be
    # followed by RANKING_PADDING finite values.
    cdef void certify_argmax(self, const double* covariances) noexcept nogil
