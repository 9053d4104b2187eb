"""Algorithm 1 in one bin with many candidates, of which only a shortlist is weighed.

By Cauchy-Schwarz, the misspecification sum is at most sqrt(n) |x| after n rewards. So the index is at most
that of a plain linear model with a larger radius, and the shortlist is kept for that one.
"""

cimport cython
from libc.math cimport INFINITY, isnan, sqrt

from fastbandit._core.engines.holder.engine cimport MisspecifiedEngine
from fastbandit._core.engines.holder.partition cimport Tiling
from fastbandit._core.engines.holder.ucb_index cimport Verdict
from fastbandit._core.linalg.dense cimport dot, whiten
from fastbandit._core.ucb.active_set cimport ActiveSet
from fastbandit._core.ucb.certificate cimport MAX_VARIANCE_REDUCTION, BestCandidate

import numpy as np


@cython.final
cdef class CrowdedEngine(MisspecifiedEngine):
    """A review also keeps every candidate with rewards or open trials, because the sum runs over those."""

    state_fields = {**MisspecifiedEngine.state_fields, "shortlist": "active_set"}

    cdef readonly ActiveSet active_set
    cdef double[::1] own_counts, own_open, pinned

    def __init__(self, Tiling tiling, **options):
        self.active_set = ActiveSet(tiling.features)
        self.own_counts, self.own_open, self.pinned = np.empty((3, len(tiling.features)))
        super().__init__(tiling, **options)

    cdef void absorb(self, Py_ssize_t bin, const double* x, double count, double total) noexcept nogil:
        cdef double mean = dot(x, &self.thetas[0, 0], self.terms)
        cdef double variance = whiten(&self.roots[0, 0, 0], x, self.terms, &self.whitened[0])
        if count:
            self.active_set.track_update(
                x, mean, variance, (total - count * mean) / (1 + count * variance), count,
            )
        MisspecifiedEngine.absorb(self, bin, x, count, total)

    cdef void judge(self, Py_ssize_t bin) noexcept nogil:
        cdef Verdict* verdict = &self.verdicts[0]
        cdef BestCandidate* leader = &verdict.leader
        cdef double rewards = self.played[0] + self.awaited[0]
        cdef double radius = self.multiplier(0, self.gains[0], self.played[0]) + self.epsilon * sqrt(rewards)
        if self._judge_members() != rewards:  # data was observed elsewhere
            self.active_set.index_threshold = INFINITY
        cdef double level = self.active_set.get_refresh_threshold(leader, radius)
        if not isnan(level):
            for j in range(self.size):
                self.pinned[j] = self.counts[0, j] + self.open[0, j]
            self.active_set.refresh(&self.roots[0, 0, 0], &self.thetas[0, 0], radius, level, &self.pinned[0])
            self._judge_members()
        leader.candidate_index = self.active_set.active_indices[leader.candidate_index]
        if leader.certificate.variance_coefficient < INFINITY:
            # How the larger radius grows, for each share of the leader's variance lost.
            step = (
                self.epsilon * (sqrt(rewards + 1) - sqrt(rewards))
                / (leader.variance * (1 - MAX_VARIANCE_REDUCTION))
            )
            per_drift = self.active_set.restrict_certificate(leader, radius, verdict.bias_step)
            leader.certificate.variance_coefficient = max(
                leader.certificate.variance_coefficient, per_drift * (verdict.radius_step + step),
            )

    cdef double _judge_members(self) noexcept nogil:
        """Return how many rewards and open trials they have."""
        cdef double found = 0
        cdef Py_ssize_t size = self.active_set.size
        for i in range(size):
            self.own_counts[i] = self.counts[0, self.active_set.active_indices[i]]
            self.own_open[i] = self.open[0, self.active_set.active_indices[i]]
            found += self.own_counts[i] + self.own_open[i]
        self.judge_among(0, &self.active_set.panels[0], size, &self.own_counts[0], &self.own_open[0])
        return found
