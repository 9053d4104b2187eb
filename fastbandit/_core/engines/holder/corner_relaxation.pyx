"""UCB-Meta with linear features, in too many dimensions to try every corner of a bin.

With p terms, the width |root x| is at most sqrt(p) times the largest entry of root x in size. That makes
the index the largest of 2p linear functions, and each has its best corner in closed form.
"""

cimport cython
from libc.math cimport copysign, fabs, sqrt

from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.engines.holder.engine cimport MisspecifiedEngine, answers_leader
from fastbandit._core.engines.holder.partition cimport BoxTiling
from fastbandit._core.interface.engine cimport Decision
from fastbandit._core.linalg.dense cimport argmax
from fastbandit._core.ucb.certificate cimport invalidate_certificate

import numpy as np


@cython.final
cdef class CornerEngine(MisspecifiedEngine):
    """The tiling's only candidate stands for the chosen corner, and every reward is a stray."""

    cdef BoxTiling box
    cdef double[:, ::1] corners  # each bin's choice, as an offset from its centre
    cdef double[::1] lengths, scores

    def __init__(self, BoxTiling tiling, **options):
        self.box, self.corners = tiling, np.zeros((tiling.bins, tiling.dim))
        self.lengths, self.scores = sqrt(3) * (np.asarray(tiling.half_span) > 0), np.empty(2 * tiling.terms)
        super().__init__(tiling, **options)

    cdef void judge(self, Py_ssize_t bin) noexcept nogil:
        _choose_corner(self, bin)

    cdef void place(self) noexcept nogil:
        self.box.place_at(self.top_bin, &self.corners[self.top_bin, 0], &self.top_decision)

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        cdef Py_ssize_t bin = <Py_ssize_t> trial_metadata[0]
        if answers_leader(self, trial_metadata):
            self.asked = False
        else:
            self._take_back(bin, 0)
        self._record_stray(bin, decision.x, 1, reward - self.centre)
        return 0

    def finalists(self):
        """In each of the most visited bins, the corner that its slopes point to."""
        visits = self.visits()
        bins = np.argsort(-visits, kind="stable")[: max(1, min(256, np.count_nonzero(visits)))]
        cdef double[:, ::1] offsets = np.copysign(self.box.reach, np.asarray(self.thetas)[bins, 1:])
        cdef double[:, ::1] points = np.empty_like(offsets)
        cdef Py_ssize_t row
        cdef Decision decision
        for row in range(points.shape[0]):
            decision.x = &points[row, 0]
            self.box.place_at(bins[row], &offsets[row, 0], &decision)
        return np.asarray(points)


cdef Vectorized _choose_corner(CornerEngine self, Py_ssize_t bin) noexcept nogil:
    cdef const double* theta = &self.thetas[bin, 0]
    cdef const double* row
    cdef double waiting = self.open[bin, 0], visits = self.strays[bin] + 1, bonus, score
    cdef Py_ssize_t side, axis, dim = self.terms - 1
    # Open trials narrow the bin as if they were spread like its rewards.
    cdef double radius = self.multiplier(bin, self.gains[bin], 0)
    radius *= sqrt(self.terms * visits / (visits + waiting))
    for side in range(2 * self.terms):
        row, bonus = &self.roots[bin, side // 2, 0], -radius if side % 2 else radius
        score = theta[0] + bonus * row[0]
        for axis in range(dim):
            score += self.lengths[axis] * fabs(theta[1 + axis] + bonus * row[1 + axis])
        self.scores[side] = score
    side = argmax(&self.scores[0], 2 * self.terms, self.salt + 1 + bin)
    row, bonus = &self.roots[bin, side // 2, 0], -radius if side % 2 else radius
    for axis in range(dim):
        self.corners[bin, axis] = copysign(self.box.reach[axis], theta[1 + axis] + bonus * row[1 + axis])
    self.verdicts[bin].leader.ucb_index = self.scores[side]
    invalidate_certificate(&self.verdicts[bin].leader.certificate)
