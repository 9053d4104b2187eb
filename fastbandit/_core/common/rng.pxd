from numpy.random cimport bitgen_t

from fastbandit._core.common.state cimport Stateful


cdef class RandomStream(Stateful):
    cdef readonly object generator  # a numpy.random.Generator
    cdef readonly object seed       # an int that identifies the `rng` argument; None if that was None
    cdef bitgen_t* bit_generator    # the generator's C interface, which advances the same state


cdef inline double draw_uniform(RandomStream stream) noexcept nogil:
    """Return a uniform sample from [0, 1)."""
    return stream.bit_generator.next_double(stream.bit_generator.state)
