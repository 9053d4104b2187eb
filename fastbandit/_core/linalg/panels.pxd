# Points stored in panels. A panel is a row-major (dim, PANEL_WIDTH) matrix with one point in each column, and
# consecutive panels are contiguous. A matrix-panel product then runs near the processor's peak rate, and a
# pass over all points reads memory sequentially. Arrays with one value per point are padded to whole panels.
#
# `vector_count` is the number of `Vec4` in a panel row that a function processes: PANEL_VECTORS for the whole
# panel, or 1 for its first four points. Pass a constant, so that the compiler unrolls the loops.

from fastbandit._core.common.simd cimport RestrictPointer, Vec4, broadcast, load, store
from fastbandit._core.linalg.dense cimport whiten


cdef enum:
    PANEL_WIDTH = 8    # points per panel: one cache line per coordinate; affects speed and rounding
    PANEL_VECTORS = 2  # PANEL_WIDTH / 4
    MIN_PANEL_BATCH = 4  # the fewest points that are worth packing into a panel; affects speed and rounding


cdef inline Py_ssize_t round_up_to_panel(Py_ssize_t point_count) noexcept nogil:
    return (point_count + (PANEL_WIDTH - 1)) & ~(PANEL_WIDTH - 1)


cdef inline Py_ssize_t get_panel_offset(Py_ssize_t point_index, Py_ssize_t dim) noexcept nogil:
    """Return the offset of a point's first coordinate. The others follow with a stride of PANEL_WIDTH."""
    return (point_index & ~(PANEL_WIDTH - 1)) * dim + (point_index & (PANEL_WIDTH - 1))


cdef inline void copy_strided(
    const double* source, Py_ssize_t source_stride, RestrictPointer target, Py_ssize_t target_stride,
    Py_ssize_t dim,
) noexcept nogil:
    """Copy one point. A stride is PANEL_WIDTH in a panel, and 1 in a vector."""
    cdef Py_ssize_t axis
    for axis in range(dim):
        target[axis * target_stride] = source[axis * source_stride]


cdef inline void _multiply_row_block(
    const double* matrix, Py_ssize_t row_count, const double* panel, Py_ssize_t dim, RestrictPointer out,
    Py_ssize_t vector_count,
) noexcept nogil:
    """Set out = matrix @ panel for row_count <= 4, with all sums in registers."""
    cdef Vec4 sums[4][PANEL_VECTORS]
    cdef Py_ssize_t row, k, axis
    for row in range(row_count):
        for k in range(vector_count):
            sums[row][k] = matrix[row * dim] * load(panel + 4 * k)
    for axis in range(1, dim):
        for row in range(row_count):
            for k in range(vector_count):
                sums[row][k] += matrix[row * dim + axis] * load(panel + PANEL_WIDTH * axis + 4 * k)
    for row in range(row_count):
        for k in range(vector_count):
            store(out + PANEL_WIDTH * row + 4 * k, sums[row][k])


cdef inline void multiply_panel(
    const double* matrix, Py_ssize_t row_count, const double* panel, Py_ssize_t dim, RestrictPointer out,
    Py_ssize_t vector_count,
) noexcept nogil:
    """Set the panel out = matrix @ panel, for a (row_count, dim) matrix."""
    cdef Py_ssize_t row = 0
    while row + 4 <= row_count:
        _multiply_row_block(matrix + row * dim, 4, panel, dim, out + PANEL_WIDTH * row, vector_count)
        row += 4
    if row_count & 2:
        _multiply_row_block(matrix + row * dim, 2, panel, dim, out + PANEL_WIDTH * row, vector_count)
    if row_count & 1:
        row = row_count - 1
        _multiply_row_block(matrix + row * dim, 1, panel, dim, out + PANEL_WIDTH * row, vector_count)


cdef inline void project_panels(
    const double* direction, const double* panels, Py_ssize_t point_count, Py_ssize_t dim,
    RestrictPointer out, Py_ssize_t vector_count,
) noexcept nogil:
    """Set out[i] to the inner product of point i with `direction`."""
    cdef Py_ssize_t first = 0
    while first < point_count:
        _multiply_row_block(direction, 1, panels + first * dim, dim, out + first, vector_count)
        first += PANEL_WIDTH


cdef inline void compute_squared_norms(
    const double* panel, Py_ssize_t dim, RestrictPointer out, Py_ssize_t vector_count,
) noexcept nogil:
    """Set out[i] to the squared norm of point i of one panel."""
    cdef Vec4 sums, coordinates
    cdef Py_ssize_t k, axis
    for k in range(vector_count):
        sums = broadcast(0)
        for axis in range(dim):
            coordinates = load(panel + PANEL_WIDTH * axis + 4 * k)
            sums += coordinates * coordinates
        store(out + 4 * k, sums)


cdef inline void compute_variances(
    const double* inverse_sqrt, const double* rows, Py_ssize_t dim, const Py_ssize_t* indices,
    Py_ssize_t index_count, double* scratch, double* variances,
) noexcept nogil:
    """Set variances[i] = |inverse_sqrt @ rows[i]|^2 for each i in `indices`, where `rows` is row-major.

    `scratch` must hold two panels of finite values.
    """
    cdef double squared_norms[PANEL_WIDTH]
    cdef double* whitened = scratch + PANEL_WIDTH * dim
    cdef Py_ssize_t i, batch_size
    while index_count >= MIN_PANEL_BATCH:
        batch_size = min(index_count, <Py_ssize_t> PANEL_WIDTH)
        for i in range(batch_size):
            copy_strided(rows + indices[i] * dim, 1, scratch + i, PANEL_WIDTH, dim)
        multiply_panel(inverse_sqrt, dim, scratch, dim, whitened, PANEL_VECTORS)
        compute_squared_norms(whitened, dim, squared_norms, PANEL_VECTORS)
        for i in range(batch_size):
            variances[indices[i]] = squared_norms[i]
        indices += batch_size
        index_count -= batch_size
    for i in range(index_count):
        variances[indices[i]] = whiten(inverse_sqrt, rows + indices[i] * dim, dim, scratch)
