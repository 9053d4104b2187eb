# Portable SIMD primitives.
#
# A function that is declared to return `Vectorized` returns nothing. It is compiled twice, for AVX2 and for
# the baseline instruction set, with all its callees inlined, and the dynamic loader selects one version.
# Its callees must therefore be `cdef inline` functions of the same module or of a .pxd file.
#
# `Vec4` is four doubles in the vector extension of GCC and Clang. Arithmetic operators apply to each lane,
# and broadcast a scalar operand.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__clang__)
    #define FB_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten)) void
    #else
    #define FB_VECTORIZED void
    #endif
    typedef double fb_vec4 __attribute__((vector_size(32), aligned(8)));
    typedef long long fb_bits __attribute__((vector_size(32)));
    #define FB_VEC4(a, b, c, d) ((fb_vec4) {a, b, c, d})
    #define FB_LANE(v, i) ((v)[i])
    #define FB_MAX(a, b) ((fb_vec4) ((fb_bits) a ^ (((fb_bits) a ^ (fb_bits) b) & (fb_bits) (b > a))))
    #define FB_ABS(v) ((fb_vec4) ((fb_bits) v & 0x7FFFFFFFFFFFFFFFLL))
    """
    ctypedef void Vectorized "FB_VECTORIZED"
    ctypedef double* RestrictPointer "double* __restrict__"  # an output that overlaps no other argument
    ctypedef double Vec4 "fb_vec4"
    Vec4 make_vec4 "FB_VEC4" (double a, double b, double c, double d) noexcept nogil
    double get_lane "FB_LANE" (Vec4 vector, int index) noexcept nogil
    # These two macros do not parenthesize their arguments. Call them through `simd_max` and `simd_abs`.
    Vec4 _max_macro "FB_MAX" (Vec4 a, Vec4 b) noexcept nogil
    Vec4 _abs_macro "FB_ABS" (Vec4 vector) noexcept nogil


cdef inline Vec4 broadcast(double value) noexcept nogil:
    return make_vec4(value, value, value, value)


cdef inline Vec4 load(const double* source) noexcept nogil:
    """Read four doubles, which need no vector alignment."""
    return (<const Vec4*> source)[0]


cdef inline void store(double* target, Vec4 vector) noexcept nogil:
    """Write four doubles, which need no vector alignment."""
    (<Vec4*> target)[0] = vector


cdef inline Vec4 simd_max(Vec4 a, Vec4 b) noexcept nogil:
    """Return the maximum in each lane. Where either operand is NaN, the result is `a`."""
    return _max_macro(a, b)


cdef inline Vec4 simd_abs(Vec4 vector) noexcept nogil:
    return _abs_macro(vector)


cdef inline double horizontal_max(Vec4 v) noexcept nogil:
    return max(max(get_lane(v, 0), get_lane(v, 2)), max(get_lane(v, 1), get_lane(v, 3)))


cdef inline double horizontal_sum(Vec4 v) noexcept nogil:
    return (get_lane(v, 0) + get_lane(v, 2)) + (get_lane(v, 1) + get_lane(v, 3))


cdef inline Vec4 _add_adjacent_lanes(Vec4 a, Vec4 b) noexcept nogil:
    cdef Vec4 even_lanes = make_vec4(get_lane(a, 0), get_lane(b, 0), get_lane(a, 2), get_lane(b, 2))
    return even_lanes + make_vec4(get_lane(a, 1), get_lane(b, 1), get_lane(a, 3), get_lane(b, 3))


cdef inline Vec4 horizontal_sum4(Vec4 a, Vec4 b, Vec4 c, Vec4 d) noexcept nogil:
    """Return the sums of four vectors, at about the cost of one `horizontal_sum`."""
    cdef Vec4 ab = _add_adjacent_lanes(a, b)
    cdef Vec4 cd = _add_adjacent_lanes(c, d)
    cdef Vec4 low_halves = make_vec4(get_lane(ab, 0), get_lane(ab, 1), get_lane(cd, 0), get_lane(cd, 1))
    return low_halves + make_vec4(get_lane(ab, 2), get_lane(ab, 3), get_lane(cd, 2), get_lane(cd, 3))
