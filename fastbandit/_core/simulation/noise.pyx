"""Samplers of a reward around its mean. `fastbandit.noise` documents the distributions."""

from libc.math cimport NAN
from numpy.random.c_distributions cimport random_pareto, random_poisson, random_standard_t

from fastbandit._core.common.limits cimport MAX_MAGNITUDE
from fastbandit._core.simulation.ziggurat cimport Ziggurat, build_ziggurat, draw_standard_normal

cdef double MAX_POISSON_RATE = 1e18  # the count must fit in an int64; it affects no action

cdef Ziggurat ZIGGURAT
build_ziggurat(&ZIGGURAT)


cdef class NoiseSampler:
    """The abstract base of all samplers."""

    def __cinit__(self):
        self.min_mean = -MAX_MAGNITUDE
        self.max_mean = MAX_MAGNITUDE
        self.is_additive = True

    cdef int draw_errors(self, bitgen_t* bit_generator, double* errors, Py_ssize_t count) except -1 nogil:
        raise NotImplementedError

    cdef double draw_reward(self, bitgen_t* bit_generator, double mean) noexcept nogil:
        return NAN  # an invalid reward for every engine, so a missing override raises without a check here


cdef class ZeroNoiseSampler(NoiseSampler):
    cdef int draw_errors(self, bitgen_t* bit_generator, double* errors, Py_ssize_t count) except -1 nogil:
        for i in range(count):
            errors[i] = 0
        return 0


cdef class GaussianSampler(NoiseSampler):
    cdef double scale

    def __init__(self, double scale):
        self.scale = scale

    cdef int draw_errors(self, bitgen_t* bit_generator, double* errors, Py_ssize_t count) except -1 nogil:
        for i in range(count):
            errors[i] = self.scale * draw_standard_normal(&ZIGGURAT, bit_generator)
        return 0


cdef class BernoulliSampler(NoiseSampler):
    def __cinit__(self):
        self.min_mean = 0
        self.max_mean = 1
        self.is_additive = False

    cdef double draw_reward(self, bitgen_t* bit_generator, double mean) noexcept nogil:
        return bit_generator.next_double(bit_generator.state) < mean


cdef class PoissonSampler(NoiseSampler):
    def __cinit__(self):
        self.min_mean = 0
        self.max_mean = MAX_POISSON_RATE
        self.is_additive = False

    cdef double draw_reward(self, bitgen_t* bit_generator, double mean) noexcept nogil:
        return random_poisson(bit_generator, mean)


cdef class StudentTSampler(NoiseSampler):
    cdef double df
    cdef double scale

    def __init__(self, double df, double scale):
        self.df = df
        self.scale = scale

    cdef int draw_errors(self, bitgen_t* bit_generator, double* errors, Py_ssize_t count) except -1 nogil:
        for i in range(count):
            errors[i] = self.scale * random_standard_t(bit_generator, self.df)
        return 0


cdef class ParetoSampler(NoiseSampler):
    cdef double shape
    cdef double scale

    def __init__(self, double shape, double scale):
        self.shape = shape
        self.scale = scale

    cdef int draw_errors(self, bitgen_t* bit_generator, double* errors, Py_ssize_t count) except -1 nogil:
        # NumPy draws from the Lomax distribution, whose mean is 1 / (shape - 1).
        for i in range(count):
            errors[i] = self.scale * (random_pareto(bit_generator, self.shape) - 1 / (self.shape - 1))
        return 0
