# Compiled code calls `acquire_lock` and `release_lock`, with the GIL held. Python code uses `with lock:`.

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident


@cython.final
cdef class ReentrantLock:
    cdef unsigned long owner  # the identifier of the thread that holds the lock, while depth > 0
    cdef int depth            # the number of acquisitions that are not yet released

    # Sleep for one polling interval, without the GIL.
    cdef int wait(self) except -1


cdef inline int acquire_lock(ReentrantLock lock) except -1:
    cdef unsigned long thread = PyThread_get_thread_ident()
    while lock.depth and lock.owner != thread:
        lock.wait()
    lock.owner = thread
    lock.depth += 1
    return 0


cdef inline void release_lock(ReentrantLock lock) noexcept:
    lock.depth -= 1
