"""Online mirror descent with the log barrier, for a loss on one coordinate.

A step adds rate * loss to that coordinate's 1 / weight, then takes rate * shift from every 1 / weight,
with the shift that makes the weights sum to 1. Shifts are left to add up. While their total is small, a
power series gives the sum of the weights to rounding error, and a step costs O(1). A *sweep* applies the
total to every coordinate and starts a new series.
"""

cimport cython
from libc.math cimport NAN, fabs

from fastbandit._core.common.branch_hints cimport likely, unlikely
from fastbandit._core.common.rng cimport draw_uniform
from fastbandit._core.common.simd cimport (
    RestrictPointer, Vec4, Vectorized, broadcast, get_lane, horizontal_max, horizontal_sum4, load, make_vec4,
    simd_max, store,
)

import numpy as np

from fastbandit._core.common.memory import aligned_zeros
from fastbandit._core.common.state import check_state

# Limits on speed * shift. The first term that the series leaves out is its 8th power.
cdef double REACH = 0.018
cdef double ROUGH_REACH = 0.2
cdef double PADDING = 1e-60


@cython.final
cdef class LogBarrier(Stateful):
    state_fields = {
        "inverses": "inverses",
        "rates": "rates",
        "shift": "shift",
        "ends": "ends",
        "top_speed": "top_speed",
        "moments": "moments",
    }

    def __init__(self, weights, rates):
        check_state(np.shape(weights) == np.shape(rates) == (len(weights),), "each weight needs one rate")
        self.size = len(weights)
        padding = (0, -self.size & 3)
        self.inverses = 1 / np.pad(np.array(weights, float), padding, constant_values=PADDING)
        self.rates = np.pad(np.array(rates, float), padding)
        self.ends, self.moments = np.zeros(len(self.rates) + 1), aligned_zeros(8)
        _sweep(self, 0)

    @property
    def weights(self):
        return 1 / np.array([inverse_weight(self, position) for position in range(self.size)])

    def update(self, losers, losses):
        """One step for each pair."""
        cdef const Py_ssize_t[:] positions = np.atleast_1d(np.arange(self.size)[losers])
        cdef const double[:] amounts = np.array(losses, float).reshape(positions.shape[0])
        for i in range(positions.shape[0]):
            self.step(positions[i], amounts[i])

    cdef void step(self, Py_ssize_t loser, double loss) noexcept nogil:
        _step(self, loser, loss)

    cdef void scale_rate(self, Py_ssize_t position, double factor) noexcept nogil:
        self.inverses[position] += (factor - 1) * self.rates[position] * self.shift
        self.rates[position] *= factor
        _sweep(self, self.shift)
        self.shift = 0

    cdef Py_ssize_t draw(self, double point, RandomStream stream) noexcept nogil:
        # Propose by the weights of the last sweep. None has since grown by more than 1 / room.
        cdef const double* ends = &self.ends[0]
        cdef double room = 1 - self.top_speed * max(self.shift, 0.0)
        cdef Py_ssize_t position, span, half
        for _ in range(100):
            point, position, span = point * ends[self.size], 0, self.size
            while span > 1:
                half = span >> 1
                position += half & -<Py_ssize_t> (ends[position + half] <= point)  # a branch would mispredict
                span -= half
            if likely((point - ends[position]) * inverse_weight(self, position) < room):
                break
            point = draw_uniform(stream)
        return position


cdef Vectorized _sweep(LogBarrier self, double shift) noexcept nogil:
    """Move this much of the shift into `inverses`."""
    cdef Vec4 sums[8]
    cdef Vec4 fastest = broadcast(0), inverse, rate, term, speed
    cdef double* inverses = &self.inverses[0]
    cdef const double* rates = &self.rates[0]
    cdef RestrictPointer ends = &self.ends[0]
    cdef double end = 0
    cdef Py_ssize_t j, k
    for k in range(8):
        sums[k] = broadcast(0)
    for j in range(0, self.rates.shape[0], 4):
        rate = load(rates + j)
        inverse = simd_max(broadcast(0.5), load(inverses + j) - shift * rate)  # 1 or more at the root
        store(inverses + j, inverse)
        term = broadcast(1) / inverse
        speed = rate * term
        fastest = simd_max(fastest, speed)
        store(ends + j + 1, end + _running_sums(term))
        end += get_lane(_running_sums(term), 3)
        for k in range(8):
            sums[k] += term
            term *= speed
    store(&self.moments[0], horizontal_sum4(sums[0], sums[1], sums[2], sums[3]))
    store(&self.moments[4], horizontal_sum4(sums[4], sums[5], sums[6], sums[7]))
    self.top_speed = horizontal_max(fastest)


cdef inline Vec4 _running_sums(Vec4 v) noexcept nogil:
    v += make_vec4(0, get_lane(v, 0), get_lane(v, 1), get_lane(v, 2))
    return v + make_vec4(0, 0, get_lane(v, 0), get_lane(v, 1))


cdef inline Vec4 _powers(double x) noexcept nogil:
    return make_vec4(1, x, x * x, x * x * x)


cdef inline void _add_terms(double* moments, double weight, double speed) noexcept nogil:
    cdef Vec4 low = weight * _powers(speed)
    store(moments, load(moments) + low)
    store(moments + 4, load(moments + 4) + low * ((speed * speed) * (speed * speed)))


cdef inline double _root(LogBarrier self, double s) noexcept nogil:
    """Where the series is 1, by Chebyshev's method from s. NaN if that is too far away."""
    cdef const double* m = &self.moments[0]
    cdef double s2, per_slope, step
    for _ in range(6):
        s2 = s * s
        per_slope = 1 / ((m[1] + 2 * m[2] * s) + s2 * (3 * m[3] + 4 * m[4] * s))
        step = (1 - m[0] - m[1] * s) - s2 * (m[2] + m[3] * s)
        step = (step - s2 * s2 * ((m[4] + m[5] * s) + s2 * (m[6] + m[7] * s))) * per_slope
        s += step - (m[2] + 3 * m[3] * s) * per_slope * (step * step)
        if fabs(step) * self.top_speed < 1e-7:
            return s
    return NAN


cdef Vectorized _step(LogBarrier self, Py_ssize_t loser, double loss) noexcept nogil:
    cdef double rate = self.rates[loser], before = 1 / self.inverses[loser]
    self.inverses[loser] += rate * loss
    cdef double after = 1 / self.inverses[loser]
    _add_terms(&self.moments[0], -before, rate * before)
    _add_terms(&self.moments[0], after, rate * after)
    cdef double lead, shift = _root(self, self.shift)
    if unlikely(not self.top_speed * fabs(shift) < REACH):
        if not self.top_speed * fabs(shift) < ROUGH_REACH:
            shift = _approach(self)
        lead = 0.7 * REACH / self.top_speed  # shifts only grow, so a series centred ahead lasts longer
        _sweep(self, shift + lead)
        shift = _root(self, -lead)
    self.shift = shift


cdef inline double _approach(LogBarrier self) noexcept nogil:
    """Sweep until the root is near, and return about how far it is.

    The sum is convex, so Newton's method lands above the root, and from there it falls monotonically.
    Stopping where one weight reaches 1 keeps it from passing a pole.
    """
    cdef double shift = self.shift
    cdef Py_ssize_t j
    for _ in range(100):
        _sweep(self, shift)
        shift = (1 - self.moments[0]) / self.moments[1]
        if self.top_speed * fabs(shift) < REACH:
            break
        if self.top_speed * shift > ROUGH_REACH:
            for j in range(self.size):
                shift = min(shift, (self.inverses[j] - 1) / self.rates[j])
    return shift
