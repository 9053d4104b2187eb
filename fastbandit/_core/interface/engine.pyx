"""The abstract base of all engines. `engine.pxd` states the contract."""

from libc.math cimport isfinite

from fastbandit._core.common.limits cimport MAX_MAGNITUDE


cdef class Engine(Stateful):
    def __cinit__(self):
        self.reward_support = RewardSupport(low=-MAX_MAGNITUDE, high=MAX_MAGNITUDE, is_integer=False)

    def check_trial_metadata(self, trial_metadata):
        """Raise ValueError if `learn` or `cancel` could not safely use a loaded trial's metadata.

        The caller has checked that it has `metadata_size` finite values. An engine that reads an index from
        the metadata must override this method.
        """

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        return _raise_not_implemented(self, "choose")

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        return _raise_not_implemented(self, "learn")

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        return _raise_not_implemented(self, "cancel")

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        return _raise_not_implemented(self, "observe")


cdef int _raise_not_implemented(Engine engine, const char* method_name) except -1 with gil:
    raise NotImplementedError(f"{type(engine).__name__} must define {method_name.decode()}")


cdef int raise_invalid_reward(const RewardSupport* support, double reward) except -1 with gil:
    if not isfinite(reward):
        raise ValueError(f"reward must be finite, got {reward}; cancel the trial if it has no reward")
    description = "an integer" if support.is_integer else "a number"
    raise ValueError(f"reward must be {description} from {support.low:g} to {support.high:g}, got {reward}")
