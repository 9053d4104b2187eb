from libc.stdint cimport uint64_t

from fastbandit._core.common.branch_hints cimport likely
from fastbandit._core.common.indexed_heap cimport IndexedHeap
from fastbandit._core.confidence.radius cimport Radius
from fastbandit._core.engines.holder.partition cimport Tiling
from fastbandit._core.engines.holder.ucb_index cimport Indices, Model, Verdict
from fastbandit._core.interface.engine cimport Decision, Engine


cdef class MisspecifiedEngine(Engine):
    cdef readonly Tiling tiling
    cdef readonly double epsilon, centre
    cdef Radius radius
    cdef bint visit_all
    cdef Py_ssize_t terms, size
    cdef const double[:, ::1] rows            # the candidates' features
    cdef double[::1] panels                   # the same

    cdef public double[:, :, ::1] roots       # inv(A) = root' root
    cdef public double[:, ::1] thetas, counts, sums, open
    cdef public double[::1] gains, strays
    cdef public object inherited              # rows of (count, mean reward, x) from earlier tilings
    cdef public uint64_t salt

    # The leader's latest rewards wait here for as long as it provably stays the leader.
    cdef public double streak_count, streak_residual
    cdef public bint asked                    # it has an open trial that `open` does not show yet
    cdef double waiting                       # the sum of `open`
    cdef Verdict top
    cdef Py_ssize_t top_bin
    cdef Decision top_decision

    cdef double[::1] played, awaited          # each bin's sums of `counts` and of `open`
    cdef unsigned char[::1] verdict_bytes
    cdef Verdict* verdicts
    cdef IndexedHeap heap
    # A bin that has changed is judged only when an action is wanted. Until then `top` means nothing.
    cdef Py_ssize_t[::1] changed
    cdef Py_ssize_t changes
    cdef unsigned char[::1] listed

    cdef Indices indices
    cdef double[::1] action, point, whitened, direction, theta, weights
    cdef double[:, ::1] root

    # Add `count` rewards that sum to `total` at features x.
    cdef void absorb(self, Py_ssize_t bin, const double* x, double count, double total) noexcept nogil
    # Give the bin its verdict.
    cdef void judge(self, Py_ssize_t bin) noexcept nogil
    # Set `top_decision` to the top bin's action.
    cdef void place(self) noexcept nogil
    # Judge a bin among these candidates only, which must include all that have rewards or open trials.
    cdef void judge_among(
        self, Py_ssize_t bin, const double* panels, Py_ssize_t size, const double* counts, const double* open,
    ) noexcept nogil
    cdef double multiplier(self, Py_ssize_t bin, double gain, double played) noexcept nogil
    cdef void _close(self, const double* trial_metadata, double count, double total) noexcept nogil
    cdef void _take_back(self, Py_ssize_t bin, Py_ssize_t candidate) noexcept nogil
    cdef void _settle(self) noexcept nogil
    cdef void _record(self, Py_ssize_t bin, Py_ssize_t candidate, double count, double total) noexcept nogil
    cdef void _record_stray(self, Py_ssize_t bin, const double* x, double count, double total) noexcept nogil
    cdef void _crown(self) noexcept nogil
    cdef double _view(self, Py_ssize_t bin) noexcept nogil


cdef inline bint answers_leader(MisspecifiedEngine engine, const double* trial_metadata) noexcept nogil:
    if likely(engine.waiting == 0):
        return True
    return (
        engine.asked and trial_metadata[0] == engine.top_bin
        and trial_metadata[1] == engine.top.leader.candidate_index
    )
