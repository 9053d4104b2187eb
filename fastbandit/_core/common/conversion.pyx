"""Conversion of user input to floats and float arrays."""

cimport numpy as cnp

from decimal import Decimal
from numbers import Real

import numpy as np

cnp.import_array()

cdef str REAL_DTYPE_KINDS = "biuf"  # boolean, signed integer, unsigned integer and floating point


cpdef double as_float(object value, str name) except? -1:
    """Return a real scalar, or the only element of an array, as a float."""
    if isinstance(value, (float, int)):
        try:
            return value
        except OverflowError:
            raise ValueError(f"{name} is too large for a float; rescale it") from None
    if isinstance(value, (Real, Decimal)):
        return float(value)
    if hasattr(value, "__array__") and not np.ma.is_masked(value):
        array = np.asarray(value)
        if array.size == 1 and array.dtype.kind in REAL_DTYPE_KINDS:
            return array.item()
    raise TypeError(f"{name} must be a single number, got {value!r}")


cpdef object as_float_array(object values, str name):
    """Return `values` as a C-contiguous float64 array, without a copy if it is one already."""
    if cnp.PyArray_CheckExact(values) and cnp.PyArray_ISCARRAY_RO(values):
        if cnp.PyArray_TYPE(values) == cnp.NPY_DOUBLE:
            return values
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = np.reshape([as_float(value, name) for value in array.flat], array.shape)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a regular array of numbers, got {values!r:.200}") from None
    if array.dtype.kind not in REAL_DTYPE_KINDS or np.ma.is_masked(values):
        raise TypeError(f"{name} must hold numbers only, got {values!r:.200}")
    return np.require(array, np.float64, "CA")
