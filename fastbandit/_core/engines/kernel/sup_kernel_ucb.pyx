"""SupKernelUCB: phased elimination, in levels with decreasing widths and disjoint data.

A candidate's width is radius sqrt(variance), for its scaled variance under the current level's rewards.
Level s ends when all active widths are at most max_abs_mean / 2^s. The candidates are fixed, so a finished
level never changes, and only the current level's posterior is stored.
"""

cimport cython
from libc.math cimport INFINITY, ceil, ldexp, sqrt
from libc.stdint cimport int64_t, uint8_t

from fastbandit._core.common.memory cimport copy
from fastbandit._core.engines.kernel.base cimport MAX_REPEATS, KernelEngine, find_or_add_action
from fastbandit._core.gp.posterior cimport Posterior, add_rewards
from fastbandit._core.interface.domain cimport Domain
from fastbandit._core.interface.engine cimport Decision
from fastbandit._core.linalg.dense cimport argmax, nanmax

import numpy as np

from fastbandit._core.common.state import check_state, check_state_index

# The repeats of one selection divide the candidate's variance by at most 1 + this. It affects actions.
cdef double MAX_PRECISION_GAIN = 0.25

cdef enum:
    NO_LEVEL = 0    # in the metadata of a trial whose reward no level stores
    MAX_LEVEL = 64  # of a saved state; the largest horizon needs 27

ctypedef struct TrialMetadata:
    double level            # the level that stores the reward, or NO_LEVEL
    double candidate_index


@cython.final
cdef class SupKernelUCBEngine(KernelEngine):
    """Selection uses only `level_posterior`. The policy's predictions use `posterior`."""

    state_type = "sup_kernel_ucb"
    state_fields = {
        "posterior": "posterior",
        "level_posterior": "level_posterior",
        "level": "level",
        "is_active": "is_active",
        "pending_counts": "pending_counts",
        "is_exploiting": "is_exploiting",
        "selected_index": "selected_index",
        "remaining_repeats": "remaining_repeats",
        "tie_break_seed": "tie_break_seed",
    }

    cdef const double[:, ::1] candidate_inputs  # the kernel inputs of the candidates
    cdef readonly double radius
    cdef double max_abs_mean
    cdef double final_width                     # exploration ends when all active widths are at most this
    cdef double[::1] scores                     # scratch space, with -infinity for excluded candidates

    cdef public Py_ssize_t level
    cdef readonly Posterior level_posterior     # of the current level's rewards
    cdef public uint8_t[::1] is_active          # 0 for each eliminated candidate
    cdef public int64_t[::1] pending_counts     # of the current level's trials, for each candidate
    cdef public bint is_exploiting              # the selected candidate is then permanent

    # The selected candidate's index as a training point of each posterior; -1 until known.
    cdef Py_ssize_t posterior_index
    cdef Py_ssize_t level_posterior_index

    def __init__(
        self, Posterior posterior, Domain domain, candidates, *, has_arms, tie_break_seed, radius,
        max_abs_mean, horizon,
    ):
        super().__init__(posterior, domain, has_arms=has_arms, tie_break_seed=tie_break_seed)
        self.metadata_size = sizeof(TrialMetadata) // sizeof(double)
        self.candidates = candidates
        self.candidate_inputs = domain.to_kernel_inputs(candidates)
        self.radius = radius
        self.max_abs_mean = max_abs_mean
        self.final_width = max_abs_mean / sqrt(horizon)
        self.scores = np.empty(len(candidates))
        self.is_active = np.ones(len(candidates), np.uint8)
        self.pending_counts = np.zeros(len(candidates), np.int64)
        self._start_next_level()

    def rebuild_caches(self):
        KernelEngine.rebuild_caches(self)
        count = len(self.candidates)
        check_state(
            self.level_posterior.test_point_count == count, f"level_posterior must have {count} test points",
        )
        check_state_index(self.level, MAX_LEVEL + 1, "level", start=1)
        self._invalidate_posterior_indices()

    def check_trial_metadata(self, const double[::1] trial_metadata):
        cdef const TrialMetadata* metadata = <const TrialMetadata*> &trial_metadata[0]
        check_state_index(metadata.candidate_index, len(self.candidates), "a trial's candidate_index")

    cdef inline void _invalidate_posterior_indices(self) noexcept nogil:
        self.posterior_index = -1
        self.level_posterior_index = -1

    cdef int _start_next_level(self) except -1 with gil:
        level_posterior = Posterior(self.posterior.kernel, self.posterior.ridge)
        level_posterior.set_test_points(np.asarray(self.candidate_inputs))
        self.level_posterior = level_posterior
        self._invalidate_posterior_indices()
        self.pending_counts[:] = 0
        self.level += 1
        return 0

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        cdef TrialMetadata* metadata = <TrialMetadata*> trial_metadata
        if self.remaining_repeats <= 0 and not self.is_exploiting:
            self._select_candidate()
        copy(&self.candidates[self.selected_index, 0], decision.x, self.domain.dim)
        decision.arm = self.selected_index if self.has_arms else -1
        metadata.candidate_index = self.selected_index
        if self.is_exploiting:
            metadata.level = NO_LEVEL
        else:
            metadata.level = self.level
            self.remaining_repeats -= 1
            self.pending_counts[self.selected_index] += 1
        return 0

    cdef int _select_candidate(self) except -1 nogil:
        """Advance to the first level that needs more data and explore it, or else start exploiting."""
        cdef Py_ssize_t i, count = self.candidates.shape[0]
        cdef double max_width, level_width, target_width, max_ucb
        while True:
            self.level_posterior.sync()
            self._invalidate_posterior_indices()
            self._compute_scores(0)
            max_width = nanmax(&self.scores[0], count)
            level_width = ldexp(self.max_abs_mean, -self.level)
            target_width = max(level_width, self.final_width)
            if max_width > target_width:
                self._select_widest(target_width)
                return 0
            self._compute_scores(1)
            if not max_width > self.final_width:
                self.selected_index = argmax(&self.scores[0], count, self.tie_break_seed)
                self.is_exploiting = True
                return 0
            max_ucb = nanmax(&self.scores[0], count)
            for i in range(count):
                self.is_active[i] = self.scores[i] >= max_ucb - 2 * level_width
            self._start_next_level()

    cdef void _compute_scores(self, double mean_weight) noexcept nogil:
        """Set each active candidate's score to its width if `mean_weight` is 0, or its UCB if it is 1."""
        cdef double width
        cdef Py_ssize_t i
        for i in range(self.candidates.shape[0]):
            if self.is_active[i]:
                width = self.radius * sqrt(self.level_posterior.variances[i])
                self.scores[i] = mean_weight * self.level_posterior.means[i] + width
            else:
                self.scores[i] = -INFINITY

    cdef void _select_widest(self, double target_width) noexcept nogil:
        """Select the highest variance after pending trials, given the widths in `scores`.

        The choice does not depend on any reward, which the level's confidence bound requires.
        """
        cdef Py_ssize_t i, count = self.candidates.shape[0]
        for i in range(count):
            if self.scores[i] > target_width:
                self.scores[i] = 1 / (1 / self.level_posterior.variances[i] + self.pending_counts[i])
            else:
                self.scores[i] = -INFINITY
        self.selected_index = argmax(&self.scores[0], count, self.tie_break_seed + self.level)
        cdef double precision = 1 / self.scores[self.selected_index]
        cdef double target_precision = (self.radius / target_width) ** 2
        self.remaining_repeats = <int64_t> max(
            1.0, min(MAX_PRECISION_GAIN * precision, ceil(target_precision - precision), MAX_REPEATS),
        )

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        cdef const TrialMetadata* metadata = <const TrialMetadata*> trial_metadata
        cdef Py_ssize_t candidate_index = <Py_ssize_t> metadata.candidate_index
        cdef const double* kernel_input = &self.candidate_inputs[candidate_index, 0]
        cdef bint is_selected = candidate_index == self.selected_index
        cdef Py_ssize_t index = self.posterior_index
        cdef Py_ssize_t level_index = self.level_posterior_index
        if index < 0 or not is_selected:
            index = self.posterior.find_or_add_point(kernel_input)
        if metadata.level == self.level:
            if level_index < 0 or not is_selected:
                level_index = self.level_posterior.find_or_add_point(kernel_input)
            add_rewards(self.level_posterior, level_index, 1, reward)
            self.pending_counts[candidate_index] -= 1
        add_rewards(self.posterior, index, 1, reward)
        if is_selected:
            self.posterior_index = index
            self.level_posterior_index = level_index
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        cdef const TrialMetadata* metadata = <const TrialMetadata*> trial_metadata
        if metadata.level == self.level:
            self.pending_counts[<Py_ssize_t> metadata.candidate_index] -= 1
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        add_rewards(self.posterior, find_or_add_action(self, self.posterior, decision.x), 1, reward)
        return 0
