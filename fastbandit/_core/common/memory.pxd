from fastbandit._core.common.simd cimport load, store


cdef inline void copy(const double* source, double* target, Py_ssize_t size) noexcept nogil:
    """Copy `size` >= 1 doubles. Most actions are so short that a call of memcpy costs more than the copy."""
    cdef Py_ssize_t i = 0
    if size < 4:
        target[0] = source[0]
        target[size >> 1] = source[size >> 1]
        target[size - 1] = source[size - 1]
        return
    while i + 4 < size:
        store(target + i, load(source + i))
        i += 4
    store(target + size - 4, load(source + size - 4))
