# Numerical and memory limits, as compile-time constants. `limits.pyx` exports them to Python.

from libc.stdint cimport int64_t


cdef extern from *:
    """
    #define FB_MAX_MAGNITUDE 1e100
    #define FB_MIN_DIVISOR 1e-300
    #define FB_NORM_TOLERANCE 1e-6
    #define FB_MAX_BYTES (1LL << 31)
    #define FB_MAX_GROWABLE_BYTES (1LL << 32)
    #define FB_MAX_ROUNDS (1LL << 53)
    """
    # The largest absolute value of a reward, coordinate or parameter, so that sums of squares stay finite.
    # It limits the accepted input and affects no action.
    const double MAX_MAGNITUDE "FB_MAX_MAGNITUDE"
    # Replaces a divisor that may be zero. It affects actions only where a variance or a gap is zero.
    const double MIN_DIVISOR "FB_MIN_DIVISOR"
    # The relative excess over `max_norm` that is accepted, so that rows normalized in float32 pass.
    # It limits the accepted input and affects no action.
    const double NORM_TOLERANCE "FB_NORM_TOLERANCE"
    # The most memory that one policy or one run's history allocates at construction. It affects no action.
    const int64_t MAX_BYTES "FB_MAX_BYTES"
    # The size above which a growable array stops growing. It affects no action.
    const int64_t MAX_GROWABLE_BYTES "FB_MAX_GROWABLE_BYTES"
    # The largest count that a double represents exactly. It affects no action.
    const int64_t MAX_ROUNDS "FB_MAX_ROUNDS"
