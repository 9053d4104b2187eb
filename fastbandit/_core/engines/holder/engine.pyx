"""Algorithms 1 and 2: a misspecified linear UCB in each bin, and the bin with the highest index.

Rewards are measured from `centre`. Those at a point that is no candidate are *strays*: they enter the
misspecification sum of `indices.pxd` through its Cauchy-Schwarz bound, sqrt(strays) |x|.
"""

from libc.math cimport INFINITY, log, sqrt

from fastbandit._core.common.branch_hints cimport likely
from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.confidence.radius cimport compute_radius, compute_radius_step
from fastbandit._core.interface.engine cimport REPEAT_ACTION
from fastbandit._core.linalg.dense cimport apply_inverse, dot, whiten
from fastbandit._core.linalg.panels cimport copy_strided, get_panel_offset, round_up_to_panel
from fastbandit._core.linalg.rank_one cimport sherman_morrison, update_ridge
from fastbandit._core.ucb.certificate cimport (
    MAX_VARIANCE_REDUCTION, invalidate_certificate, is_argmax_unchanged, tighten_certificate,
)

import numpy as np

from fastbandit._core.common.memory import aligned_zeros
from fastbandit._core.common.state import check_state, check_state_index


cdef class MisspecifiedEngine(Engine):
    """The trial metadata is a bin and a candidate."""

    state_fields = {
        "roots": "roots",
        "thetas": "thetas",
        "gains": "gains",
        "counts": "counts",
        "sums": "sums",
        "strays": "strays",
        "open": "open",
        "inherited": "inherited",
        "streak_count": "streak_count",
        "streak_residual": "streak_residual",
        "asked": "asked",
        "salt": "salt",
    }
    variable_length_fields = ("inherited",)

    def __init__(self, Tiling tiling, *, roots, double epsilon, double centre, radius, bint visit_all, salt):
        """With `visit_all`, every bin is tried once before any is tried twice."""
        self.tiling, self.epsilon, self.centre, self.radius = tiling, epsilon, centre, radius
        self.visit_all, self.salt, self.metadata_size = visit_all, salt, 2
        self.rows, (self.size, self.terms) = tiling.features, tiling.features.shape
        cdef Py_ssize_t bins = tiling.bins, size = self.size, terms = self.terms
        self.panels = aligned_zeros(round_up_to_panel(size) * terms)
        for j in range(size):
            copy_strided(&self.rows[j, 0], 1, &self.panels[get_panel_offset(j, terms)], 8, terms)

        self.roots = np.zeros((bins, terms, terms)) + roots
        self.thetas = np.zeros((bins, terms))
        self.counts, self.sums, self.open = np.zeros((3, bins, size))
        self.gains, self.strays = np.zeros((2, bins))
        self.inherited = np.empty((0, 2 + tiling.dim))

        self.verdict_bytes = np.zeros(bins * sizeof(Verdict), np.uint8)
        self.verdicts = <Verdict*> &self.verdict_bytes[0]
        self.indices, self.action = Indices(terms, size, epsilon), aligned_zeros(tiling.dim)
        self.point, self.whitened, self.direction, self.theta = np.empty((4, terms))
        self.root, self.weights = np.empty((terms, terms)), np.empty(size)
        self.top_decision.x = &self.action[0]
        MisspecifiedEngine.rebuild_caches(self)

    def rebuild_caches(self):
        counts, open, bins = np.asarray(self.counts), np.asarray(self.open), self.tiling.bins
        least = min(counts.min(), open.min(), np.asarray(self.strays).min(), self.streak_count)
        check_state(least >= 0, "a count is negative")
        self.played, self.awaited, self.waiting = counts.sum(axis=1), open.sum(axis=1), open.sum()
        self.heap = IndexedHeap(np.arange(0.0, -bins, -1), self.salt)
        self.changed, self.changes, self.listed = np.arange(bins), bins, np.ones(bins, np.uint8)
        if self.asked or self.streak_count:
            self._crown()

    def check_trial_metadata(self, trial_metadata):
        check_state_index(trial_metadata[0], self.tiling.bins, "a trial's bin")
        check_state_index(trial_metadata[1], self.size, "a trial's candidate")
        # Another build may round a tie the other way. Trials come oldest first, so the last one names
        # the leader that was asked.
        if self.asked and not self.streak_count:
            self._crown()
            if (trial_metadata[0], trial_metadata[1]) != (self.top_bin, self.top.leader.candidate_index):
                self.top_bin, self.top.leader.candidate_index = int(trial_metadata[0]), int(trial_metadata[1])
                invalidate_certificate(&self.top.leader.certificate)
                self.place()

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        if self.asked:
            self._settle()
        if self.changes:
            self._crown()
        self.asked = True
        copy(self.top_decision.x, decision.x, self.action.shape[0])
        decision.arm = self.top_decision.arm
        trial_metadata[0], trial_metadata[1] = self.top_bin, self.top.leader.candidate_index
        return 0

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        if not answers_leader(self, trial_metadata):
            self._close(trial_metadata, 1, reward - self.centre)
            return 0
        self.asked = False
        self.streak_count += 1
        self.streak_residual += reward - self.centre - self.top.leader.mean
        if likely(is_argmax_unchanged(&self.top.leader, self.streak_count, self.streak_residual, 0)):
            return REPEAT_ACTION if self.waiting == 0 else 0
        self._settle()
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        if answers_leader(self, trial_metadata):
            self.asked = False
        else:
            self._close(trial_metadata, 0, 0)
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        self._settle()
        if decision.arm >= 0:
            self._record(0, decision.arm, 1, reward - self.centre)
        else:
            self._record_stray(self.tiling.locate(decision.x), decision.x, 1, reward - self.centre)
        return 0

    cdef void _close(self, const double* trial_metadata, double count, double total) noexcept nogil:
        cdef Py_ssize_t bin = <Py_ssize_t> trial_metadata[0], candidate = <Py_ssize_t> trial_metadata[1]
        self._take_back(bin, candidate)
        self._record(bin, candidate, count, total)

    cdef void _take_back(self, Py_ssize_t bin, Py_ssize_t candidate) noexcept nogil:
        self._settle()
        cdef double closed = min(self.open[bin, candidate], 1)
        self.open[bin, candidate] -= closed
        self.awaited[bin] -= closed
        self.waiting -= 1

    cdef void _settle(self) noexcept nogil:
        """Write the streak, and the leader's open trial, into its bin."""
        cdef double count = self.streak_count
        if count == 0 and not self.asked:
            return
        cdef double total = _streak_total(self)
        self.open[self.top_bin, self.top.leader.candidate_index] += self.asked
        self.awaited[self.top_bin] += self.asked
        self.waiting += self.asked
        self.asked, self.streak_count, self.streak_residual = False, 0, 0
        self._record(self.top_bin, self.top.leader.candidate_index, count, total)

    cdef void _record(self, Py_ssize_t bin, Py_ssize_t candidate, double count, double total) noexcept nogil:
        self.counts[bin, candidate] += count
        self.sums[bin, candidate] += total
        self.played[bin] += count
        self.absorb(bin, &self.rows[candidate, 0], count, total)

    cdef void _record_stray(self, Py_ssize_t bin, const double* x, double count, double total) noexcept nogil:
        if bin >= 0:
            self.tiling.expand(bin, x, &self.point[0])
            self.strays[bin] += count
            self.absorb(bin, &self.point[0], count, total)

    cdef void absorb(self, Py_ssize_t bin, const double* x, double count, double total) noexcept nogil:
        if count:
            _absorb(self, &self.roots[bin, 0, 0], &self.thetas[bin, 0], &self.gains[bin], x, count, total)
        if not self.listed[bin]:
            self.changed[self.changes], self.listed[bin] = bin, True
            self.changes += 1

    cdef double multiplier(self, Py_ssize_t bin, double gain, double played) noexcept nogil:
        """Of a width, in the index."""
        cdef double strays = self.strays[bin]
        return compute_radius(&self.radius, gain, played + strays) + self.epsilon * sqrt(strays)

    cdef void judge(self, Py_ssize_t bin) noexcept nogil:
        self.judge_among(bin, &self.panels[0], self.size, &self.counts[bin, 0], &self.open[bin, 0])

    cdef void judge_among(
        self, Py_ssize_t bin, const double* panels, Py_ssize_t size, const double* counts, const double* open,
    ) noexcept nogil:
        cdef double gain = self.gains[bin], played = self.played[bin], awaited = self.awaited[bin]
        cdef double visits = played + self.strays[bin], variance
        cdef Verdict* verdict = &self.verdicts[bin]
        cdef Model model = Model(
            panels=panels, size=size, root=&self.roots[bin, 0, 0], theta=&self.thetas[bin, 0], counts=counts,
            visits=played + awaited, radius=self.multiplier(bin, gain, played), salt=self.salt + 1 + bin,
            may_streak=visits > 0 and awaited == 0,
        )
        if awaited:
            _expect_open_trials(self, &model, open)
        self.indices.rank(&model, verdict)
        if self.visit_all and visits + awaited == 0:
            verdict.leader.ucb_index = INFINITY
        variance, verdict.radius_step = verdict.leader.variance, 0
        if verdict.leader.certificate.variance_coefficient < INFINITY:
            verdict.radius_step = compute_radius_step(&self.radius, gain, visits, variance)
            verdict.radius_step /= variance * (1 - MAX_VARIANCE_REDUCTION)

    cdef void place(self) noexcept nogil:
        self.tiling.place(self.top_bin, self.top.leader.candidate_index, &self.top_decision)

    cdef void _crown(self) noexcept nogil:
        """Judge the bins that have changed, and start a streak for the best candidate of the best bin."""
        cdef Py_ssize_t bin
        for i in range(self.changes):
            bin = self.changed[i]
            self.judge(bin)
            self.heap.update(bin, self.verdicts[bin].leader.ucb_index)
            self.listed[bin] = False
        self.changes = 0
        self.top_bin = self.heap.items[0]
        self.top = self.verdicts[self.top_bin]
        cdef double runner_up = max(self.heap.keys[1], self.heap.keys[2])
        tighten_certificate(&self.top.leader, runner_up, self.top.bias_step)
        # The radius grows no faster than the variance shrinks, so one term of the fence can hold both.
        if self.top.radius_step:
            self.top.leader.certificate.variance_coefficient += (
                self.top.leader.certificate.radius_coefficient * self.top.radius_step
            )
        self.top.leader.certificate.radius_coefficient = 0
        self.place()

    cdef double _view(self, Py_ssize_t bin) noexcept nogil:
        """Show `indices` a bin's model, streak included, and return the multiplier of a width."""
        cdef double gain = self.gains[bin], streak = self.streak_count if bin == self.top_bin else 0
        cdef Py_ssize_t leader = self.top.leader.candidate_index
        cdef Model model
        model.panels, model.size = &self.panels[0], self.size
        model.root, model.theta, model.counts = &self.root[0, 0], &self.theta[0], &self.weights[0]
        copy(&self.roots[bin, 0, 0], &self.root[0, 0], self.terms * self.terms)
        copy(&self.thetas[bin, 0], &self.theta[0], self.terms)
        copy(&self.counts[bin, 0], &self.weights[0], self.size)
        if streak:
            x = &self.rows[leader, 0]
            _absorb(self, &self.root[0, 0], &self.theta[0], &gain, x, streak, _streak_total(self))
            self.weights[leader] += streak
        self.indices.view(&model)
        return self.multiplier(bin, gain, self.played[bin] + streak)

    def describe(self, const double[:, ::1] points):
        """For each point: the estimate, the width |x|, and the half-length of its interval."""
        cdef double[:, ::1] out = np.empty((3, points.shape[0]))
        cdef Py_ssize_t[::1] bins = np.empty(points.shape[0], np.intp)
        cdef Py_ssize_t row, viewed = -1
        cdef double radius = 0, width, bias
        for row in range(points.shape[0]):
            bins[row] = self.tiling.locate(&points[row, 0])
        cdef Py_ssize_t[::1] order = np.argsort(bins)
        for row in order:
            if bins[row] < 0:
                out[0, row], out[1, row], out[2, row] = self.centre, INFINITY, INFINITY
                continue
            if bins[row] != viewed:
                viewed = bins[row]
                radius = self._view(viewed)
            self.tiling.expand(viewed, &points[row, 0], &self.point[0])
            width = sqrt(whiten(&self.root[0, 0], &self.point[0], self.terms, &self.whitened[0]))
            bias = self.indices.sum_at(&self.whitened[0])
            out[0, row] = self.centre + dot(&self.point[0], &self.theta[0], self.terms)
            out[1, row] = width
            out[2, row] = radius * width + self.epsilon * (bias + 1)
        return np.asarray(out)

    def finalists(self):
        """The coordinates of the candidate with the highest lower bound, among bins with data."""
        cdef Py_ssize_t bin, candidate, best_bin = 0, best_candidate = 0
        cdef double radius, low, best = -INFINITY
        for bin in np.flatnonzero(self.visits()):
            radius = self._view(bin)
            for candidate in range(self.size):
                low = self.indices.means[candidate] - radius * self.indices.widths[candidate]
                if low > best:
                    whiten(&self.root[0, 0], &self.rows[candidate, 0], self.terms, &self.whitened[0])
                    low -= self.epsilon * self.indices.sum_at(&self.whitened[0])
                if low > best:
                    best, best_bin, best_candidate = low, bin, candidate
        return self.tiling.action(best_bin, best_candidate)[None]

    def visits(self):
        """How many rewards each bin has had."""
        visits = np.add(self.played, self.strays)
        visits[self.top_bin] += self.streak_count
        return visits

    def bequest(self):
        """Every asked-for reward so far, inherited ones too, as rows of (count, mean reward, x)."""
        cdef double[:, ::1] counts = np.array(self.counts), sums = np.array(self.sums)
        counts[self.top_bin, self.top.leader.candidate_index] += self.streak_count
        sums[self.top_bin, self.top.leader.candidate_index] += _streak_total(self)
        cdef Py_ssize_t[::1] cells = np.flatnonzero(counts)
        cdef double[:, ::1] own = np.empty((cells.shape[0], 2 + self.tiling.dim))
        cdef Py_ssize_t row, bin, candidate
        cdef Decision decision
        for row in range(cells.shape[0]):
            bin, candidate, decision.x = cells[row] // self.size, cells[row] % self.size, &own[row, 2]
            own[row, 0] = counts[bin, candidate]
            own[row, 1] = self.centre + sums[bin, candidate] / counts[bin, candidate]
            self.tiling.place(bin, candidate, &decision)
        return np.concatenate([self.inherited, own])

    def inherit(self, const double[:, ::1] bequest):
        cdef Py_ssize_t row
        cdef const double* x
        self.inherited = np.array(bequest)
        for row in range(bequest.shape[0]):
            x, count = &bequest[row, 2], bequest[row, 0]
            self._record_stray(self.tiling.locate(x), x, count, count * (bequest[row, 1] - self.centre))


cdef inline double _streak_total(MisspecifiedEngine self) noexcept nogil:
    return self.streak_residual + self.streak_count * self.top.leader.mean


cdef inline void _absorb_sized(
    MisspecifiedEngine self, double* root, double* theta, double* gain, const double* x, double count,
    double total, Py_ssize_t terms,
) noexcept nogil:
    cdef double variance = apply_inverse(root, x, terms, &self.whitened[0], &self.direction[0])
    cdef double residual = total - count * dot(x, theta, terms)
    update_ridge(root, theta, &self.whitened[0], &self.direction[0], variance, count, residual, terms)
    gain[0] += log(1 + count * variance)


cdef Vectorized _absorb(
    MisspecifiedEngine self, double* root, double* theta, double* gain, const double* x, double count,
    double total,
) noexcept nogil:
    """Add `count` rewards at x that sum to `total`. The commonest sizes are spelled out, to be unrolled."""
    if self.terms == 1:
        _absorb_sized(self, root, theta, gain, x, count, total, 1)
    elif self.terms == 2:
        _absorb_sized(self, root, theta, gain, x, count, total, 2)
    elif self.terms == 3:
        _absorb_sized(self, root, theta, gain, x, count, total, 3)
    elif self.terms == 4:
        _absorb_sized(self, root, theta, gain, x, count, total, 4)
    else:
        _absorb_sized(self, root, theta, gain, x, count, total, self.terms)


cdef Vectorized _expect_open_trials(MisspecifiedEngine self, Model* model, const double* open) noexcept nogil:
    """Give the model the root and the counts that it will have when its open trials are told."""
    cdef double* root = &self.root[0, 0]
    cdef double* whitened = &self.whitened[0]
    cdef double variance
    cdef Py_ssize_t j
    copy(model.root, root, self.terms * self.terms)
    for j in range(model.size):
        self.weights[j] = model.counts[j] + open[j]
        if open[j]:
            copy_strided(model.panels + get_panel_offset(j, self.terms), 8, &self.point[0], 1, self.terms)
            variance = apply_inverse(root, &self.point[0], self.terms, whitened, &self.direction[0])
            sherman_morrison(root, whitened, &self.direction[0], variance, open[j], self.terms)
    model.root, model.counts = root, &self.weights[0]
