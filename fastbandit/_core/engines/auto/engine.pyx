"""The rounds of `AutoBandit`: play the planner's queue of actions, and keep each action's statistics."""

cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from fastbandit._core.common.branch_hints cimport likely, unlikely
from fastbandit._core.common.growable_array cimport GrowableArray, get_record
from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.row_search cimport find_hash_slot, has_coordinates
from fastbandit._core.interface.domain cimport BoxDomain
from fastbandit._core.interface.engine cimport Decision, Engine

import numpy as np

from fastbandit._core.common import limits
from fastbandit._core.common.growable_array import make_record_dtype
from fastbandit._core.common.state import check_state, check_state_index

# A plan is dropped once rewards that it did not schedule multiply their number by this. Affects actions.
cdef double STALE_PLAN_RATIO = 1.5
cdef double UNIT_CUBE_TOLERANCE = 1e-9  # for validating saved actions


ctypedef struct ActionStatistics:
    int64_t count            # of rewards
    int64_t pending_count
    int64_t cancelled_count
    double lowest            # the two extreme rewards are kept out of the moments, so that an outlier can be
    double highest           # truncated exactly, however large it is
    double inner_mean
    double inner_squared_deviations
    double action[0]


ctypedef struct QueuedAction:
    int64_t count            # of rounds left
    int64_t is_design        # its next round is a design observation
    double action[0]


ctypedef struct DesignObservation:
    double reward
    double action[0]


ctypedef struct TrialMetadata:
    double source            # DESIGN_SOURCE, or any other number
    double plan_number
    double row_hint          # probably the action's index in `statistics`


cdef enum:
    DESIGN_SOURCE = 0


@cython.final
cdef class AutoEngine(Engine):
    """`planner.plan(statistics, design, round_count, clipped_mean)` returns the next `Plan`."""

    state_type = "auto"
    state_fields = {
        "planner": "planner",
        "statistics": "statistics",
        "design": "design",
        "queue": "queue",
        "round_count": "round_count",
        "reward_count": "reward_count",
        "plan_count": "plan_count",
        "stale_reward_count": "stale_reward_count",
        "reward_floor": "reward_floor",
        "clipped_sum": "clipped_sum",
        "clipped_count": "clipped_count",
    }

    cdef readonly object planner
    cdef readonly GrowableArray statistics  # one record for each distinct action
    cdef readonly GrowableArray design
    cdef readonly GrowableArray queue       # played from its end
    cdef public int64_t round_count
    cdef public int64_t reward_count
    cdef public int64_t plan_count
    cdef public int64_t stale_reward_count  # from which the queue is out of date
    cdef public double reward_floor
    cdef public double clipped_sum          # of max(reward, reward_floor), over trials since there is a floor
    cdef public int64_t clipped_count

    cdef BoxDomain domain
    cdef Py_ssize_t dim
    cdef Py_ssize_t[::1] slots              # a hash table of indices into `statistics`
    cdef Py_ssize_t last_row                # of the last `choose`

    def __init__(self, BoxDomain domain, planner):
        self.domain = domain
        self.dim = domain.dim
        self.planner = planner
        self.metadata_size = sizeof(TrialMetadata) // sizeof(double)
        self.reward_floor = -INFINITY
        action = ("action", self.dim)
        counts = [(name, np.int64) for name in ("count", "pending_count", "cancelled_count")]
        reward_names = ("lowest", "highest", "inner_mean", "inner_squared_deviations")
        rewards = [(name, np.float64) for name in reward_names]
        self.statistics = GrowableArray(make_record_dtype(sizeof(ActionStatistics), counts + rewards, action))
        design_fields = [("reward", np.float64)]
        self.design = GrowableArray(make_record_dtype(sizeof(DesignObservation), design_fields, action))
        queue_fields = [("count", np.int64), ("is_design", np.int64)]
        self.queue = GrowableArray(make_record_dtype(sizeof(QueuedAction), queue_fields, action))
        self._rebuild_hash_table()

    def rebuild_caches(self):
        records = self.statistics.records
        for key in ("count", "pending_count", "cancelled_count"):
            check_state_index(records[key], limits.MAX_ROUNDS, f"statistics.{key}")
        for key in ("lowest", "highest", "inner_mean"):
            values = records[key]
            check_state(abs(values) <= limits.MAX_MAGNITUDE, f"statistics.{key} must be a reward", values)
        deviations = records["inner_squared_deviations"]
        is_valid = (deviations >= 0) & (deviations < INFINITY)
        check_state(is_valid, "statistics.inner_squared_deviations must be finite and at least 0", deviations)
        check_state(np.isfinite(self.design.records["reward"]), "design.reward must be finite")
        check_state_index(self.queue.records["count"], limits.MAX_ROUNDS, "queue.count", 1)
        check_state_index(self.round_count, limits.MAX_ROUNDS, "round_count")
        for key in ("statistics", "design", "queue"):
            points = self.domain.to_unit_cube(np.array(getattr(self, key).records["action"]))
            check_state(abs(points - 0.5) <= 0.5 + UNIT_CUBE_TOLERANCE, f"{key}.action must be in the box")
        self._rebuild_hash_table()

    cdef int _rebuild_hash_table(self) except -1:
        cdef Py_ssize_t row
        self.slots = np.full(4 << (<object> self.statistics.size).bit_length(), -1, np.intp)
        for row in range(self.statistics.size):
            self._find_slot(self._get_statistics(row).action)[0] = row
        return 0

    cdef inline ActionStatistics* _get_statistics(self, Py_ssize_t row) noexcept nogil:
        return <ActionStatistics*> get_record(self.statistics, row)

    cdef inline QueuedAction* _get_next_action(self) noexcept nogil:
        return <QueuedAction*> get_record(self.queue, self.queue.size - 1)

    cdef inline Py_ssize_t* _find_slot(self, const double* x) noexcept nogil:
        cdef Py_ssize_t row_stride = self.statistics.record_bytes // sizeof(double)
        cdef const double* actions = self._get_statistics(0).action
        return find_hash_slot(&self.slots[0], self.slots.shape[0], actions, row_stride, x, self.dim)

    cdef inline Py_ssize_t _find_or_add_row(self, const double* x, double row_hint) except -1 nogil:
        if likely(0 <= row_hint < self.statistics.size):
            if likely(has_coordinates(self._get_statistics(<Py_ssize_t> row_hint).action, 1, x, self.dim)):
                return <Py_ssize_t> row_hint
        if unlikely(2 * self.statistics.size >= self.slots.shape[0]):
            with gil:
                self._rebuild_hash_table()
        cdef Py_ssize_t* slot = self._find_slot(x)
        if slot[0] < 0:
            copy(x, (<ActionStatistics*> self.statistics.append()).action, self.dim)
            slot[0] = self.statistics.size - 1
        return slot[0]

    cdef int _replan(self) except -1 with gil:
        clipped_mean = self.clipped_sum / self.clipped_count if self.clipped_count else NAN
        plan = self.planner.plan(self.statistics.records, self.design.records, self.round_count, clipped_mean)
        entries = np.zeros(len(plan.counts), self.queue.records.dtype)
        entries["count"] = plan.counts
        entries["is_design"][: plan.design_count] = 1
        entries["action"] = plan.actions
        if not len(entries):
            raise RuntimeError("the planner returned no action")
        self.queue.records = entries[::-1]
        self.plan_count += 1
        self.stale_reward_count = <int64_t> (STALE_PLAN_RATIO * (self.reward_count + plan.counts.sum()))
        self.reward_floor = plan.reward_floor
        return 0

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        if unlikely(self.queue.size == 0):
            self._replan()
        elif unlikely(self.reward_count > self.stale_reward_count) and not self._get_next_action().is_design:
            self._replan()
        cdef QueuedAction* entry = self._get_next_action()
        self.last_row = self._find_or_add_row(entry.action, self.last_row)
        self._get_statistics(self.last_row).pending_count += 1
        copy(entry.action, decision.x, self.dim)
        decision.arm = -1
        (<TrialMetadata*> trial_metadata)[0] = TrialMetadata(
            DESIGN_SOURCE + (not entry.is_design), self.plan_count, self.last_row
        )
        entry.is_design = False
        entry.count -= 1
        if unlikely(entry.count == 0):
            self.queue.truncate(self.queue.size - 1)
        self.round_count += 1
        return 0

    cdef inline ActionStatistics* _remove_pending(self, const double* x, double row_hint) except NULL nogil:
        cdef ActionStatistics* statistics = self._get_statistics(self._find_or_add_row(x, row_hint))
        statistics.pending_count -= statistics.pending_count > 0
        return statistics

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        cdef const TrialMetadata* metadata = <const TrialMetadata*> trial_metadata
        cdef DesignObservation* observation
        cdef bint is_design = metadata.source == DESIGN_SOURCE
        if unlikely(is_design):
            self.design.reserve(1)
        add_reward(self._remove_pending(decision.x, metadata.row_hint), reward)
        self.reward_count += 1
        if unlikely(is_design):
            observation = <DesignObservation*> self.design.append()
            observation.reward = reward
            copy(decision.x, observation.action, self.dim)
        if self.reward_floor > -INFINITY:
            self.clipped_sum += max(reward, self.reward_floor)
            self.clipped_count += 1
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        cdef const TrialMetadata* metadata = <const TrialMetadata*> trial_metadata
        cdef ActionStatistics* statistics = self._remove_pending(decision.x, metadata.row_hint)
        statistics.cancelled_count += 1
        # An action that has never given a reward loses its remaining rounds.
        if statistics.count == 0 and metadata.plan_number == self.plan_count and self.queue.size:
            if has_coordinates(self._get_next_action().action, 1, decision.x, self.dim):
                self.queue.truncate(self.queue.size - 1)
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        add_reward(self._get_statistics(self._find_or_add_row(decision.x, -1)), reward)
        self.reward_count += 1
        return 0


cdef inline void add_reward(ActionStatistics* statistics, double reward) noexcept nogil:
    """Add the middle one of the reward and the two extremes to the moments, by Welford's update."""
    statistics.count += 1
    if unlikely(statistics.count == 1):
        statistics.lowest = statistics.highest = reward
    cdef double middle = min(max(reward, statistics.lowest), statistics.highest)
    statistics.lowest = min(statistics.lowest, reward)
    statistics.highest = max(statistics.highest, reward)
    cdef double deviation = middle - statistics.inner_mean
    if likely(statistics.count > 2):
        statistics.inner_mean += deviation * (1.0 / (statistics.count - 2))
        statistics.inner_squared_deviations += deviation * (middle - statistics.inner_mean)
