"""Wraps an `@njit` function in a C function that the compiled core can call without the GIL."""

from functools import lru_cache
from typing import Any

from fastbandit._core.common.numba_function import NumbaFunction

# A function with `inline="always"` is compiled under its caller's options, so the wrapper copies these.
INHERITED_OPTIONS = ("boundscheck", "error_model")


def is_numba_function(function: Any) -> bool:
    """Return whether `function` is an `@njit` function, without importing Numba."""
    return hasattr(function, "py_func") and bool(getattr(function, "targetoptions", {}).get("nopython"))


def wrap_numba_function(function: Any, dim: int, *, argument_count: int) -> NumbaFunction:
    """Wrap a function of one or two float64 arrays, of which the first has length `dim`."""
    return NumbaFunction(function, _compile_wrapper(function, argument_count), dim, argument_count)


@lru_cache(maxsize=128)
def _compile_wrapper(function: Any, argument_count: int) -> Any:
    from numba import carray, cfunc, types
    from numba.core.errors import NumbaError

    is_binary = argument_count == 2

    # A cfunc discards exceptions, so the wrapper returns a status and writes the value through a pointer.
    # Without `item`, Numba would silently take the first entry of an array.
    def call_function(x: Any, dim: int, second: Any, second_length: int, result: Any) -> int:
        try:
            if is_binary:
                result[0] = function(carray(x, dim), carray(second, second_length)).item()
            else:
                result[0] = function(carray(x, dim)).item()
        except Exception:
            return 1
        return 0

    pointer = types.CPointer(types.float64)
    options = {key: value for key, value in function.targetoptions.items() if key in INHERITED_OPTIONS}
    try:
        return cfunc(types.intc(pointer, types.intp, pointer, types.intp, pointer), **options)(call_function)
    except NumbaError as error:
        arguments = "two float64 arrays" if is_binary else "a float64 array"
        raise TypeError(
            f"Numba could not compile {function.__name__} to take {arguments} and return one number"
        ) from error
