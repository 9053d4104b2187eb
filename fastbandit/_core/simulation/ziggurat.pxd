# Standard normal samples by the ziggurat method of Marsaglia and Tsang (2000). NumPy's implementation
# branches on the sign, and so mispredicts on every other draw, which costs a fifth of a cheap round. Here the
# sign is that of the random integer.
#
# The layers have equal areas under f(x) = exp(-x^2 / 2). Every constant affects the samples, and so actions.

from libc.float cimport DBL_EPSILON
from libc.math cimport copysign, exp, fabs, log, log1p, sqrt
from libc.stdint cimport int64_t, uint64_t
from numpy.random cimport bitgen_t


cdef enum:
    LAYER_COUNT = 256     # a power of two, so that the low bits of a random word select a layer
    DISCARDED_BITS = 11   # the other 53 bits of the word are a signed integer that a double holds exactly


ctypedef struct Ziggurat:
    # Layer i is the rectangle [-edges[i], edges[i]] x [heights[i], heights[i + 1]].
    double edges[LAYER_COUNT + 1]
    double heights[LAYER_COUNT + 1]


cdef inline void build_ziggurat(Ziggurat* layers) noexcept nogil:
    # These two make the top layer end at f(0) = 1.
    cdef double layer_area = 0.004928673233974658
    cdef double tail_start = 3.654152885361009
    cdef int i
    layers.edges[1] = tail_start
    layers.heights[1] = exp(-layers.edges[1] ** 2 / 2)
    layers.edges[0] = layer_area / layers.heights[1]  # the part beyond `tail_start` has the area of the tail
    layers.heights[0] = 0
    for i in range(1, LAYER_COUNT - 1):
        layers.heights[i + 1] = layers.heights[i] + layer_area / layers.edges[i]
        layers.edges[i + 1] = sqrt(-2 * log(layers.heights[i + 1]))
    layers.edges[LAYER_COUNT] = 0
    layers.heights[LAYER_COUNT] = 1


cdef inline double draw_standard_normal(const Ziggurat* layers, bitgen_t* bit_generator) noexcept nogil:
    cdef uint64_t word
    cdef double x, bottom, uniform
    cdef int i
    while True:
        word = bit_generator.next_uint64(bit_generator.state)
        i = word & (LAYER_COUNT - 1)
        x = ((<int64_t> word >> DISCARDED_BITS) + 0.5) * DBL_EPSILON * layers.edges[i]
        if fabs(x) < layers.edges[i + 1]:
            return x
        if i == 0:
            return copysign(_draw_tail(layers.edges[1], bit_generator), x)
        bottom = layers.heights[i]
        uniform = bit_generator.next_double(bit_generator.state)
        if bottom + uniform * (layers.heights[i + 1] - bottom) < exp(-x * x / 2):
            return x


cdef inline double _draw_tail(double start, bitgen_t* bit_generator) noexcept nogil:
    """Return a normal sample conditioned on exceeding `start`, by rejection from an exponential."""
    cdef double excess
    while True:
        excess = -log1p(-bit_generator.next_double(bit_generator.state)) / start
        if -2 * log1p(-bit_generator.next_double(bit_generator.state)) > excess * excess:
            return start + excess
