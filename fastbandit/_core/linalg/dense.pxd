# Loops over contiguous vectors and row-major matrices, to be inlined into `Vectorized` functions.
#
# Notation: A is a positive definite (dim, dim) matrix. It is represented by `inverse_sqrt`, a (dim, dim)
# matrix S with inv(A) = S' S. The variance of a vector x is x' inv(A) x = |S x|^2.
#
# The order of additions determines the rounding, so the unrolling factors affect actions through ties.

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from fastbandit._core.common.hashing cimport splitmix64
from fastbandit._core.common.simd cimport (
    RestrictPointer, Vec4, broadcast, horizontal_max, horizontal_sum, horizontal_sum4, load, make_vec4,
    simd_max, store,
)


cdef inline double dot(const double* a, const double* b, Py_ssize_t size) noexcept nogil:
    cdef Vec4 even_sum = broadcast(0)
    cdef Vec4 odd_sum = even_sum
    cdef double result = 0
    cdef Py_ssize_t i = 0
    if size >= 4:
        while i + 8 <= size:
            even_sum += load(a + i) * load(b + i)
            odd_sum += load(a + i + 4) * load(b + i + 4)
            i += 8
        if size & 4:
            even_sum += load(a + i) * load(b + i)
        result = horizontal_sum(even_sum + odd_sum)
    for i in range(size & 3):
        result += a[(size & ~3) + i] * b[(size & ~3) + i]
    return result


cdef inline void matvec(
    const double* matrix, Py_ssize_t row_count, const double* x, Py_ssize_t dim, RestrictPointer out,
) noexcept nogil:
    """Set out = matrix @ x for a (row_count, dim) matrix, four rows at a time."""
    cdef Vec4 sum0, sum1, sum2, sum3, x_block, products
    cdef Py_ssize_t row = 0
    cdef Py_ssize_t i
    while row + 4 <= row_count:
        sum0 = sum1 = sum2 = sum3 = broadcast(0)
        i = 0
        while i + 4 <= dim:
            x_block = load(x + i)
            sum0 += x_block * load(matrix + i)
            sum1 += x_block * load(matrix + dim + i)
            sum2 += x_block * load(matrix + 2 * dim + i)
            sum3 += x_block * load(matrix + 3 * dim + i)
            i += 4
        products = horizontal_sum4(sum0, sum1, sum2, sum3)
        for i in range(dim & ~3, dim):
            products += x[i] * make_vec4(matrix[i], matrix[dim + i], matrix[2 * dim + i], matrix[3 * dim + i])
        store(out + row, products)
        row += 4
        matrix += 4 * dim
    for i in range(row_count & 3):
        out[row + i] = dot(matrix + i * dim, x, dim)


cdef inline void add_scaled(
    double scale, const double* source, RestrictPointer target, Py_ssize_t size,
) noexcept nogil:
    """Add scale * source to target."""
    cdef Py_ssize_t i = 0
    while i + 8 <= size:
        store(target + i, load(target + i) + scale * load(source + i))
        store(target + i + 4, load(target + i + 4) + scale * load(source + i + 4))
        i += 8
    if size & 4:
        store(target + i, load(target + i) + scale * load(source + i))
    for i in range(size & 3):
        target[(size & ~3) + i] += scale * source[(size & ~3) + i]


cdef inline void _vecmat_block(
    const double* weights, const double* matrix, Py_ssize_t dim, RestrictPointer out, Py_ssize_t vector_count,
) noexcept nogil:
    """Compute the first 4 * vector_count entries of weights @ matrix, for vector_count <= 8."""
    cdef Vec4 sums[8]
    cdef Py_ssize_t row, k
    for k in range(vector_count):
        sums[k] = weights[0] * load(matrix + 4 * k)
    for row in range(1, dim):
        for k in range(vector_count):
            sums[k] += weights[row] * load(matrix + row * dim + 4 * k)
    for k in range(vector_count):
        store(out + 4 * k, sums[k])


cdef inline void _vecmat(
    const double* weights, const double* matrix, Py_ssize_t dim, RestrictPointer out,
) noexcept nogil:
    """Set out = weights @ matrix for a square matrix, in blocks of columns whose sums stay in registers."""
    cdef Py_ssize_t row
    cdef Py_ssize_t column = 0
    if dim < 4:
        for column in range(dim):
            out[column] = weights[0] * matrix[column]
            for row in range(1, dim):
                out[column] += weights[row] * matrix[row * dim + column]
        return
    while column + 32 <= dim:
        _vecmat_block(weights, matrix + column, dim, out + column, 8)
        column += 32
    while column + 8 <= dim:
        _vecmat_block(weights, matrix + column, dim, out + column, 2)
        column += 8
    while column < dim:
        column = min(column, dim - 4)  # the last block may overlap the previous one
        _vecmat_block(weights, matrix + column, dim, out + column, 1)
        column += 4


cdef inline void add_weighted_rows(
    const double* weights, const double* matrix, Py_ssize_t row_count, Py_ssize_t column_count,
    RestrictPointer out,
) noexcept nogil:
    """Add weights @ matrix to out. It is meant for long rows, and reads eight of them in each pass."""
    cdef Py_ssize_t row = 0
    cdef Py_ssize_t column, offset
    cdef double column_sum
    while row + 8 <= row_count:
        for column in range(column_count):
            column_sum = out[column]
            for offset in range(8):
                column_sum += weights[row + offset] * matrix[(row + offset) * column_count + column]
            out[column] = column_sum
        row += 8
    while row < row_count:
        add_scaled(weights[row], matrix + row * column_count, out, column_count)
        row += 1


cdef inline double whiten(
    const double* inverse_sqrt, const double* x, Py_ssize_t dim, RestrictPointer whitened,
) noexcept nogil:
    """Set whitened = S x, and return the variance of x."""
    matvec(inverse_sqrt, dim, x, dim, whitened)
    return dot(whitened, whitened, dim)


cdef inline double apply_inverse(
    const double* inverse_sqrt, const double* x, Py_ssize_t dim, RestrictPointer whitened,
    RestrictPointer inverse_times_x,
) noexcept nogil:
    """Set whitened = S x and inverse_times_x = inv(A) x, and return the variance of x."""
    cdef double variance = whiten(inverse_sqrt, x, dim, whitened)
    _vecmat(whitened, inverse_sqrt, dim, inverse_times_x)
    return variance


cdef inline double nanmax(const double* values, Py_ssize_t size) noexcept nogil:
    """Return the largest value that is not NaN, or -infinity if there is none."""
    cdef Vec4 even_max = broadcast(-INFINITY)
    cdef Vec4 odd_max = even_max
    cdef double maximum = -INFINITY
    cdef Py_ssize_t i = 0
    if size >= 8:
        while i + 8 <= size:
            even_max = simd_max(even_max, load(values + i))
            odd_max = simd_max(odd_max, load(values + i + 4))
            i += 8
        maximum = horizontal_max(simd_max(even_max, odd_max))
    for i in range(size & 7):
        maximum = max(maximum, values[(size & ~7) + i])
    return maximum


cdef inline Py_ssize_t argmax(const double* values, Py_ssize_t size, uint64_t tie_break_seed) noexcept nogil:
    """Return the index of the largest value, with ties broken by a hash. It is 0 if all values are NaN."""
    cdef double maximum = nanmax(values, size)
    cdef Py_ssize_t best = 0
    cdef Py_ssize_t tie_count = 0
    cdef Py_ssize_t i
    for i in range(size):  # without branches, so that it vectorizes
        tie_count += values[i] == maximum
        best += i if values[i] == maximum else 0
    if tie_count <= 1:
        return best
    best = -1
    for i in range(size):
        if values[i] == maximum:
            if best < 0 or splitmix64(tie_break_seed, i) > splitmix64(tie_break_seed, best):
                best = i
    return best
