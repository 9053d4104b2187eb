"""Policies that learn nothing."""

from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.rng cimport RandomStream
from fastbandit._core.interface.domain cimport Domain
from fastbandit._core.interface.engine cimport Decision, Engine

import numpy as np


cdef class ConstantEngine(Engine):
    state_fields = {"count": "count", "total": "total"}

    cdef double[::1] x
    cdef readonly Py_ssize_t arm
    cdef public double count, total

    def __init__(self, Domain domain, action):
        cdef Decision decision
        self.x = np.empty(domain.dim)
        decision.x = &self.x[0]
        domain.parse_action(action, &decision)
        self.arm = decision.arm

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        copy(&self.x[0], decision.x, self.x.shape[0])
        decision.arm = self.arm
        return 0

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        self.count += 1
        self.total += reward
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        return 0


cdef class UniformEngine(Engine):
    cdef Domain domain
    cdef RandomStream stream

    def __init__(self, Domain domain, RandomStream stream):
        self.domain = domain
        self.stream = stream

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        return self.domain.sample_uniform(self.stream, decision)

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        return 0
