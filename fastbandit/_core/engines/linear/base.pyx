"""The abstract UCB engine over a confidence ellipsoid. `base.pxd` states the contract."""

from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.linalg.dense cimport apply_inverse
from fastbandit._core.linalg.rank_one cimport sherman_morrison

import numpy as np

# The smallest 1 + weight * variance when a fantasy is removed, so that rounding cannot make the matrix
# indefinite. It affects actions only where the removal cancels nearly all digits.
cdef double MIN_DETERMINANT_RATIO = 1e-12


ctypedef struct TrialMetadata:
    double trial_number     # the value of `trial_count` after the trial was issued
    double expected_weight  # the weight of its fantasy


cdef class LinearUCBEngine(Engine):
    """Updates the ellipsoid and tracks pending trials. A subclass finds the argmax."""

    state_fields = {
        "ellipsoid": "ellipsoid",
        "fantasy_inverse_sqrt": "fantasy_inverse_sqrt",
        "trial_count": "trial_count",
        "fantasy_count": "fantasy_count",
        "has_query_trial": "has_query_trial",
        "expected_weight": "expected_weight",
        "tie_break_seed": "tie_break_seed",
    }

    def __init__(self, Ellipsoid ellipsoid, tie_break_seed):
        self.ellipsoid = ellipsoid
        self.dim = ellipsoid.dim
        self.tie_break_seed = tie_break_seed
        self.metadata_size = sizeof(TrialMetadata) // sizeof(double)
        self.reward_support = ellipsoid.reward_support
        self.requires_gil = ellipsoid.requires_gil
        self.fantasy_inverse_sqrt = np.zeros((self.dim, self.dim))
        self.whitened, self.inverse_times_x = np.empty((2, self.dim))

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        cdef TrialMetadata* metadata = <TrialMetadata*> trial_metadata
        if self.has_query_trial:
            self._convert_query_trial()
        self.select_arm(decision)
        self.trial_count += 1
        self.has_query_trial = True
        metadata.trial_number = self.trial_count
        metadata.expected_weight = self.expected_weight
        return 0

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        cdef const TrialMetadata* metadata = <const TrialMetadata*> trial_metadata
        if self.fantasy_count:
            return self._add_observation(decision.x, reward, metadata.expected_weight, 1)
        cdef int status = self.learn_at_query_point(reward)
        self.has_query_trial = False
        return status

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        cdef const TrialMetadata* metadata = <const TrialMetadata*> trial_metadata
        if self.fantasy_count == 0 or (self.has_query_trial and metadata.trial_number == self.trial_count):
            self.has_query_trial = False
        else:
            if self.has_query_trial:
                self._convert_query_trial()
            self.fantasy_count = max(self.fantasy_count - 1, 0)
            self.add_fantasy(decision.x, -metadata.expected_weight)
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        return self._add_observation(decision.x, reward, 0, 0)

    cdef int select_arm(self, Decision* decision) except -1 nogil:
        raise NotImplementedError

    cdef void set_query_point(self, const double* x) noexcept nogil:
        self.ellipsoid.set_query_point(x)

    cdef void flush_updates(self) noexcept nogil:
        self.ellipsoid.flush_updates()

    cdef int learn_at_query_point(self, double reward) except -1 nogil:
        self.ellipsoid.add_observation(reward)
        self.flush_updates()
        return 0

    cdef void reset_fantasies(self) noexcept nogil:
        copy(&self.ellipsoid.inverse_sqrt[0, 0], &self.fantasy_inverse_sqrt[0, 0], self.dim * self.dim)

    cdef double add_fantasy(self, const double* x, double weight) noexcept nogil:
        cdef double variance_step = 0
        if weight:
            _update_fantasy_matrix(self, x, weight, &variance_step)
        return variance_step

    cdef void _convert_query_trial(self) noexcept nogil:
        """Make the pending trial at the query point a fantasy, so that the query point can change."""
        if self.ellipsoid.deferred_weight or self.ellipsoid.deferred_residual:
            self.flush_updates()
        if self.fantasy_count == 0:
            self.reset_fantasies()
        self.add_fantasy(&self.ellipsoid.query_point[0], self.expected_weight)
        self.fantasy_count += 1
        self.has_query_trial = False

    cdef int _add_observation(
        self, const double* x, double reward, double fantasy_weight, int resolved_count,
    ) except -1 nogil:
        """Add a reward at any x. It replaces `resolved_count` (0 or 1) fantasies of `fantasy_weight`."""
        if self.has_query_trial:
            self._convert_query_trial()
        elif self.ellipsoid.deferred_weight or self.ellipsoid.deferred_residual:
            self.flush_updates()
        self.set_query_point(x)
        self.ellipsoid.add_observation(reward)
        cdef double weight = self.ellipsoid.deferred_weight
        cdef bint was_refitted = self.ellipsoid.was_refitted
        self.flush_updates()
        self.ellipsoid.was_refitted = False
        self.fantasy_count = max(self.fantasy_count - resolved_count, 0)
        if self.fantasy_count and was_refitted:
            self.reset_fantasies()
        elif self.fantasy_count:
            self.add_fantasy(x, weight - fantasy_weight)
        return 0


cdef Vectorized _update_fantasy_matrix(
    LinearUCBEngine self, const double* x, double weight, double* variance_step,
) noexcept nogil:
    cdef double* inverse_sqrt = &self.fantasy_inverse_sqrt[0, 0]
    cdef double variance = apply_inverse(
        inverse_sqrt, x, self.dim, &self.whitened[0], &self.inverse_times_x[0]
    )
    weight = max(weight, (MIN_DETERMINANT_RATIO - 1) / variance)
    sherman_morrison(inverse_sqrt, &self.whitened[0], &self.inverse_times_x[0], variance, weight, self.dim)
    variance_step[0] = weight / (1 + weight * variance)
