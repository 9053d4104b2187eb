# An array of typed records that grows at its end. The owner declares a struct, with a trailing zero-length
# array for a vector whose length is known only at run time, and the matching dtype:
#
#     ctypedef struct Observation:
#         int64_t arm
#         double reward
#         double action[0]
#
#     fields = [("arm", np.int64), ("reward", np.float64)]
#     observations = GrowableArray(make_record_dtype(sizeof(Observation), fields, ("action", dim)))
#     cdef Observation* observation = <Observation*> observations.append()
#
# Growth invalidates all pointers to records and all views from `records`, and so does `set_state`.

cimport cython

from fastbandit._core.common.state cimport Stateful


@cython.final
cdef class GrowableArray(Stateful):
    cdef readonly Py_ssize_t size      # the number of records in use
    cdef readonly Py_ssize_t capacity  # the number that is allocated; those beyond `size` are zero
    cdef Py_ssize_t record_bytes
    cdef object storage                # a structured ndarray of length `capacity`
    cdef char* data                    # the buffer of `storage`

    # Ensure that the next `count` calls of `append` neither fail nor move the records. It acquires the GIL
    # only to grow, and changes nothing if it raises.
    cdef int reserve(self, Py_ssize_t count) except -1 nogil
    # Add one record of zeros, and return it.
    cdef void* append(self) except NULL nogil
    # Remove all records from index `size` on. `size` must not be negative.
    cdef void truncate(self, Py_ssize_t size) noexcept nogil
    cdef int _reallocate(self, object records, Py_ssize_t min_capacity) except -1


cdef inline void* get_record(GrowableArray array, Py_ssize_t index) noexcept nogil:
    """Return a pointer to a record. The index is not checked."""
    return array.data + index * array.record_bytes
