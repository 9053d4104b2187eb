"""Argument validation.

Each function takes the parameter's name and its value. It returns the value in canonical form, or raises a
`TypeError` or `ValueError` that names the parameter.
"""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from fastbandit._core.common.conversion import as_float, as_float_array
from fastbandit._core.common.limits import MAX_BYTES, MAX_MAGNITUDE, MAX_ROUNDS
from fastbandit._typing import FloatArray


def check_scalar(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    at_least: float = -MAX_MAGNITUDE,
    below: float | None = None,
    at_most: float = MAX_MAGNITUDE,
) -> float:
    """Return `value` as a finite float. The bounds `above` and `below` are exclusive."""
    if isinstance(value, bool):
        raise TypeError(f"{name} must be a single number, got {value!r}")
    result = as_float(value, name)
    if not math.isfinite(result):
        raise ValueError(f"{name} must be finite, got {result}")
    if above is not None and result <= above:
        raise ValueError(f"{name} must be above {above:g}, got {value}")
    if below is not None and result >= below:
        raise ValueError(f"{name} must be below {below:g}, got {value}")
    if result < at_least:
        raise ValueError(f"{name} must be at least {at_least:g}, got {value}")
    if result > at_most:
        raise ValueError(f"{name} must be at most {at_most:g}, got {value}")
    return result


def check_positive(name: str, value: Any) -> float:
    """Return `value` as a positive float whose reciprocal is at most `MAX_MAGNITUDE`."""
    return check_scalar(name, value, above=0, at_least=1 / MAX_MAGNITUDE)


def check_probability(name: str, value: Any) -> float:
    """Return `value` as a float in the open interval (0, 1)."""
    return check_scalar(name, value, above=0, at_least=1 / MAX_MAGNITUDE, below=1)


def check_integer(name: str, value: Any, *, at_least: int = 1, at_most: int = MAX_ROUNDS) -> int:
    """Return `value` as an int. A float with an integer value, such as 1e6, is accepted."""
    result = check_scalar(name, value, at_least=at_least, at_most=at_most)
    if not result.is_integer():
        raise ValueError(f"{name} must be an integer, got {value}")
    return int(result)


def check_pair(name: str, value: Any) -> tuple[Any, Any]:
    """Return the two items of an ordered pair."""
    if isinstance(value, str | dict | set) or not hasattr(value, "__len__") or len(value) != 2:
        raise TypeError(f"{name} must be a pair (low, high), got {value!r}")
    low, high = value
    return low, high


def check_interval(name: str, value: Any) -> tuple[float, float]:
    """Return `value` as finite floats (low, high) with low < high."""
    low, high = (check_scalar(name, bound) for bound in check_pair(name, value))
    if low >= high:
        raise ValueError(f"{name} must be (low, high) with low < high, got {value!r}")
    return low, high


def check_option(name: str, value: Any, options: Collection[str]) -> str:
    """Return `value` if it is one of the strings in `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}")
    return value


def check_type[T](name: str, value: Any, cls: type[T], description: str) -> T:
    """Return `value` if it is an instance of `cls`, which the error message calls `description`."""
    if not isinstance(value, cls):
        raise TypeError(f"{name} must be {description}, got {value!r:.200}")
    return value


def check_array(name: str, value: Any, *shape: int | None) -> FloatArray:
    """Return a finite, read-only float64 copy of `value`. `None` in `shape` matches any positive length."""
    result = np.array(as_float_array(value, name))
    if result.ndim != len(shape) or any(
        actual == 0 if expected is None else actual != expected
        for actual, expected in zip(result.shape, shape, strict=True)
    ):
        expected_shape = ", ".join("n" if length is None else str(length) for length in shape)
        raise ValueError(f"{name} must have shape ({expected_shape}), got {result.shape}")
    is_valid = np.abs(result) <= MAX_MAGNITUDE
    if not is_valid.all():
        index = tuple(np.argwhere(~is_valid)[0].tolist())
        raise ValueError(
            f"{name} must be finite and at most {MAX_MAGNITUDE:g} in absolute value, "
            f"got {result[index]} at index {index}"
        )
    result.flags.writeable = False
    return result


def check_memory_limit(description: str, float_count: float, hint: str) -> None:
    """Raise `ValueError` if `float_count` float64 values exceed `MAX_BYTES`. Call it before allocating."""
    if 8 * float_count > MAX_BYTES:
        raise ValueError(f"{description} would exceed the memory limit of {MAX_BYTES >> 30} GiB; {hint}")
