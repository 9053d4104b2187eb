"""The lock that serializes the calls on one policy."""

cimport cython

import time

cdef double POLL_INTERVAL_SECONDS = 1e-4  # affects only speed, and only under contention


@cython.final
cdef class ReentrantLock:
    """A reentrant lock whose fields are protected by the GIL. A blocked thread polls.

    `ask` and `tell` each acquire it, almost always without contention. `threading.RLock` takes about 25 ns
    longer for each acquisition and release from compiled code, so it would add 50 ns to every round.
    """

    cdef int wait(self) except -1:
        time.sleep(POLL_INTERVAL_SECONDS)
        return 0

    def __enter__(self):
        acquire_lock(self)

    def __exit__(self, *exception_info):
        release_lock(self)
