"""GP-UCB over a finite set of candidates, which are the test points of the posterior.

A *selection* is one maximization of the UCB index. Its candidate is repeated for `remaining_repeats` rounds
under rare switching, and then for as long as a certificate proves that it is still the argmax. The posterior
is synced only at the next selection.

Pending trials count as *fantasies*: observations in a second posterior, of which only the variances are used.
"""

cimport cython
from libc.math cimport floor, sqrt
from libc.stdint cimport int64_t

from fastbandit._core.common.limits cimport MIN_DIVISOR
from fastbandit._core.common.memory cimport copy
from fastbandit._core.confidence.radius cimport Radius, compute_radius, compute_radius_step
from fastbandit._core.engines.kernel.base cimport MAX_REPEATS, KernelEngine, find_or_add_action
from fastbandit._core.gp.posterior cimport Posterior, add_rewards
from fastbandit._core.interface.domain cimport Domain
from fastbandit._core.interface.engine cimport Decision
from fastbandit._core.ucb.certificate cimport is_argmax_unchanged
from fastbandit._core.ucb.ranking cimport Ranking

import numpy as np

from fastbandit._core.common.state import check_state
from fastbandit._core.linalg.lapack import limit_blas_threads

# A new argmax with a larger variance is rarely repeated, so it gets no certificate. This affects speed, and
# actions only through rounding and ties.
cdef double MAX_CERTIFIED_VARIANCE = 1.0 / 256

ctypedef struct TrialMetadata:
    double selection_id  # of the selection that chose the trial's action


@cython.final
cdef class GPUCBEngine(KernelEngine):
    """`candidates` is None on time-varying arms, and `refiner` is None unless the space is a box.

    The refiner's methods take arrays and numbers, and return values that the engine applies.
    """

    state_type = "gp_ucb"
    state_fields = {
        "posterior": "posterior",
        "fantasy_posterior": "fantasy_posterior",
        "has_fantasies": "has_fantasies",
        "pending_count": "pending_count",
        "candidates": "candidates",
        "tie_break_seed": "tie_break_seed",
        "round_count": "round_count",
        "next_refinement_round": "next_refinement_round",
        "selection_id": "selection_id",
        "selected_index": "selected_index",
        "remaining_repeats": "remaining_repeats",
        "has_certificate": "has_certificate",
        "deferred_count": "deferred_count",
        "deferred_residual": "deferred_residual",
    }
    variable_length_fields = ("candidates",)

    cdef Radius radius
    cdef double max_precision_gain             # repeats may divide a variance by at most 1 + this
    cdef bint has_varying_arms
    cdef object refiner
    cdef public int64_t round_count            # the number of calls of `choose`
    cdef public int64_t next_refinement_round

    cdef readonly Posterior fantasy_posterior  # of all rewards and pending trials, while `has_fantasies`
    cdef public bint has_fantasies
    cdef public int64_t pending_count

    # The current selection.
    cdef Ranking ranking
    cdef public int64_t selection_id           # the number of selections so far
    cdef Py_ssize_t posterior_index            # the candidate's index as a training point; -1 until known
    cdef double radius_step                    # the most that one of its rewards adds to the radius
    cdef public bint has_certificate           # cleared by data at any other point
    cdef public double deferred_count          # the number of rewards since the certificate was computed
    cdef public double deferred_residual       # their sum of differences from the posterior mean

    def __init__(
        self, Posterior posterior, Domain domain, candidates, *, has_arms, tie_break_seed, radius, switching,
        refiner,
    ):
        super().__init__(posterior, domain, has_arms=has_arms, tie_break_seed=tie_break_seed)
        self.metadata_size = sizeof(TrialMetadata) // sizeof(double)
        self.radius = radius
        self.max_precision_gain = switching**2 - 1
        self.has_varying_arms = candidates is None
        self.requires_gil = self.requires_gil or self.has_varying_arms
        self.refiner = refiner
        self.fantasy_posterior = Posterior(posterior.kernel, posterior.ridge)
        self.posterior_index = -1
        # In the other cases, too few updates would amortize the cost of building the matrix.
        posterior.allow_dense_covariance = switching == 1 and not self.has_varying_arms
        self._set_candidates(np.zeros((1, domain.dim)) if self.has_varying_arms else candidates)

    def rebuild_caches(self):
        KernelEngine.rebuild_caches(self)
        count = len(self.candidates)
        if self.has_arms and not self.has_varying_arms:
            check_state(count == self.ranking.size, f"candidates must have {self.ranking.size} rows", count)
        check_state(self.posterior.test_point_count == count, f"posterior must have {count} test points")
        check_state(
            not self.has_fantasies or self.fantasy_posterior.test_point_count == count,
            f"fantasy_posterior must have {count} test points",
        )
        check_state(self.pending_count >= 0, "pending_count must not be negative", self.pending_count)
        self.ranking = Ranking(count)
        self.posterior_index = -1
        if self.has_certificate:
            self._maximize_index()
            self._compute_certificate()

    def _set_candidates(self, candidates):
        """Replace the candidates, and end the current selection."""
        candidates = np.array(candidates, order="C")
        test_points = self.domain.to_kernel_inputs(candidates)
        self.posterior.set_test_points(test_points)
        if self.has_fantasies:
            self.fantasy_posterior.set_test_points(test_points)
        self.candidates = candidates
        self.ranking = Ranking(len(candidates))
        self.selected_index = 0
        self.remaining_repeats = 0
        self.has_certificate = False

    def _refine_candidates(self):
        """Evaluate the refiner's proposals, and adopt the candidates that it returns."""
        cdef Posterior posterior = self.posterior
        radius = compute_radius(&self.radius, posterior.log_det_ratio, 0)
        candidates = np.array(self.candidates)
        means = np.array(posterior.means)
        bonuses = radius * np.sqrt(posterior.variances)
        with limit_blas_threads():
            proposals = self.refiner.sample_proposals(candidates, means, bonuses)
            proposal_means, proposal_stds, _ = posterior.predict(self.domain.to_kernel_inputs(proposals))
            proposal_ucbs = proposal_means + radius * proposal_stds / sqrt(posterior.ridge)
            refined = self.refiner.select_candidates(candidates, means, bonuses, proposals, proposal_ucbs)
            if refined is not None:
                self._set_candidates(refined)

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        if self.remaining_repeats <= 0 and not self._is_selection_certified():
            self._select_candidate(decision)
        copy(&self.candidates[self.selected_index, 0], decision.x, self.domain.dim)
        if self.has_fantasies:
            self._add_fantasies(decision.x, 1)
        decision.arm = self.selected_index if self.has_arms else -1
        (<TrialMetadata*> trial_metadata).selection_id = self.selection_id
        self.remaining_repeats -= 1
        self.round_count += 1
        self.pending_count += 1
        return 0

    cdef inline bint _is_refinement_due(self) noexcept nogil:
        return self.refiner is not None and self.round_count >= self.next_refinement_round

    cdef inline bint _is_selection_certified(self) noexcept nogil:
        """Return whether a new selection would provably choose the same candidate."""
        if not self.has_certificate or self.pending_count != 0 or self._is_refinement_due():
            return False
        cdef double radius_change = self.deferred_count * self.radius_step
        return is_argmax_unchanged(
            &self.ranking.best, self.deferred_count, self.deferred_residual, radius_change,
        )

    cdef int _select_candidate(self, const Decision* decision) except -1 nogil:
        self.has_certificate = False
        self._sync_posteriors()
        if self.has_varying_arms:
            with gil:
                self._set_candidates(
                    <double[:decision.arm_count, :self.domain.dim]> <double*> decision.arm_features
                )
        elif self._is_refinement_due():
            with gil:
                if self.posterior.point_count:
                    self._refine_candidates()
                self.next_refinement_round = self.refiner.compute_next_round(self.round_count)

        cdef Py_ssize_t previous_index = self.selected_index
        self.selection_id += 1
        self.posterior_index = -1
        self.deferred_count = 0
        self.deferred_residual = 0
        self._maximize_index()
        if self.has_varying_arms:
            return 0
        cdef double variance = self.ranking.best.variance
        self.remaining_repeats = <int64_t> min(floor(self.max_precision_gain / variance), MAX_REPEATS)
        if self.refiner is not None:
            self.remaining_repeats = min(
                self.remaining_repeats, self.next_refinement_round - self.round_count,
            )
        cdef bint may_repeat = self.selected_index == previous_index or variance < MAX_CERTIFIED_VARIANCE
        if may_repeat and not self.has_fantasies:
            self._compute_certificate()
        return 0

    cdef inline int _sync_posteriors(self) except -1 nogil:
        self.posterior.sync()
        if self.pending_count and not self.has_fantasies:
            with gil:
                self.fantasy_posterior.copy_from(self.posterior)
            # None was pending at the last selection, so all pending trials have its candidate.
            self._add_fantasies(&self.candidates[self.selected_index, 0], self.pending_count)
            self.has_fantasies = True
        if self.has_fantasies:
            self.fantasy_posterior.sync()
        return 0

    cdef void _maximize_index(self) noexcept nogil:
        cdef const double* variances = (
            &self.fantasy_posterior.variances[0] if self.has_fantasies else &self.posterior.variances[0]
        )
        cdef double log_det_ratio = self.posterior.log_det_ratio
        cdef double radius = compute_radius(&self.radius, log_det_ratio, 0)
        self.ranking.select_argmax(
            &self.posterior.means[0], variances, radius, self.tie_break_seed + self.selection_id,
        )
        self.selected_index = self.ranking.best.candidate_index
        self.ranking.best.variance = max(self.ranking.best.variance, MIN_DIVISOR)
        self.radius_step = compute_radius_step(&self.radius, log_det_ratio, 0, self.ranking.best.variance)

    cdef int _compute_certificate(self) except -1 nogil:
        # The posterior caches this query, and reuses it to sync the candidate's rewards.
        self.domain.point_to_kernel_input(&self.candidates[self.selected_index, 0], &self.kernel_input[0])
        self.posterior.set_query_point(&self.kernel_input[0])
        self.ranking.certify_argmax(&self.posterior.query_covariances[0])
        self.has_certificate = True
        return 0

    cdef inline int _add_fantasies(self, const double* x, double count) except -1 nogil:
        add_rewards(self.fantasy_posterior, find_or_add_action(self, self.fantasy_posterior, x), count, 0)
        return 0

    cdef inline void _remove_pending(self) noexcept nogil:
        self.pending_count = max(self.pending_count - 1, 0)
        self.has_fantasies = self.has_fantasies and self.pending_count > 0

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        if (<const TrialMetadata*> trial_metadata).selection_id == self.selection_id:
            if self.posterior_index < 0:
                self.posterior_index = find_or_add_action(self, self.posterior, decision.x)
            add_rewards(self.posterior, self.posterior_index, 1, reward)
            if self.has_certificate:
                self.deferred_count += 1
                self.deferred_residual += reward - self.ranking.best.mean
        else:
            add_rewards(self.posterior, find_or_add_action(self, self.posterior, decision.x), 1, reward)
            self.has_certificate = False
        self._remove_pending()
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        if self.has_fantasies:
            self._add_fantasies(decision.x, -1)
        self._remove_pending()
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        # The fantasy posterior has a superset of the training points, so it reaches a size limit first.
        if self.has_fantasies:
            self._add_fantasies(decision.x, 1)
        add_rewards(self.posterior, find_or_add_action(self, self.posterior, decision.x), 1, reward)
        self.remaining_repeats = 0
        self.has_certificate = False
        return 0
