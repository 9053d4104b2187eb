"""Corral with the two-pull smoothing wrapper."""

cimport cython
from cpython.object cimport PyObject
from libc.math cimport exp, log
from libc.stdint cimport int64_t

from fastbandit._core.common.branch_hints cimport unlikely
from fastbandit._core.common.rng cimport RandomStream, draw_uniform
from fastbandit._core.engines.selection.base cimport (
    Claims, Master, along, choose_with, count_round, release, teach,
)
from fastbandit._core.engines.selection.log_barrier cimport LogBarrier, inverse_weight
from fastbandit._core.engines.selection.replay_buffer cimport Replay
from fastbandit._core.interface.engine cimport Decision

import numpy as np

from fastbandit._core.common.state import check_state, check_state_index

cdef enum:
    BASE, CHANCE, BIAS, HEADER  # the chance is 0 on the pull that the base learns from


@cython.final
cdef class CorralEngine(Master):
    state_fields = {
        **Master.state_fields,
        "barrier": "barrier",
        "floors": "floors",
        "stores": "stores",
        "drawn": "drawn",
        "chance": "chance",
        "clipped": "clipped",
    }

    cdef RandomStream stream
    cdef Claims claims
    cdef double low, high, per_loss, mixing, least_chance, unmix, rate_growth
    cdef size_t[::1] store_addresses
    cdef PyObject** replays

    cdef readonly LogBarrier barrier
    cdef readonly tuple stores
    cdef public double[::1] floors  # when a base's chance falls below this, its learning rate rises
    cdef public Py_ssize_t drawn    # the base whose replay comes next, or -1
    cdef public double chance       # with which it was drawn
    cdef public int64_t clipped

    def __init__(self, bases, dim, arms, RandomStream stream, *, rounds, rate, low, high, Claims claims):
        super().__init__(bases, HEADER)
        self.stream, self.claims, self.low, self.high = stream, claims, low, high
        self.per_loss = (1 if claims is None else 0.5) / (self.high - self.low)
        self.mixing, self.rate_growth = 1 / rounds, exp(1 / log(rounds))
        self.least_chance, self.unmix = self.mixing / self.size, 1 / (1 - self.mixing)
        self.barrier = LogBarrier(np.full(self.size, 1.0 / self.size), np.full(self.size, rate))
        self.floors, self.drawn = np.full(self.size, 0.5 / self.size), -1
        self.stores = tuple([Replay(dim, arms) for _ in bases])
        self.store_addresses = np.array([<size_t> <PyObject*> store for store in self.stores], np.uintp)
        self.replays = <PyObject**> &self.store_addresses[0]

    def rebuild_caches(self):
        check_state_index(self.drawn + 1, self.size + 1, "the drawn base")
        check_state(self.drawn < 0 or self.stores[self.drawn].total > 0, "the drawn base has no actions")

    def check_trial_metadata(self, trial_metadata):
        check_state_index(trial_metadata[BASE], self.size, "a trial's base")
        if trial_metadata[CHANCE] == 0:
            Master.check_trial_metadata(self, trial_metadata)

    def weights(self):
        return np.array([self._chance(base) for base in range(self.size)])

    cdef inline double _chance(self, Py_ssize_t base) noexcept nogil:
        return (1 - self.mixing) / inverse_weight(self.barrier, base) + self.least_chance

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        cdef Py_ssize_t base = self.drawn
        cdef double steps, point
        count_round(self)
        if base < 0:
            point = draw_uniform(self.stream)
            if point < self.mixing:
                base = min(<Py_ssize_t> (point / self.mixing * self.size), self.size - 1)
            else:
                base = self.barrier.draw((point - self.mixing) * self.unmix, self.stream)
            (<Replay> self.replays[base]).reserve()
            choose_with(self, base, decision, trial_metadata)
            (<Replay> self.replays[base]).store(decision)
            trial_metadata[CHANCE] = trial_metadata[BIAS] = 0
            self.drawn, self.chance = base, self._chance(base)
        else:
            trial_metadata[BASE], trial_metadata[CHANCE], trial_metadata[BIAS] = base, self.chance, 0
            if self.claims is not None:
                steps = (<Replay> self.replays[base]).total
                trial_metadata[BIAS] = (
                    min(along(self.claims.chord(base, steps), steps) / steps, self.high - self.low)
                )
            point = draw_uniform(self.stream) if (<Replay> self.replays[base]).size > 1 else 0
            (<Replay> self.replays[base]).recall(point, decision)
            self.drawn = -1
        self.plays[base] += 1
        self.rounds += 1
        return 0

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        if trial_metadata[CHANCE] == 0:
            return teach(self, decision, trial_metadata, reward)
        cdef Py_ssize_t base = <Py_ssize_t> trial_metadata[BASE]
        cdef double kept = min(max(reward, self.low), self.high)
        self.clipped += kept != reward
        self.barrier.step(
            base, (self.high - kept + trial_metadata[BIAS]) * (self.per_loss / trial_metadata[CHANCE]),
        )
        # Every other weight has risen, so only this base can have crossed its floor.
        cdef double least_weight = (self.floors[base] - self.least_chance) * self.unmix
        if unlikely(least_weight * inverse_weight(self.barrier, base) > 1):
            self.floors[base] = self._chance(base) / 2
            self.barrier.scale_rate(base, self.rate_growth)
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        return release(self, decision, trial_metadata) if trial_metadata[CHANCE] == 0 else 0
