"""The sources of mean rewards: functions, kernel expansions, tables and per-round arm sets."""

from fastbandit._core.common.conversion cimport as_float
from fastbandit._core.common.numba_function cimport NumbaFunction, call_numba_function
from fastbandit._core.gp.kernels cimport Kernel
from fastbandit._core.interface.domain cimport Domain
from fastbandit._core.linalg.dense cimport dot, nanmax

import numpy as np


cdef class RewardModel:
    """The abstract base of all reward models."""

    cdef int select_arm_set(self, Decision* decision, int64_t trial_index) except -1 nogil:
        raise NotImplementedError

    cdef int compute_mean(self, const Decision* decision, double* mean) except -1 nogil:
        raise NotImplementedError

    def compute_means(self, const double[:, ::1] points):
        """Return the mean reward at each row of `points`, which has shape (n, dim)."""
        cdef double[::1] means = np.empty(points.shape[0])
        cdef Decision decision
        cdef Py_ssize_t i
        for i in range(points.shape[0]):
            decision.x = <double*> &points[i, 0]
            decision.arm = i
            self.compute_mean(&decision, &means[i])
        return np.asarray(means)


cdef class PythonRewardModel(RewardModel):
    """The mean reward is a Python function of the action."""

    cdef object function
    cdef Domain domain

    def __init__(self, function, Domain domain, double best_mean):
        self.function = function
        self.domain = domain
        self.best_mean = best_mean
        self.requires_gil = True

    cdef int compute_mean(self, const Decision* decision, double* mean) except -1 nogil:
        with gil:
            mean[0] = as_float(self.function(self.domain.make_action(decision.x)), "the objective's value")
        return 0


cdef class NumbaRewardModel(RewardModel):
    """The mean reward is a Numba function of the point and of a non-empty vector of parameters."""

    cdef NumbaFunction function
    cdef const double[::1] parameters

    def __init__(self, NumbaFunction function, parameters, double best_mean):
        self.function = function
        self.parameters = parameters
        self.best_mean = best_mean

    cdef int compute_mean(self, const Decision* decision, double* mean) except -1 nogil:
        cdef Py_ssize_t parameter_count = self.parameters.shape[0]
        return call_numba_function(self.function, decision.x, &self.parameters[0], parameter_count, mean)


cdef class KernelRewardModel(RewardModel):
    """The mean reward is sum_j weights[j] kernel(x, centers[j])."""

    cdef Kernel kernel
    cdef const double[:, ::1] transposed_centers  # (dim, center_count)
    cdef const double[::1] weights
    cdef double[::1] kernel_values                # a buffer for kernel(x, centers[j])

    def __init__(self, Kernel kernel, centers, weights, double best_mean):
        self.kernel = kernel
        self.transposed_centers = np.ascontiguousarray(centers.T)
        self.weights = weights
        self.kernel_values = np.empty(len(weights))
        self.best_mean = best_mean
        self.requires_gil = kernel.requires_gil

    cdef int compute_mean(self, const Decision* decision, double* mean) except -1 nogil:
        cdef Py_ssize_t count = self.weights.shape[0]
        self.kernel.compute_row(
            decision.x, &self.transposed_centers[0, 0], count, count, &self.kernel_values[0],
        )
        mean[0] = dot(&self.kernel_values[0], &self.weights[0], count)
        return 0


cdef class TabularRewardModel(RewardModel):
    """Fixed arms with known means."""

    cdef const double[::1] means

    def __init__(self, means, double best_mean):
        self.means = means
        self.arm_means = &self.means[0]
        self.best_mean = best_mean


cdef class PooledArmsModel(RewardModel):
    """Time-varying arms that cycle through a pool of arm sets with known means."""

    cdef const double[:, :, ::1] features  # (set_count, arm_count, dim)
    cdef const double[:, ::1] means        # (set_count, arm_count)
    cdef const double[::1] best_means      # the largest mean of each set
    cdef const double[::1] max_norms       # the largest feature norm of each set

    def __init__(self, features, means, best_means, max_norms):
        self.features = features
        self.means = means
        self.best_means = best_means
        self.max_norms = max_norms
        self.has_varying_arms = True

    cdef int select_arm_set(self, Decision* decision, int64_t trial_index) except -1 nogil:
        cdef Py_ssize_t set_index = trial_index % self.features.shape[0]
        decision.arm_features = &self.features[set_index, 0, 0]
        decision.arm_count = self.features.shape[1]
        decision.max_arm_norm = self.max_norms[set_index]
        self.best_mean = self.best_means[set_index]
        self.arm_means = &self.means[set_index, 0]
        return 0


cdef class SampledArmsModel(RewardModel):
    """Time-varying arms that the Python function `sample_arm_set(rng)` draws, and `objective` evaluates."""

    cdef object sample_arm_set
    cdef object rng
    cdef RewardModel objective
    cdef Domain domain
    cdef object features          # this round's array, which owns the memory of `decision.arm_features`
    cdef const double[::1] means  # of its rows

    def __init__(self, sample_arm_set, rng, RewardModel objective, Domain domain):
        self.sample_arm_set = sample_arm_set
        self.rng = rng
        self.objective = objective
        self.domain = domain
        self.has_varying_arms = True
        self.requires_gil = True

    cdef int select_arm_set(self, Decision* decision, int64_t trial_index) except -1 nogil:
        with gil:
            self.features = self.domain.validate_arm_features(self.sample_arm_set(self.rng), decision)
            self.means = self.objective.compute_means(self.features)
        self.arm_means = &self.means[0]
        self.best_mean = nanmax(self.arm_means, decision.arm_count)
        return 0
