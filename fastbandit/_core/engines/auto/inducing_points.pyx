"""Selection of well-spread inducing points."""

from libc.math cimport INFINITY

from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.linalg.dense cimport argmax

import numpy as np


def select_farthest_points(points, const double[::1] priorities, Py_ssize_t first, Py_ssize_t count):
    """Return up to `count` row indices of `points`, starting with `first`.

    Each next row maximizes its priority times its squared distance to the nearest selected row.
    """
    cdef const double[:, ::1] axes = np.ascontiguousarray(points.T)
    cdef Py_ssize_t size = axes.shape[1]
    cdef Py_ssize_t[::1] selected = np.empty(min(count, size), np.intp)
    cdef double[::1] scores = np.full(size, INFINITY)
    cdef double[::1] distances = np.empty(size)
    cdef Py_ssize_t index
    for index in range(selected.shape[0]):
        selected[index] = argmax(&scores[0], size, 0) if index else first
        _update_scores(
            &axes[0, 0], axes.shape[0], size, selected[index], &priorities[0], &distances[0], &scores[0]
        )
    return np.asarray(selected)


cdef Vectorized _update_scores(
    const double* axes, Py_ssize_t dim, Py_ssize_t size, Py_ssize_t selected, const double* priorities,
    double* distances, double* scores,
) noexcept nogil:
    cdef Py_ssize_t axis, i
    cdef double coordinate
    for i in range(size):
        distances[i] = 0
    for axis in range(dim):
        coordinate = axes[axis * size + selected]
        for i in range(size):
            distances[i] += (axes[axis * size + i] - coordinate) * (axes[axis * size + i] - coordinate)
    for i in range(size):
        scores[i] = min(scores[i], priorities[i] * distances[i])
    scores[selected] = -1
