# The contract that every policy implements. `ask`, `tell`, the simulation loop and the masters play rounds
# only through `choose`, `learn`, `cancel` and `observe`, so no algorithm is written twice.
#
# - All four methods are abstract. They may be called with or without the GIL, by one thread at a time.
# - A method that raises must leave the engine unchanged.
# - The caller has checked each reward against `reward_support`.
# - Each call of `choose` is answered by exactly one of `learn` and `cancel`, in any order, with the `x`, the
#   `arm` and the trial metadata that it wrote.

from libc.math cimport floor

from fastbandit._core.common.branch_hints cimport likely, unlikely
from fastbandit._core.common.state cimport Stateful


cdef enum:
    # `learn` may return this in place of 0 if the next `choose` would write the same decision and metadata.
    # The caller may then skip that call, and pass both to `learn` again.
    REPEAT_ACTION = 1


ctypedef struct Decision:
    double* x                   # the action in the user's coordinates, or the arm's features; caller-owned
    Py_ssize_t arm              # the arm's row index; -1 on a box, or for features that match no arm
    # The caller sets these three before `choose` if the arms vary between rounds. Otherwise they are unset.
    const double* arm_features  # this round's (arm_count, dim) matrix, row-major
    Py_ssize_t arm_count
    double max_arm_norm         # the largest Euclidean norm of its rows


ctypedef struct RewardSupport:  # Python sees it as a dict with these keys
    double low
    double high
    bint is_integer


cdef class Engine(Stateful):
    cdef readonly Py_ssize_t metadata_size    # the number of doubles in the trial metadata
    cdef public RewardSupport reward_support  # by default, all numbers within MAX_MAGNITUDE of zero
    cdef readonly bint requires_gil           # it calls Python in every round, so the loop keeps the GIL

    # Set decision.x and decision.arm, and write to `trial_metadata` whatever `learn` and `cancel` will need.
    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil
    # Update the model with the reward of a pending trial. Return 0 or REPEAT_ACTION.
    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil
    # Remove a pending trial that will get no reward.
    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil
    # Update the model with the reward of an action that `choose` did not select.
    cdef int observe(self, const Decision* decision, double reward) except -1 nogil


cdef inline bint is_valid_reward(const RewardSupport* support, double reward) noexcept nogil:
    if unlikely(support.is_integer) and reward != floor(reward):
        return False
    return likely(support.low <= reward) and likely(reward <= support.high)


# Raise the ValueError for a reward that `is_valid_reward` rejected.
cdef int raise_invalid_reward(const RewardSupport* support, double reward) except -1 with gil
