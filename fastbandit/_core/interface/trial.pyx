"""The handle of one action that awaits its reward."""

cimport cython

import numpy as np


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Trial:
    """One action that awaits its reward.

    `Policy.ask` creates trials, and `Policy.tell` or `Policy.cancel` completes them. A trial can be pickled,
    for example to send it to a worker process.
    """

    def __init__(self):
        raise TypeError("trials come from a policy's ask()")

    @property
    def id(self):
        """An opaque string that `tell` and `cancel` accept in place of the trial, also after loading."""
        return f"{self._instance_id}-{self._trial_number}"

    @property
    def x(self):
        """The action: an array, a dict on a box with named axes, or the chosen arm's features."""
        if self._x is None:
            self._x = self._domain.make_action(get_doubles(self._buffer))
        return self._x

    @property
    def arm(self):
        """The row index of the chosen arm, or None on a box."""
        return None if self._arm < 0 else self._arm

    @property
    def _record(self):
        """A read-only array of the action's coordinates, followed by the trial metadata."""
        return np.frombuffer(self._buffer)

    def __repr__(self):
        arm = "" if self._arm < 0 else f", arm={self._arm}"
        return f"Trial(id={self.id!r}, x={self.x!r}{arm})"

    def __reduce__(self):
        return rebuild_trial, (self._instance_id, self._trial_number, self._arm, None, None, self.x)


def rebuild_trial(instance_id, trial_number, arm, record, domain, x=None):
    """Recreate a trial from its `record` and `domain`, or, with both None, a detached copy with action x."""
    cdef Trial trial = Trial.__new__(Trial)
    trial._instance_id = instance_id
    trial._trial_number = trial_number
    trial._arm = arm
    trial._buffer = None if record is None else record.tobytes()
    trial._domain = domain
    trial._x = x
    return trial


cdef tuple parse_trial_id(object trial_id):
    if not isinstance(trial_id, str):
        raise TypeError(f"trial must be a Trial from ask() or its id, got {trial_id!r}")
    instance_id, _, trial_number = trial_id.rpartition("-")
    return instance_id, int(trial_number) if trial_number.isdecimal() else -1
