"""Calls of a user's Numba function through a C function pointer."""

cimport cython

from fastbandit._core.common.conversion cimport as_float

import numpy as np

from fastbandit._core.common.memory import aligned_zeros


@cython.final
cdef class NumbaFunction:
    """`wrapper` is a Numba cfunc of type `NumbaCallback` that calls `function`."""

    def __init__(self, function, wrapper, Py_ssize_t dim, int argument_count):
        self.function = function
        self.wrapper = wrapper
        self.callback = <NumbaCallback> <size_t> wrapper.address
        self.argument_count = argument_count
        self.x = aligned_zeros(dim)

    cdef int reraise_exception(
        self, const double* x, const double* second, Py_ssize_t second_size,
    ) except -1 with gil:
        # Numba cannot propagate an exception through a C call, so the call is repeated from Python.
        arguments = (
            np.array([x[i] for i in range(self.x.shape[0])]),
            np.array([second[i] for i in range(second_size)]),
        )
        name = self.function.__name__
        as_float(self.function(*arguments[: self.argument_count]), f"the value of {name}")
        raise RuntimeError(f"{name} raised an exception, but not when it was called again to retrieve it")
