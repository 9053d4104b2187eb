# Calls of a user's Numba function f(x) or f(x, second) without the GIL. `second` is a vector of parameters,
# or a kernel's second point.

cimport cython

from fastbandit._core.common.memory cimport copy

# Writes the function's result to `value`. Returns 0, or 1 if the function raised an exception.
ctypedef int (*NumbaCallback)(
    double* x, Py_ssize_t dim, const double* second, Py_ssize_t second_size, double* value,
) noexcept nogil


@cython.final
cdef class NumbaFunction:
    cdef object function         # the user's function
    cdef object wrapper          # the Numba cfunc, which owns the code of `callback`
    cdef NumbaCallback callback
    cdef int argument_count      # 1 or 2
    cdef double[::1] x           # a copy of the first argument, because the function may modify it

    # Raise the exception that made `callback` return 1 for these arguments.
    cdef int reraise_exception(
        self, const double* x, const double* second, Py_ssize_t second_size,
    ) except -1 with gil


cdef inline int call_numba_function(
    NumbaFunction function, const double* x, const double* second, Py_ssize_t second_size, double* value,
) except -1 nogil:
    copy(x, &function.x[0], function.x.shape[0])
    if function.callback(&function.x[0], function.x.shape[0], second, second_size, value):
        function.reraise_exception(x, second, second_size)
    return 0
