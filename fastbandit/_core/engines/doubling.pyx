"""Algorithm 3: restart a policy that needs a horizon, on epochs that double in length."""

from libc.stdint cimport int64_t

from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.table cimport Table
from fastbandit._core.interface.engine cimport Decision, Engine

from fastbandit._core.common.state import check_state, check_state_index


cdef class DoublingEngine(Engine):
    """The trial metadata is the epoch, then the inner engine's trial metadata."""

    state_fields = {"epoch": "epoch", "remaining": "remaining", "observations": "observations"}

    cdef Engine inner
    cdef object restart
    cdef Py_ssize_t dim, arms
    cdef public int64_t epoch, remaining
    cdef readonly Table observations  # rows of (arm, reward, x), given to every later epoch too

    def __init__(self, Engine inner, restart, Py_ssize_t dim, Py_ssize_t arms):
        """`restart(epoch)` returns that epoch's engine and length."""
        self.inner, self.restart, self.dim, self.arms = inner, restart, dim, arms
        self.metadata_size = 1 + inner.metadata_size
        self.reward_support, self.requires_gil = inner.reward_support, inner.requires_gil
        self.epoch = -1
        self.observations = Table(2 + dim)

    def rebuild_caches(self):
        check_state_index(self.epoch + 1, 64, "the epoch")
        check_state(self.remaining >= 0, "the rounds left in the epoch are negative")
        if self.arms:
            check_state_index(self.observations.rows[:, 0] + 1, self.arms + 1, "an observed arm")

    def check_trial_metadata(self, trial_metadata):
        check_state_index(trial_metadata[0], self.epoch + 1, "a trial's epoch")
        if trial_metadata[0] == self.epoch:
            self.inner.check_trial_metadata(trial_metadata[1:])

    cdef int _start_epoch(self) except -1 with gil:
        cdef Decision decision
        cdef Py_ssize_t row
        self.inner, self.remaining = self.restart(self.epoch + 1)
        self.epoch += 1
        for row in range(self.observations.size):
            decision.arm, decision.x = (
                <Py_ssize_t> self.observations.cells[row, 0], &self.observations.cells[row, 2]
            )
            self.inner.observe(&decision, self.observations.cells[row, 1])
        return 0

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        if self.remaining == 0:
            self._start_epoch()
        self.inner.choose(decision, trial_metadata + 1)
        trial_metadata[0] = self.epoch
        self.remaining -= 1
        return 0

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        if trial_metadata[0] == self.epoch:
            self.inner.learn(decision, trial_metadata + 1, reward)
        else:
            self.observe(decision, reward)
        return 0

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        return self.inner.cancel(decision, trial_metadata + 1) if trial_metadata[0] == self.epoch else 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        self.inner.observe(decision, reward)
        cdef double* row = self.observations.append()
        row[0], row[1] = decision.arm, reward
        copy(decision.x, row + 2, self.dim)
        return 0
