# Algorithm 1's index for every candidate of one bin. With ridge matrix A, that of features x is
#
#     x'theta + radius |x| + epsilon sum_j n_j |x' inv(A) x_j|,      |x|^2 = x' inv(A) x,
#
# where n_j counts the rewards at candidate j.

cimport cython
from libc.stdint cimport uint64_t

from fastbandit._core.ucb.certificate cimport BestCandidate


ctypedef struct Model:
    const double* panels   # the candidates' features
    Py_ssize_t size
    const double* root     # inv(A) = root' root
    const double* theta
    const double* counts   # for each candidate
    double visits          # their sum
    double radius
    uint64_t salt
    bint may_streak


ctypedef struct Verdict:
    BestCandidate leader          # the bin's best candidate
    double radius_step     # the most that the radius grows, for each share of its variance lost
    double bias_step       # how much of the misspecification term a streak can take from it


@cython.final
cdef class Indices:
    cdef Py_ssize_t terms, played
    cdef double epsilon
    cdef double[::1] white, gathered    # panels of root x: for all candidates, and for the `contenders`
    cdef double[::1] support, weights   # root x_j as a row, and n_j, for the `played` candidates being summed
    cdef double[::1] means, widths, biases, indices, slack, partial, products
    cdef Py_ssize_t[::1] contenders

    # Find the best candidate, and the fence within which it stays ahead of the others.
    cdef void rank(self, const Model* model, Verdict* verdict) noexcept nogil
    # Fill `white`, `means` and `widths`, and get ready for `sum_at`.
    cdef void view(self, const Model* model) noexcept nogil
    # The sum at any point, given root x.
    cdef double sum_at(self, const double* whitened) noexcept nogil
