"""A base's past actions, kept as counts, from which Corral's smoothing draws."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from fastbandit._core.common.hashing cimport splitmix64
from fastbandit._core.common.limits cimport MAX_GROWABLE_BYTES, MAX_ROUNDS
from fastbandit._core.common.memory cimport copy

import numpy as np

from fastbandit._core.common.state import check_state, check_state_index

cdef enum:
    COUNT, ARM, ACTION


@cython.final
cdef class Replay(Stateful):
    state_fields = {"rows": "rows", "latest": "latest", "unfiled": "unfiled"}
    variable_length_fields = ("rows",)

    def __init__(self, Py_ssize_t dim, Py_ssize_t arms):
        self.dim, self.arms = dim, arms
        self.rows = np.empty((0, ACTION + dim))

    @property
    def rows(self):
        return np.asarray(self.cells)[: self.size]

    @rows.setter
    def rows(self, rows):
        cdef const double[:, ::1] given = rows
        cdef Py_ssize_t row, size = given.shape[0], capacity = 4 << (len(rows) // 4).bit_length()
        self.tree, self.slots = np.zeros(capacity + 1, np.int64), np.full(2 * capacity, -1, np.intp)
        self.cells, self.size = np.zeros((capacity, ACTION + self.dim)), size
        for row in range(size):
            check_state(0 <= given[row, COUNT] < MAX_ROUNDS, "a stored action's count")
            check_state(
                0 <= given[row, ARM] < self.arms if self.arms else given[row, ARM] == -1, "a stored arm",
            )
            copy(&given[row, 0], &self.cells[row, 0], ACTION + self.dim)
            _find(self, given[row, ARM], &given[row, ACTION])[0] = row
            _add_count(self, row, <int64_t> given[row, COUNT])

    def rebuild_caches(self):
        check_state_index(self.latest, max(self.size, 1), "the latest stored action")
        check_state_index(self.unfiled, MAX_ROUNDS if self.size else 1, "a stored action's count")
        self.total = self.unfiled + self.tree[self.cells.shape[0]]
        check_state(self.total >= 0, "a stored action's count")

    cdef int reserve(self) except -1 nogil:
        if self.size == self.cells.shape[0]:
            with gil:
                if 2 * self.cells.nbytes > MAX_GROWABLE_BYTES:
                    raise ValueError(f"a base's {self.size} distinct actions fill the limit of 4 GiB")
                self.rows = self.rows
        return 0

    cdef void store(self, const Decision* decision) noexcept nogil:
        cdef Py_ssize_t* slot
        if not (self.size and _matches(self, self.latest, decision.arm, decision.x)):
            self.cells[self.latest, COUNT] += self.unfiled
            _add_count(self, self.latest, self.unfiled)
            slot = _find(self, decision.arm, decision.x)
            if slot[0] < 0:
                slot[0] = self.size
                self.cells[self.size, ARM] = decision.arm
                copy(decision.x, &self.cells[self.size, ACTION], self.dim)
                self.size += 1
            self.latest, self.unfiled = slot[0], 0
        self.unfiled += 1
        self.total += 1

    cdef void recall(self, double point, Decision* decision) noexcept nogil:
        cdef int64_t skip, rank = <int64_t> (point * self.total) - self.unfiled
        cdef Py_ssize_t row = self.latest, step = self.cells.shape[0] >> 1
        if rank >= 0:
            row = 0
            while step:
                skip = -<int64_t> (self.tree[row + step] <= rank)  # a mask, since a branch would mispredict
                rank -= self.tree[row + step] & skip
                row += step & skip
                step >>= 1
        decision.arm = <Py_ssize_t> self.cells[row, ARM]
        copy(&self.cells[row, ACTION], decision.x, self.dim)


cdef inline void _add_count(Replay self, Py_ssize_t row, int64_t count) noexcept nogil:
    cdef Py_ssize_t node = row + 1
    while node < self.tree.shape[0]:
        self.tree[node] += count
        node += node & -node


cdef inline bint _matches(Replay self, Py_ssize_t row, double arm, const double* x) noexcept nogil:
    cdef Py_ssize_t axis
    if arm >= 0:
        return self.cells[row, ARM] == arm
    for axis in range(self.dim):
        if self.cells[row, ACTION + axis] != x[axis]:
            return False
    return True


cdef inline Py_ssize_t* _find(Replay self, double arm, const double* x) noexcept nogil:
    """The slot that holds this action's row, or the empty one that should."""
    cdef uint64_t bits, key = splitmix64(0, <Py_ssize_t> arm)
    cdef Py_ssize_t axis, mask = self.slots.shape[0] - 1
    for axis in range(self.dim if arm < 0 else 0):
        memcpy(&bits, x + axis, 8)
        key = splitmix64(key ^ bits, 1)
    cdef Py_ssize_t slot = key & mask
    while self.slots[slot] >= 0 and not _matches(self, self.slots[slot], arm, x):
        slot = (slot + 1) & mask
    return &self.slots[slot]
