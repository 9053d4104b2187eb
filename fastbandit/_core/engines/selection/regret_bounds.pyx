"""Piecewise linear interpolation of candidate regret bounds, so that few rounds call Python."""

cimport cython
from libc.math cimport floor, frexp, isfinite, ldexp

from fastbandit._core.common.conversion cimport as_float

import numpy as np

cdef int CHORD_BITS = 6  # a chord's length is at most max(1, 2^(1 - CHORD_BITS) * start); affects actions

cdef object CHORD_DTYPE = np.dtype([(name, float) for name in ("start", "end", "start_value", "end_value")])


@cython.final
cdef class RegretBoundCache:
    """Evaluates one Python function for each base on a fixed, roughly geometric grid of pull counts."""

    def __init__(self, functions):
        self.functions = tuple(functions)
        self.chords = np.zeros((len(self.functions), 2), CHORD_DTYPE)

    cdef const Chord* get_chord(self, Py_ssize_t base_index, double pull_count) except NULL nogil:
        cdef Chord* newer = &self.chords[base_index, 0]
        cdef Chord* older = newer + 1
        if newer.start < pull_count <= newer.end:
            return newer
        if older.start < pull_count <= older.end:
            return older
        cdef Chord chord
        cdef int exponent
        frexp(pull_count - 1, &exponent)
        cdef double length = ldexp(1, max(exponent - CHORD_BITS, 0))
        chord.start = floor((pull_count - 1) / length) * length
        chord.end = chord.start + length
        with gil:
            if newer.end == chord.start:
                chord.start_value = newer.end_value
            else:
                chord.start_value = self._evaluate(base_index, chord.start)
            chord.end_value = self._evaluate(base_index, chord.end)
        older[0] = newer[0]
        newer[0] = chord
        return newer

    cdef double _evaluate(self, Py_ssize_t base_index, double pull_count) except -1:
        if pull_count == 0:
            return 0
        name = f"regret_bounds[{base_index}]"
        cdef double bound = as_float(self.functions[base_index](int(pull_count)), name)
        if not (isfinite(bound) and bound >= 0):
            raise ValueError(f"{name} must be finite and nonnegative, got {bound} at n={int(pull_count)}")
        return bound
