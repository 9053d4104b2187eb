from libc.stdint cimport uint64_t


cdef inline uint64_t splitmix64(uint64_t seed, Py_ssize_t index) noexcept nogil:
    """Return output number `index` of the SplitMix64 generator.

    It ranks tied candidates. Because it has no state, a restored policy breaks ties as the original does.
    The constants are those of the published generator, and affect actions.
    """
    cdef uint64_t z = seed + <uint64_t> index * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)
