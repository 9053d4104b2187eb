"""The UCB argmax over candidates with cached means and variances. `ranking.pxd` states the contract."""

cimport cython
from libc.math cimport INFINITY, sqrt

from fastbandit._core.common.simd cimport RestrictPointer, Vectorized
from fastbandit._core.linalg.dense cimport argmax
from fastbandit._core.ucb.certificate cimport compute_certificate, invalidate_certificate

import numpy as np


@cython.final
cdef class Ranking:
    def __init__(self, Py_ssize_t size):
        self.size = size
        self.ucb_indices = np.full(size + RANKING_PADDING, -INFINITY)
        self.widths = np.zeros(size + RANKING_PADDING)

    cdef void resize(self, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t i
        self.size = size
        for i in range(size, size + RANKING_PADDING):
            self.ucb_indices[i] = -INFINITY

    cdef void select_argmax(
        self, const double* means, const double* variances, double radius, uint64_t tie_break_seed,
    ) noexcept nogil:
        _select_argmax(
            &self.best, means, variances, radius, tie_break_seed, self.size, &self.ucb_indices[0],
            &self.widths[0],
        )

    cdef void certify_argmax(self, const double* covariances) noexcept nogil:
        self.ucb_indices[self.best.candidate_index] = -INFINITY  # it is not its own competitor
        _certify_argmax(self, covariances)


cdef Vectorized _select_argmax(
    BestCandidate* best, const double* means, const double* variances, double radius, uint64_t tie_break_seed,
    Py_ssize_t size, RestrictPointer ucb_indices, RestrictPointer widths,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        widths[i] = sqrt(variances[i])
        ucb_indices[i] = means[i] + radius * widths[i]
    i = argmax(ucb_indices, size, tie_break_seed)
    best.candidate_index = i
    best.ucb_index = ucb_indices[i]
    best.mean = means[i]
    best.variance = variances[i]
    best.width = widths[i]
    best.radius = radius
    invalidate_certificate(&best.certificate)


cdef Vectorized _certify_argmax(Ranking self, const double* covariances) noexcept nogil:
    compute_certificate(&self.best, &self.ucb_indices[0], &self.widths[0], covariances, self.size, 0, 0)
