"""Adapters from user-defined functions to the `Kernel` interface."""

from fastbandit._core.common.conversion cimport as_float
from fastbandit._core.common.numba_function cimport NumbaFunction, call_numba_function
from fastbandit._core.gp.kernels cimport Kernel, PairwiseKernel, copy_to_array

import numpy as np


cdef class NumbaKernel(PairwiseKernel):
    """A Numba function of two points, which is called without the GIL."""

    cdef NumbaFunction function

    def __init__(self, NumbaFunction function, Py_ssize_t dim):
        super().__init__(dim)
        self.function = function

    cdef int compute_value(self, const double* x, const double* z, double* out) except -1 nogil:
        return call_numba_function(self.function, x, z, self.dim, out)


cdef class PythonKernel(PairwiseKernel):
    """A Python function of two points."""

    cdef object function

    def __init__(self, function, Py_ssize_t dim):
        super().__init__(dim)
        self.function = function
        self.requires_gil = True

    cdef int compute_value(self, const double* x, const double* z, double* out) except -1 nogil:
        with gil:
            value = self.function(copy_to_array(x, self.dim), copy_to_array(z, self.dim))
            out[0] = as_float(value, "the kernel's value")
        return 0


cdef class MatrixKernel(Kernel):
    """A Python function of two matrices of points, such as a scikit-learn kernel."""

    cdef object function

    def __init__(self, function, Py_ssize_t dim):
        self.function = function
        self.dim = dim
        self.requires_gil = True

    def matrix(self, first, second):
        """Return the validated result of the function on copies of `first` and `second`."""
        shape = (len(first), len(second))
        if 0 in shape:
            return np.empty(shape)
        values = np.array(self.function(np.array(first), np.array(second)), float, order="C")
        if values.shape != shape or not np.isfinite(values).all():
            raise ValueError(f"kernel must return a finite matrix of shape {shape}, got {values!r:.200}")
        return values

    cdef int compute_row(
        self, const double* x, const double* points, Py_ssize_t stride, Py_ssize_t count, double* out,
    ) except -1 nogil:
        cdef Py_ssize_t axis, j
        with gil:
            columns = np.array([copy_to_array(points + axis * stride, count) for axis in range(self.dim)])
            first = copy_to_array(x, self.dim).reshape(1, self.dim)
            for j, value in enumerate(self.matrix(first, columns.T)[0]):
                out[j] = value
        return 0
