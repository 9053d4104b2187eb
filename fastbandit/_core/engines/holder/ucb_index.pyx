"""The index of a misspecified linear model. `indices.pxd` defines it."""

cimport cython
from libc.math cimport INFINITY, fabs, sqrt

from fastbandit._core.common.simd cimport RestrictPointer, Vec4, Vectorized, broadcast, load, simd_abs, store
from fastbandit._core.linalg.dense cimport add_scaled, argmax, matvec
from fastbandit._core.linalg.panels cimport (
    compute_squared_norms, copy_strided, get_panel_offset, multiply_panel, project_panels, round_up_to_panel,
)
from fastbandit._core.ucb.certificate cimport (
    MAX_VARIANCE_REDUCTION, compute_certificate, invalidate_certificate,
)

import numpy as np

from fastbandit._core.common.memory import aligned_zeros

cdef enum:
    FEW = 32    # candidates, up to which the whole misspecification sum is cheap
    HEAVY = 32  # a candidate with at least 1 / HEAVY of the rewards is summed for everyone


@cython.final
cdef class Indices:
    """Working space for up to `size` candidates. It keeps nothing from one bin to the next."""

    def __init__(self, Py_ssize_t terms, Py_ssize_t size, double epsilon):
        room = round_up_to_panel(size)
        self.terms, self.epsilon = terms, epsilon
        self.white, self.gathered, self.support = aligned_zeros(3, room * terms)
        self.means, self.widths, self.biases, self.indices = aligned_zeros(4, room)
        self.slack, self.partial, self.weights = aligned_zeros(3, room)
        self.products, self.contenders = aligned_zeros(8 * 32), np.empty(room, np.intp)

    cdef void rank(self, const Model* model, Verdict* verdict) noexcept nogil:
        _rank_any(self, model, verdict)

    cdef void view(self, const Model* model) noexcept nogil:
        _view(self, model)

    cdef double sum_at(self, const double* whitened) noexcept nogil:
        cdef double total = 0
        matvec(&self.support[0], self.played, whitened, self.terms, &self.partial[0])
        for j in range(self.played):
            total += self.weights[j] * fabs(self.partial[j])
        return total


cdef inline void _weigh(
    Indices self, const Model* model, Py_ssize_t terms, Py_ssize_t size, Py_ssize_t halves,
) noexcept nogil:
    cdef RestrictPointer widths = &self.widths[0]
    cdef Py_ssize_t first, i
    for first in range(0, size, 8):
        multiply_panel(model.theta, 1, model.panels + first * terms, terms, &self.means[first], halves)
        multiply_panel(
            model.root, terms, model.panels + first * terms, terms, &self.white[first * terms], halves,
        )
        compute_squared_norms(&self.white[first * terms], terms, widths + first, halves)
    for i in range((size + 3) & ~3):
        widths[i] = sqrt(widths[i])


cdef inline double _support(
    Indices self, const double* counts, double least, double beyond, Py_ssize_t terms, Py_ssize_t size,
) noexcept nogil:
    """Make the sums run over the candidates whose count is in this range. Return their total count."""
    cdef Py_ssize_t n = 0
    cdef double total = 0
    for j in range(size):
        if size <= 8 or least <= counts[j] < beyond:  # on few candidates, the branch costs more than the work
            copy_strided(&self.white[get_panel_offset(j, terms)], 8, &self.support[n * terms], 1, terms)
            self.weights[n], n, total = counts[j], n + 1, total + counts[j]
    self.played = n
    return total


cdef Vectorized _view(Indices self, const Model* model) noexcept nogil:
    _weigh(self, model, self.terms, model.size, 2)
    _support(self, model.counts, 1, INFINITY, self.terms, model.size)


cdef inline void _sum(
    Indices self, Py_ssize_t played, const double* panel, Py_ssize_t terms, RestrictPointer sums,
    RestrictPointer squares,
    Py_ssize_t halves,
) noexcept nogil:
    """For each whitened point of a panel, sum n_j |x' inv(A) x_j| and n_j (x' inv(A) x_j)^2."""
    cdef Vec4 sum[2]
    cdef Vec4 square_sum[2]
    cdef Vec4 product, term
    cdef Py_ssize_t first, batch, j, half
    sum[0] = sum[1] = square_sum[0] = square_sum[1] = broadcast(0)
    for first in range(0, played, 32):  # as many rows as `products` holds
        batch = min(played - first, 32)
        multiply_panel(&self.support[first * terms], batch, panel, terms, &self.products[0], halves)
        for j in range(batch):
            for half in range(halves):
                product = simd_abs(load(&self.products[8 * j + 4 * half]))
                term = self.weights[first + j] * product
                sum[half] += term
                square_sum[half] += term * product
    for half in range(halves):
        store(sums + 4 * half, sum[half])
        if squares != NULL:
            store(squares + 4 * half, square_sum[half])


cdef inline void _sum_for_contenders(
    Indices self, const Model* model, Py_ssize_t terms, Py_ssize_t size,
) noexcept nogil:
    """Fill `biases` with the exact sum where that could matter, and with an upper bound elsewhere.

    The few most played candidates are summed for everyone. Because sum_j n_j (x' inv(A) x_j)^2 <= |x|^2,
    what they leave of |x|^2 bounds the rest by Cauchy-Schwarz.
    """
    cdef const double* widths = &self.widths[0]
    cdef double* biases = &self.biases[0]
    cdef RestrictPointer slack = &self.slack[0], guesses = &self.indices[0]
    cdef Py_ssize_t* contenders = &self.contenders[0]
    cdef double heavy = max(model.visits / HEAVY, 1.0), epsilon = self.epsilon
    cdef double rest = model.visits - _support(self, model.counts, heavy, INFINITY, terms, size)
    cdef Py_ssize_t first, i, n = 0
    for first in range(0, size, 8):
        _sum(self, self.played, &self.white[first * terms], terms, biases + first, slack + first, 2)
    if rest <= 0:
        return
    _support(self, model.counts, 1, heavy, terms, size)
    for i in range(size):
        slack[i] = sqrt(rest * max((1 + 1e-12) * widths[i] * widths[i] - slack[i], 0.0))
    _add_up(self, model, size, guesses)
    add_scaled(0.5 * epsilon, slack, guesses, size)

    # The exact index of a promising candidate is the bar that the others' bounds must reach.
    cdef Py_ssize_t promising = argmax(guesses, size, 0)
    _sum(self, self.played, &self.white[(promising & ~7) * terms], terms, &self.partial[0], NULL, 2)
    cdef double bar = guesses[promising] + epsilon * (self.partial[promising & 7] - 0.5 * slack[promising])
    for i in range(size):
        contenders[n] = i
        n += guesses[i] + 0.6 * epsilon * slack[i] >= bar  # with room to spare for a streak
    for i in range(n):
        copy_strided(
            &self.white[get_panel_offset(contenders[i], terms)], 8,
            &self.gathered[get_panel_offset(i, terms)], 8, terms,
        )
    for first in range(0, n, 8):
        _sum(self, self.played, &self.gathered[first * terms], terms, &self.partial[first], NULL, 2)
    for i in range(n):
        slack[contenders[i]] = self.partial[i]
    add_scaled(1, slack, biases, size)


cdef inline void _add_up(
    Indices self, const Model* model, Py_ssize_t size, RestrictPointer out,
) noexcept nogil:
    cdef const double* means = &self.means[0]
    cdef const double* widths = &self.widths[0]
    cdef const double* biases = &self.biases[0]
    cdef double radius = model.radius, epsilon = self.epsilon
    for i in range(size):
        out[i] = means[i] + radius * widths[i] + epsilon * biases[i]


cdef inline void _rank(
    Indices self, const Model* model, Verdict* verdict, Py_ssize_t terms, Py_ssize_t size, Py_ssize_t halves,
) noexcept nogil:
    cdef const double* widths = &self.widths[0]
    cdef double* indices = &self.indices[0]
    cdef BestCandidate* leader = &verdict.leader
    cdef Py_ssize_t first, i
    _weigh(self, model, terms, size, halves)
    if size > FEW:
        _sum_for_contenders(self, model, terms, size)
    else:
        _support(self, model.counts, 1, INFINITY, terms, size)
        for first in range(0, size, 8):
            _sum(self, self.played, &self.white[first * terms], terms, &self.biases[first], NULL, halves)
    _add_up(self, model, size, indices)
    cdef Py_ssize_t best = argmax(indices, size, model.salt)
    leader.candidate_index, leader.ucb_index, leader.mean = best, indices[best], self.means[best]
    leader.width, leader.variance, leader.radius = widths[best], widths[best] * widths[best], model.radius
    verdict.bias_step = 0
    # One reward would end the streak anyway.
    if not model.may_streak or leader.variance > MAX_VARIANCE_REDUCTION:
        invalidate_certificate(&leader.certificate)
        return

    cdef double spill = (1 + self.biases[best] - 2 * model.counts[best] * leader.variance) / leader.variance
    verdict.bias_step = self.epsilon * (self.biases[best] - 1)
    copy_strided(&self.white[get_panel_offset(best, terms)], 8, &self.support[0], 1, terms)
    project_panels(&self.support[0], &self.white[0], size, terms, &self.partial[0], halves)
    indices[best] = -INFINITY
    for i in range(size, (size + 3) & ~3):
        indices[i] = -INFINITY
    compute_certificate(
        leader, indices, widths, &self.partial[0], size, verdict.bias_step, self.epsilon * spill,
    )


cdef Vectorized _rank_any(Indices self, const Model* model, Verdict* verdict) noexcept nogil:
    # The commonest shapes are spelled out, so that the compiler unrolls their loops.
    if self.terms == 1 and model.size == 1:
        _rank(self, model, verdict, 1, 1, 1)
    elif self.terms == 2 and model.size == 2:
        _rank(self, model, verdict, 2, 2, 1)
    elif self.terms == 3 and model.size == 4:
        _rank(self, model, verdict, 3, 4, 1)
    elif self.terms == 4 and model.size == 8:
        _rank(self, model, verdict, 4, 8, 2)
    else:
        _rank(self, model, verdict, self.terms, model.size, 2)
