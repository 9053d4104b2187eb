"""The simulation loop, which runs a policy's engine against a reward model."""

cimport cython
from cpython.time cimport monotonic
from libc.math cimport NAN
from libc.stdint cimport int64_t

from fastbandit._core.common.branch_hints cimport likely, unlikely
from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.rng cimport RandomStream
from fastbandit._core.common.state cimport Stateful
from fastbandit._core.interface.ask_tell cimport CompiledPolicy
from fastbandit._core.interface.engine cimport (
    REPEAT_ACTION, Decision, Engine, is_valid_reward, raise_invalid_reward,
)
from fastbandit._core.simulation.noise cimport NoiseSampler
from fastbandit._core.simulation.reward_models cimport RewardModel

import numpy as np

from fastbandit._core.common.growable_array import make_record_dtype
from fastbandit._core.common.memory import aligned_zeros
from fastbandit._core.common.state import check_state, check_state_index, check_state_keys, validate_field

# A time slice consists of blocks of rounds, between which the clock is read. These affect only speed.
cdef double TIME_SLICE_SECONDS = 0.05  # between returns to Python, which handles signals
cdef double FAST_BLOCK_SECONDS = 1e-3  # a faster block doubles the block size, and a slower one resets it

cdef enum:
    MAX_BLOCK_SIZE = 1024


ctypedef struct RoundRecord:
    int64_t arm       # -1 on a box
    double reward
    double action[0]  # `dim` coordinates; in the ring buffer, the engine's trial metadata follows them


ctypedef struct Totals:
    int64_t round  # a recorded round
    double regret  # the cumulative regret and reward after it; 0 until it is reached
    double reward


cdef object RECORD_FIELDS = [("arm", np.int64), ("reward", np.float64)]
cdef object TOTALS_DTYPE = make_record_dtype(
    sizeof(Totals), [("round", np.int64), ("regret", np.float64), ("reward", np.float64)],
)


@cython.final
cdef class SimulationLoop(Stateful):
    """The state of a run, other than that of its policy.

    `recorded_rounds` is increasing, and ends at the horizon. The caller holds the policy's lock from the
    first call of `advance` until `resolve_pending_rounds` returns.
    """

    state_type = "simulation_loop"
    state_fields = {
        "round_count": "round_count",
        "total_regret": "total_regret",
        "total_reward": "total_reward",
        "totals": "totals",
        "pending": "pending_records",
        "history": "history",
        "noise_stream": "noise_stream",
    }
    variable_length_fields = ("totals", "pending", "history")

    cdef CompiledPolicy policy
    cdef Engine engine
    cdef RewardModel model
    cdef NoiseSampler noise
    cdef readonly RandomStream noise_stream
    cdef Py_ssize_t dim
    cdef int64_t horizon

    cdef public int64_t round_count     # the number of completed rounds
    cdef public double total_regret
    cdef public double total_reward
    cdef readonly object totals         # a structured array with the recorded rounds before the horizon
    cdef Totals[::1] totals_view
    cdef Py_ssize_t next_totals_index   # of the first recorded round after `round_count`

    # Each row of these two is a RoundRecord.
    cdef double[:, ::1] history_buffer  # one row per round, or no rows if the history is not recorded
    cdef double[:, ::1] ring_buffer     # delay + 1 rows
    cdef Py_ssize_t slot                # the row of the current round in the ring buffer
    cdef Py_ssize_t pending_count       # the number of rows before `slot` whose rewards are not delivered
    cdef bint is_round_open             # the current round has an action, but is not completed

    def __init__(
        self,
        CompiledPolicy policy not None,
        RewardModel model not None,
        NoiseSampler noise not None,
        RandomStream noise_stream not None,
        recorded_rounds,
        Py_ssize_t delay,
        bint has_history,
    ):
        self.policy = policy
        self.engine = policy._engine
        self.model = model
        self.noise = noise
        self.noise_stream = noise_stream
        self.dim = policy._domain.dim
        self.horizon = recorded_rounds[len(recorded_rounds) - 1]
        self.totals = np.zeros(len(recorded_rounds) - 1, TOTALS_DTYPE)
        self.totals["round"] = recorded_rounds[: len(self.totals)]
        self.totals_view = self.totals
        cdef Py_ssize_t record_length = sizeof(RoundRecord) // sizeof(double) + self.dim
        self.history_buffer = np.zeros((self.horizon if has_history else 0, record_length))
        self.ring_buffer = aligned_zeros(delay + 1, record_length + self.engine.metadata_size)

    @property
    def history(self):
        """A structured view of the completed rounds. It is empty if the history is not recorded."""
        return self.view_records(self.history_buffer, [])[: self.round_count]

    @property
    def pending_records(self):
        """A structured copy of the rounds whose rewards are not delivered, oldest first."""
        return self.view_ring_buffer().take(np.arange(self.slot - self.pending_count, self.slot), mode="wrap")

    cdef object view_ring_buffer(self):
        metadata_field = ("trial_metadata", np.float64, (self.engine.metadata_size,))
        return self.view_records(self.ring_buffer, [metadata_field])

    cdef object view_records(self, double[:, ::1] rows, list trailing_fields):
        dtype = make_record_dtype(sizeof(RoundRecord), RECORD_FIELDS, ("action", self.dim))
        return np.asarray(rows).reshape(-1).view(dtype.descr + trailing_fields)

    def set_state(self, state):
        """Restore the state, after that of the policy.

        The caller must then validate the arm, action and trial metadata of each of `pending_records`.
        """
        check_state_keys(state, self.state_type, self.state_fields)
        self.engine = self.policy._engine  # restoring the policy may have replaced it
        for key in ("round_count", "total_regret", "total_reward", "noise_stream"):
            self.set_field(key, state[key])
        check_state_index(self.round_count, self.horizon + 1, "round_count")
        self.restore_totals(validate_field("totals", state["totals"], self.totals, variable_length=True))
        self.restore_pending_records(
            validate_field("pending", state["pending"], self.pending_records, variable_length=True)
        )
        self.history[:] = validate_field("history", state["history"], self.history)

    cdef int restore_totals(self, object totals) except -1:
        rounds = totals["round"]
        check_state_index(rounds, self.horizon, "totals.round", start=1)
        check_state(np.diff(rounds) > 0, "totals.round must be increasing")
        self.totals = totals
        self.totals_view = totals
        self.next_totals_index = np.searchsorted(rounds, self.round_count, side="right")
        return 0

    cdef int restore_pending_records(self, object records) except -1:
        cdef Py_ssize_t count = len(records)
        cdef int64_t max_count = min(self.round_count, self.ring_buffer.shape[0] - 1)
        check_state(count <= max_count, f"pending must have at most {max_count} rows", count)
        check_state(np.isfinite(records["reward"]), "pending.reward must be finite", records["reward"])
        self.view_ring_buffer()[:count] = records
        self.slot = count
        self.pending_count = count
        return 0

    def advance(self, int64_t stop):
        """Run until `round_count` reaches `stop` or the horizon, but for at most one time slice.

        An exception gets a note with the round and the action.
        """
        stop = min(stop, self.horizon)
        try:
            if self.model.requires_gil or self.engine.requires_gil:
                self.run_time_slice(stop)
            else:
                with nogil:
                    self.run_time_slice(stop)
        except Exception as error:
            note = f"in round {self.round_count + 1}"
            if self.is_round_open:
                note += f", at action {self.make_current_action()!r}"
            error.add_note(note)
            raise

    def resolve_pending_rounds(self):
        """Cancel the current round if it failed, and deliver all pending rewards."""
        cdef Decision decision
        cdef double* trial_metadata
        if self.is_round_open:
            self.is_round_open = False
            trial_metadata = self.load_decision(self.get_record(self.slot), &decision)
            self.engine.cancel(&decision, trial_metadata)
        while self.pending_count:
            self.deliver_oldest_reward()

    cdef inline RoundRecord* get_record(self, Py_ssize_t slot) noexcept nogil:
        return <RoundRecord*> &self.ring_buffer[slot, 0]

    cdef inline double* load_decision(self, RoundRecord* record, Decision* decision) noexcept nogil:
        """Set `decision` from a record of the ring buffer, and return the record's trial metadata."""
        decision.x = record.action
        decision.arm = record.arm
        return decision.x + self.dim

    cdef object make_current_action(self):
        return self.policy._domain.make_action(self.get_record(self.slot).action)

    cdef int deliver_oldest_reward(self) except -1 nogil:
        cdef Py_ssize_t slot = self.slot - self.pending_count
        cdef RoundRecord* record = self.get_record(slot if slot >= 0 else slot + self.ring_buffer.shape[0])
        cdef Decision decision
        cdef double* trial_metadata = self.load_decision(record, &decision)
        self.pending_count -= 1
        return self.engine.learn(&decision, trial_metadata, record.reward)

    cdef int raise_invalid_mean(self, double mean) except -1 with gil:
        raise ValueError(
            f"the objective returned {mean} in round {self.round_count + 1}, "
            f"at action {self.make_current_action()!r}; "
            f"it must be a finite number from {self.noise.min_mean:g} to {self.noise.max_mean:g}"
        )

    cdef int run_time_slice(self, int64_t stop) except -1 nogil:
        cdef double slice_start = monotonic()
        cdef double block_start = slice_start
        cdef double now
        cdef int64_t block_size = 1
        cdef int64_t block_stop
        cdef Totals* totals
        while self.round_count < stop:
            block_stop = min(self.round_count + block_size, stop)
            totals = NULL
            if self.next_totals_index < self.totals_view.shape[0]:
                totals = &self.totals_view[self.next_totals_index]
                block_stop = min(block_stop, totals.round)
            self.run_block(block_stop - self.round_count)
            if totals and totals.round == block_stop:
                totals.regret = self.total_regret
                totals.reward = self.total_reward
                self.next_totals_index += 1
            now = monotonic()
            if now - slice_start > TIME_SLICE_SECONDS:
                break
            block_size = min(2 * block_size, MAX_BLOCK_SIZE) if now - block_start < FAST_BLOCK_SECONDS else 1
            block_start = now
        return 0

    cdef int run_block(self, Py_ssize_t block_size) except -1 nogil:
        # Taken branches limit the speed of a cheap round, so the hints make the common case fall through.
        cdef RoundRecord* record = self.get_record(self.slot)
        cdef double mean = NAN
        cdef double reward
        cdef double errors[MAX_BLOCK_SIZE]
        cdef bint has_delay = self.ring_buffer.shape[0] > 1
        cdef bint has_history = self.history_buffer.shape[0] > 0
        cdef int is_repeated = 0
        # A Python objective could call the policy between two rounds, which would invalidate a repeat.
        cdef int repeat_mask = 0 if self.model.requires_gil else REPEAT_ACTION
        cdef Py_ssize_t step
        cdef Decision decision
        decision.x = record.action
        decision.arm = -1
        if self.noise.is_additive:
            self.noise.draw_errors(self.noise_stream.bit_generator, errors, block_size)
        for step in range(block_size):
            if unlikely(self.model.has_varying_arms):
                self.model.select_arm_set(&decision, self.policy._trial_count)
            if not is_repeated:
                self.engine.choose(&decision, decision.x + self.dim)
            record.arm = decision.arm
            self.is_round_open = True

            if self.model.arm_means:
                mean = self.model.arm_means[decision.arm]
            else:
                self.model.compute_mean(&decision, &mean)
            if unlikely(not self.noise.min_mean <= mean) or unlikely(mean > self.noise.max_mean):
                self.raise_invalid_mean(mean)
            if likely(self.noise.is_additive):
                reward = mean + errors[step]
            else:
                reward = self.noise.draw_reward(self.noise_stream.bit_generator, mean)
            record.reward = reward
            if unlikely(not is_valid_reward(&self.engine.reward_support, reward)):
                raise_invalid_reward(&self.engine.reward_support, reward)
            if likely(not has_delay):
                is_repeated = self.engine.learn(&decision, decision.x + self.dim, reward) & repeat_mask

            self.is_round_open = False
            self.total_regret += self.model.best_mean - mean
            self.total_reward += reward
            if unlikely(has_history):
                self.append_to_history(record)
            self.round_count += 1
            self.policy._trial_count += 1
            if unlikely(has_delay):
                self.slot = self.slot + 1 if self.slot + 1 < self.ring_buffer.shape[0] else 0
                record = self.get_record(self.slot)
                decision.x = record.action
                self.pending_count += 1
                if self.pending_count == self.ring_buffer.shape[0]:
                    self.deliver_oldest_reward()
        return 0

    cdef inline void append_to_history(self, const RoundRecord* record) noexcept nogil:
        cdef RoundRecord* entry = <RoundRecord*> &self.history_buffer[self.round_count, 0]
        entry.arm = record.arm
        entry.reward = record.reward
        copy(record.action, entry.action, self.dim)
