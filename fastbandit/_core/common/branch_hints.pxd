# Branch prediction hints: the compiler lays out the expected branch without a jump.

cdef extern from *:
    """
    #define FB_LIKELY(condition) __builtin_expect(!!(condition), 1)
    #define FB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
    """
    bint likely "FB_LIKELY" (bint condition) noexcept nogil
    bint unlikely "FB_UNLIKELY" (bint condition) noexcept nogil
