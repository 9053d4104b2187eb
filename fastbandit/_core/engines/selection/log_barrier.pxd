cimport cython

from fastbandit._core.common.rng cimport RandomStream
from fastbandit._core.common.state cimport Stateful


@cython.final
cdef class LogBarrier(Stateful):
    cdef readonly Py_ssize_t size
    # Padded to a multiple of four with weights that are nearly 0 and never move.
    cdef public double[::1] inverses, rates
    cdef public double shift                # 1 / weight is inverse - rate * shift

    # These are as they were at the last sweep, when the shift was 0...
    cdef public double[::1] ends            # of the weights, laid end to end
    cdef public double top_speed            # the largest rate * weight
    # ...and these follow every step.
    cdef public double[::1] moments         # the sum of the weights is sum_k moments[k] shift^k

    cdef void step(self, Py_ssize_t loser, double loss) noexcept nogil
    cdef void scale_rate(self, Py_ssize_t position, double factor) noexcept nogil
    # A position, with its weight as its chance. `point` is a first uniform number from [0, 1).
    cdef Py_ssize_t draw(self, double point, RandomStream stream) noexcept nogil


cdef inline double inverse_weight(LogBarrier barrier, Py_ssize_t position) noexcept nogil:
    return barrier.inverses[position] - barrier.rates[position] * barrier.shift
