cimport cython


ctypedef struct Chord:  # of a regret bound, over the pull counts in (start, end]
    double start
    double end
    double start_value
    double end_value


@cython.final
cdef class RegretBoundCache:
    cdef tuple functions
    # Shape (base_count, 2), the newer chord first. With pending trials, callers alternate between two.
    cdef Chord[:, ::1] chords

    # Return the chord of a base's bound that covers `pull_count` >= 1. It is valid until the next call.
    cdef const Chord* get_chord(self, Py_ssize_t base_index, double pull_count) except NULL nogil
    cdef double _evaluate(self, Py_ssize_t base_index, double pull_count) except -1


cdef inline double interpolate(const Chord* chord, double pull_count) noexcept nogil:
    cdef double increase = chord.end_value - chord.start_value
    return chord.start_value + increase * (pull_count - chord.start) / (chord.end - chord.start)
