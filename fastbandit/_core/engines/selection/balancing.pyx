"""Masters that keep their bases' regrets level: RBBE, and data-driven regret balancing."""

cimport cython
from libc.math cimport INFINITY, log, sqrt

from fastbandit._core.common.indexed_heap cimport IndexedHeap
from fastbandit._core.common.limits cimport MAX_ROUNDS
from fastbandit._core.engines.selection.base cimport (
    Claims, Master, along, choose_with, count_round, release, teach,
)
from fastbandit._core.interface.engine cimport Decision

import numpy as np

from fastbandit._core.common.state import check_state, check_state_index


cdef class Balancer(Master):
    """Plays the base with the least potential, counting its open trials as plays."""

    state_fields = {
        **Master.state_fields,
        "counts": "counts",
        "totals": "totals",
        "open": "open",
        "salt": "salt",
    }

    cdef double noise, surprise
    cdef IndexedHeap next_up, floors  # by minus the potential, and by the lower bound on the mean reward
    cdef Py_ssize_t unranked   # a base whose open trial has not reached its key yet, or -1
    cdef public double[::1] counts, totals, open
    cdef public long long salt

    def __init__(self, bases, *, noise, delta, salt):
        super().__init__(bases, 1)
        self.noise, self.surprise, self.salt = noise, 2 * log(len(bases) / delta), salt
        self.counts, self.totals, self.open = np.zeros((3, self.size))

    def rebuild_caches(self):
        check_state_index(np.array([self.counts, self.open]), MAX_ROUNDS, "a base's number of plays")
        self.next_up = IndexedHeap(np.array([-self.potential(base) for base in range(self.size)]), self.salt)
        self.floors, self.unranked = IndexedHeap(self.lower_bounds(), self.salt), -1

    def lower_bounds(self):
        return np.array([self.floor(base, self.width(base)) for base in range(self.size)])

    cdef double potential(self, Py_ssize_t base) except? -1 nogil:
        raise NotImplementedError

    # React to a base's new reward, which has this confidence width.
    cdef int review(self, Py_ssize_t base, double width) except -1 nogil:
        raise NotImplementedError

    cdef inline double width(self, Py_ssize_t base) noexcept nogil:
        cdef double n = self.counts[base]
        return self.noise * sqrt((n + 1) * (log(n + 1) + self.surprise)) / n if n else INFINITY

    cdef double floor(self, Py_ssize_t base, double width) noexcept nogil:
        return self.totals[base] / max(self.counts[base], 1.0) - width

    cdef int _rank(self, Py_ssize_t base) except -1 nogil:
        self.next_up.update(base, -self.potential(base))
        if base == self.unranked:
            self.unranked = -1
        return 0

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        count_round(self)
        if self.unranked >= 0:
            self._rank(self.unranked)
        cdef Py_ssize_t base = self.next_up.items[0]
        choose_with(self, base, decision, trial_metadata)
        self.unranked = base
        self.open[base] += 1
        self.plays[base] += 1
        self.rounds += 1
        return 0

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        cdef Py_ssize_t base = <Py_ssize_t> trial_metadata[0]
        self.prepare(base)
        teach(self, decision, trial_metadata, reward)
        self.open[base] -= 1
        self.counts[base] += 1
        self.totals[base] += reward
        cdef double width = self.width(base)
        self.floors.update(base, self.floor(base, width))
        self.review(base, width)
        return self._rank(base)

    # Comes before a reward is taken, so that an error here changes nothing.
    cdef int prepare(self, Py_ssize_t base) except -1 nogil:
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        release(self, decision, trial_metadata)
        self.open[<Py_ssize_t> trial_metadata[0]] -= 1
        return self._rank(<Py_ssize_t> trial_metadata[0])


@cython.final
cdef class RBBEEngine(Balancer):
    state_fields = {**Balancer.state_fields, "dropped_at": "dropped_at", "allowances": "allowances"}

    cdef Claims claims
    cdef IndexedHeap ceilings                # by minus the best mean reward that a base's claim allows
    cdef public double[::1] dropped_at  # the round of each base's elimination, or 0
    cdef public double[::1] allowances  # its claim when its latest reward came

    def __init__(self, bases, Claims claims, **options):
        super().__init__(bases, **options)
        self.claims, (self.dropped_at, self.allowances) = claims, np.zeros((2, self.size))
        self.rebuild_caches()

    def rebuild_caches(self):
        check_state(np.min(self.dropped_at) == 0, "every base is eliminated")
        Balancer.rebuild_caches(self)
        ceilings = np.array([self._ceiling(base, self.width(base)) for base in range(self.size)])
        self.ceilings = IndexedHeap(-ceilings, self.salt)

    cdef double potential(self, Py_ssize_t base) except? -1 nogil:
        cdef double n = self.counts[base] + self.open[base]
        if self.dropped_at[base]:
            return INFINITY
        return along(self.claims.chord(base, n), n) if n > 0 else -INFINITY

    cdef double floor(self, Py_ssize_t base, double width) noexcept nogil:
        return -INFINITY if self.dropped_at[base] else Balancer.floor(self, base, width)

    cdef double _ceiling(self, Py_ssize_t base, double width) noexcept nogil:
        cdef double n = self.counts[base]
        if self.dropped_at[base] or n == 0:
            return INFINITY
        return (self.totals[base] + self.allowances[base]) / n + width

    cdef int prepare(self, Py_ssize_t base) except -1 nogil:
        # The rewards so far may be from any of the base's plays, so its claim for all of them applies.
        # A claim never falls, so the chord's far end is above it.
        self.allowances[base] = self.claims.chord(base, self.plays[base]).at_end
        return 0

    cdef int review(self, Py_ssize_t base, double width) except -1 nogil:
        self.ceilings.update(base, -self._ceiling(base, width))
        while -self.ceilings.keys[0] < self.floors.keys[0] and self.ceilings.items[0] != self.floors.items[0]:
            base = self.ceilings.items[0]
            self.dropped_at[base] = max(self.rounds, 1)
            self.ceilings.update(base, -INFINITY)
            self.floors.update(base, -INFINITY)
            self._rank(base)
        return 0


@cython.final
cdef class RegretBalancingEngine(Balancer):
    """ED2RB, or with `doubling`, D3RB."""

    state_fields = {**Balancer.state_fields, "coefficients": "coefficients", "potentials": "potentials"}

    cdef bint doubling
    cdef double least
    cdef public double[::1] coefficients, potentials

    def __init__(self, bases, *, least, doubling, **options):
        super().__init__(bases, **options)
        self.least, self.doubling = least, doubling
        self.coefficients, self.potentials = np.full((2, self.size), self.least)
        self.rebuild_caches()

    cdef double potential(self, Py_ssize_t base) except? -1 nogil:
        cdef double n = self.counts[base]
        if n and not self.open[base]:
            return self.potentials[base]
        return self.potentials[base] * sqrt((n + self.open[base]) / max(n, 1.0))

    cdef int review(self, Py_ssize_t base, double width) except -1 nogil:
        cdef double n = self.counts[base], root = sqrt(n), before = self.potentials[base]
        cdef double least_regret = n * (self.floors.keys[0] - width) - self.totals[base]
        if self.doubling:
            if least_regret > self.coefficients[base] * root:
                self.coefficients[base] *= 2
            self.potentials[base] = self.coefficients[base] * root
        else:
            self.potentials[base] = min(max(least_regret, self.least * root, before), 2 * before)
        return 0
