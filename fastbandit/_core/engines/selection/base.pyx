"""The parts that Corral and the balancing masters share."""

cimport cython
from libc.math cimport floor, frexp, isfinite, ldexp

from fastbandit._core.common.conversion cimport as_float

import numpy as np

from fastbandit._core.common.state import check_state_index

cdef double TRACE_GROWTH = 1.1
cdef int CHORD_BITS = 6  # a chord spans at most 2^(1 - CHORD_BITS) of its start


cdef class Master(Engine):
    state_fields = {"plays": "plays", "rounds": "rounds", "trace_at": "trace_at", "trace": "trace"}

    def __init__(self, tuple bases, Py_ssize_t header):
        self.bases, self.size, self.header = bases, len(bases), header
        self.addresses = np.array([<size_t> <PyObject*> <Engine?> base for base in bases], np.uintp)
        self.engines = <PyObject**> &self.addresses[0]
        self.metadata_size = header + max([base.metadata_size for base in bases])
        self.requires_gil = any([base.requires_gil for base in bases])
        self.reward_support.low = max([base.reward_support["low"] for base in bases])
        self.reward_support.high = min([base.reward_support["high"] for base in bases])
        self.reward_support.is_integer = any([base.reward_support["is_integer"] for base in bases])
        self.plays, self.trace, self.trace_at = np.zeros(self.size), Table(1 + self.size), 1

    def check_trial_metadata(self, trial_metadata):
        check_state_index(trial_metadata[0], self.size, "a trial's base")
        self.bases[int(trial_metadata[0])].check_trial_metadata(trial_metadata[self.header :])

    def weights(self):
        return np.asarray(self.plays) / self.rounds if self.rounds else np.full(self.size, 1.0 / self.size)

    cdef int record(self) except -1 nogil:
        with gil:
            row = np.append(self.rounds, self.weights())
            self.trace.append()
            self.trace.rows[self.trace.size - 1] = row
        self.trace_at = <int64_t> (TRACE_GROWTH * self.rounds) + 1
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        cdef Py_ssize_t base
        for base in range(self.size):
            (<Engine> self.engines[base]).observe(decision, reward)
        return 0


@cython.final
cdef class Claims:
    """Regret bounds are Python functions, so they are called on a geometric grid and joined by chords."""

    def __init__(self, functions):
        self.functions, self.cells = tuple(functions), np.zeros((len(functions), 2 * 4))

    cdef const Chord* chord(self, Py_ssize_t base, double n) except NULL nogil:
        # Two are kept, because open trials make the callers alternate between neighbours.
        cdef Chord* kept = <Chord*> &self.cells[base, 0]
        if kept[0].start < n <= kept[0].end:
            return kept
        if kept[1].start < n <= kept[1].end:
            return kept + 1
        cdef Chord chord
        cdef int exponent
        frexp(n - 1, &exponent)
        cdef double length = ldexp(1, max(exponent - CHORD_BITS, 0))
        chord.start = floor((n - 1) / length) * length
        chord.end = chord.start + length
        with gil:
            chord.at_start = kept.at_end if kept.end == chord.start else self._claim(base, chord.start)
            chord.at_end = self._claim(base, chord.end)
        kept[1] = kept[0]
        kept[0] = chord
        return kept

    def _claim(self, base, double n):
        name = f"regret_bounds[{base}]"
        cdef double bound = as_float(self.functions[base](int(n)), name) if n > 0 else 0
        if not (isfinite(bound) and bound >= 0):
            raise ValueError(f"{name} must be finite and not negative, got {bound} at n={int(n)}")
        return bound
