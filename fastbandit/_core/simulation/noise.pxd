from numpy.random cimport bitgen_t


cdef class NoiseSampler:  # abstract
    cdef double min_mean  # the inclusive bounds of a valid mean reward
    cdef double max_mean
    # If true, a reward is its mean plus an error, and the subclass defines `draw_errors`. Otherwise it
    # defines `draw_reward`.
    cdef bint is_additive

    cdef int draw_errors(self, bitgen_t* bit_generator, double* errors, Py_ssize_t count) except -1 nogil
    cdef double draw_reward(self, bitgen_t* bit_generator, double mean) noexcept nogil
