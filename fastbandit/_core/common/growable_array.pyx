"""An array of typed records that grows at its end. `growable_array.pxd` shows how to declare one."""

cimport cython
from libc.string cimport memset

from fastbandit._core.common.branch_hints cimport unlikely
from fastbandit._core.common.limits cimport MAX_GROWABLE_BYTES

import numpy as np

cdef enum:
    MIN_SPARE_RECORDS = 8  # allocated in addition to half the size; affects only speed


def make_record_dtype(Py_ssize_t struct_size, fields, vector_field=None):
    """Return the structured dtype of a C struct.

    Parameters
    ----------
    struct_size : int
        The `sizeof` of the struct, against which the layout is checked.
    fields : list of (str, dtype)
        The name and type of each fixed-size field, in the order of the struct.
    vector_field : (str, int), optional
        The name and length of a trailing zero-length array of doubles.
    """
    fields = list(fields)
    if vector_field is None:
        dtype = np.dtype(fields, align=True)
        fixed_size = dtype.itemsize
    else:
        name, length = vector_field
        dtype = np.dtype([*fields, (name, np.float64, (length,))], align=True)
        fixed_size = dtype.fields[name][1]
    if fixed_size != struct_size:
        raise TypeError(f"{fields=} occupy {fixed_size} bytes, but {struct_size=}; make them match")
    return dtype


@cython.final
cdef class GrowableArray(Stateful):
    """An initially empty array of records with the structured `dtype`."""

    state_type = "growable_array"
    state_fields = {"records": "records"}
    variable_length_fields = ("records",)

    def __init__(self, dtype):
        dtype = np.dtype(dtype)
        if not dtype.names or dtype.hasobject:
            raise TypeError(f"dtype must be a structured dtype with numeric fields, got {dtype}")
        self.storage = np.empty(0, dtype)
        self.record_bytes = dtype.itemsize
        self._reallocate(self.storage, 0)

    @property
    def records(self):
        """A writable view of the records in use. Assignment replaces them by a copy of the given array."""
        return self.storage[: self.size]

    @records.setter
    def records(self, records):
        _check_records(self, records)
        self._reallocate(records, len(records))

    def extend(self, records):
        """Append a one-dimensional array of records."""
        _check_records(self, records)
        self.reserve(len(records))
        self.storage[self.size : self.size + len(records)] = records
        self.size += len(records)

    cdef int reserve(self, Py_ssize_t count) except -1 nogil:
        if unlikely(self.size + count > self.capacity):
            with gil:
                if (self.size + count - 1) * self.record_bytes > MAX_GROWABLE_BYTES:
                    raise ValueError(
                        f"cannot add {count} to {self.size} stored records: the limit is "
                        f"{MAX_GROWABLE_BYTES >> 30} GiB; use fewer rounds or a policy with bounded memory"
                    )
                self._reallocate(self.records, self.size + count)
        return 0

    cdef void* append(self) except NULL nogil:
        self.reserve(1)
        self.size += 1
        return get_record(self, self.size - 1)

    cdef void truncate(self, Py_ssize_t size) noexcept nogil:
        if size < self.size:
            memset(get_record(self, size), 0, (self.size - size) * self.record_bytes)
            self.size = size

    cdef int _reallocate(self, object records, Py_ssize_t min_capacity) except -1:
        storage = np.zeros(min_capacity + min_capacity // 2 + MIN_SPARE_RECORDS, self.storage.dtype)
        storage[: len(records)] = records
        cdef unsigned char[::1] buffer = storage.view(np.uint8)
        self.storage = storage
        self.data = <char*> &buffer[0]
        self.capacity = len(storage)
        self.size = len(records)
        return 0


cdef int _check_records(GrowableArray array, object records) except -1:
    # NumPy would assign fields by position, whatever their names.
    if not isinstance(records, np.ndarray) or records.ndim != 1 or records.dtype != array.storage.dtype:
        raise TypeError(f"records must be a 1-D array of dtype {array.storage.dtype}, got {records!r:.200}")
    return 0
