"""Bins and their features: arms as they are, or local polynomials on a box."""

from libc.math cimport floor, sqrt

from fastbandit._core.common.memory cimport copy

import itertools
import math

import numpy as np

from fastbandit._core.common.memory import aligned_zeros

# Candidates on a wall between bins sit this far inside their own, so each action has one bin.
cdef double INSET = 1e-13


cdef class Tiling:
    """As it stands: one bin, whose candidates are fixed arms."""

    def __init__(self, features):
        self.features = self.rows = features
        self.bins, self.dim, self.terms = 1, features.shape[1], features.shape[1]

    def action(self, Py_ssize_t bin, Py_ssize_t candidate):
        """The coordinates of a bin's candidate."""
        cdef double[::1] x = np.empty(self.dim)
        cdef Decision decision
        decision.x = &x[0]
        self.place(bin, candidate, &decision)
        return np.asarray(x)

    cdef void place(self, Py_ssize_t bin, Py_ssize_t candidate, Decision* decision) noexcept nogil:
        copy(&self.rows[candidate, 0], decision.x, self.dim)
        decision.arm = candidate

    cdef Py_ssize_t locate(self, const double* x) noexcept nogil:
        return 0

    cdef void expand(self, Py_ssize_t bin, const double* x, double* features) noexcept nogil:
        copy(x, features, self.dim)


cdef class BoxTiling(Tiling):
    """A grid of bins. Features are products of Legendre polynomials, orthonormal on each bin."""

    def __init__(self, BoxDomain domain, Py_ssize_t degree, per_axis, pitch, half_span, nodes, only):
        """Along each axis: how many bins, how far apart they start, how far their actions reach from
        their centres, and the candidates' positions in [-1, 1]. The last bin may overlap its neighbour.

        If `only` is a bin's number, that is bin 0, and actions elsewhere are located in bin -1.
        """
        self.domain, self.degree, self.dim = domain, degree, domain.dim
        self.per_axis = np.array(per_axis, np.intp)
        self.pitch, self.half_span = np.array(pitch, float), np.array(half_span, float)
        self.unit, self.legendre = aligned_zeros(self.dim), np.ones((self.dim, degree + 1))
        self.powers = np.array([
            np.bincount(axes, minlength=self.dim + 1)[1:]
            for axes in itertools.combinations_with_replacement(range(self.dim + 1), max(degree, 1))
            if degree or not any(axes)
        ])
        self.terms = self.powers.shape[0]
        self.first, self.bins = (0, math.prod(per_axis)) if only is None else (only, 1)
        self.centres = np.empty((self.bins, self.dim))
        cdef Py_ssize_t bin, axis, rest
        for bin in range(self.bins):
            rest = self.first + bin
            for axis in reversed(range(self.dim)):
                step, rest = rest % self.per_axis[axis], rest // self.per_axis[axis]
                self.centres[bin, axis] = min((step + 0.5) * self.pitch[axis], 1 - self.pitch[axis] / 2)

        local = np.array(list(itertools.product(*nodes)))
        self.reach = np.maximum(np.asarray(self.half_span) - INSET, 0)
        self.offsets = local * self.reach
        self.features = self.rows = np.empty((len(local), self.terms))
        cdef double[:, ::1] positions = local, features = self.features
        for row in range(len(local)):
            self._polynomials(&positions[row, 0], &features[row, 0])

    cdef void _polynomials(self, const double* local, double* features) noexcept nogil:
        cdef Py_ssize_t axis, order, term
        cdef double before, now
        for axis in range(self.dim):
            before, now = 0, 1
            for order in range(1, self.degree + 1):
                before, now = now, ((2 * order - 1) * local[axis] * now - (order - 1) * before) / order
                self.legendre[axis, order] = now * sqrt(2 * order + 1)
        for term in range(self.terms):
            now = 1
            for axis in range(self.dim):
                now *= self.legendre[axis, self.powers[term, axis]]
            features[term] = now

    cdef void place(self, Py_ssize_t bin, Py_ssize_t candidate, Decision* decision) noexcept nogil:
        BoxTiling.place_at(self, bin, &self.offsets[candidate, 0], decision)

    cdef void place_at(self, Py_ssize_t bin, const double* offset, Decision* decision) noexcept nogil:
        cdef Py_ssize_t axis
        cdef double unit
        for axis in range(self.dim):
            unit = self.centres[bin, axis] + offset[axis]
            self.unit[axis] = max(unit * (unit > 2 * INSET), <double> (unit > 1 - 2 * INSET))  # exact ends
        self.domain.point_from_unit_cube(&self.unit[0], decision.x)
        decision.arm = -1

    cdef Py_ssize_t locate(self, const double* x) noexcept nogil:
        cdef Py_ssize_t axis, bin = 0
        cdef double step
        self.domain.point_to_unit_cube(x, &self.unit[0])
        for axis in range(self.dim):
            step = min(floor(self.unit[axis] / self.pitch[axis]), self.per_axis[axis] - 1)
            bin = bin * self.per_axis[axis] + (<Py_ssize_t> step if step > 0 else 0)
        return bin - self.first if 0 <= bin - self.first < self.bins else -1

    cdef void expand(self, Py_ssize_t bin, const double* x, double* features) noexcept nogil:
        cdef Py_ssize_t axis
        cdef double offset
        self.domain.point_to_unit_cube(x, &self.unit[0])
        for axis in range(self.dim):
            offset = self.unit[axis] - self.centres[bin, axis]
            self.unit[axis] = offset / self.half_span[axis] if self.half_span[axis] > 0 else 0
        self._polynomials(&self.unit[0], features)
