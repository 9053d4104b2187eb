from libc.stdint cimport int64_t

from fastbandit._core.common.lock cimport ReentrantLock
from fastbandit._core.interface.domain cimport Domain
from fastbandit._core.interface.engine cimport Engine


cdef class CompiledPolicy:  # the Python subclass sets all object fields before the first call
    cdef public Engine _engine
    cdef public Domain _domain
    cdef public ReentrantLock _lock          # held during every engine call; shared with the base policies
    cdef public object _stream               # the policy's RandomStream
    cdef public tuple _base_policies
    cdef public bint _has_parent             # it is a base of another policy, which alone may call it
    cdef public str _instance_id             # the prefix of trial ids, unique to this object
    cdef public int64_t _trial_count         # trials issued, including the rounds of simulations
    cdef public dict _pending_trials         # trial number -> Trial, oldest first
    cdef public int64_t _observation_count   # calls of `observe`
    cdef public double _observed_reward_sum  # the sum of their rewards

    # Raise unless the policy is initialized and the user may call it.
    cdef int check_no_parent(self) except -1
    # Pass a pending trial, given as a Trial or its id, to the engine's `cancel` or `learn`, and remove it.
    cdef int _complete_trial(self, object trial, double reward, bint is_cancelled) except -1
