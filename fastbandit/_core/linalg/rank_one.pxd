# Rank-one updates of a ridge regression and of cached posterior moments.
#
# A is the (dim, dim) regularized design matrix, and `inverse_sqrt` is S with inv(A) = S' S. An update adds
# weight x x' to A. `whitened`, `inverse_times_x` and `variance` are the results of `dense.apply_inverse` for
# x before the update. The weight may be negative, provided that 1 + weight * variance > 0.

from libc.math cimport sqrt

from fastbandit._core.common.simd cimport RestrictPointer
from fastbandit._core.linalg.dense cimport add_scaled


cdef inline void sherman_morrison(
    RestrictPointer inverse_sqrt, const double* whitened, const double* inverse_times_x, double variance,
    double weight, Py_ssize_t dim,
) noexcept nogil:
    """Update S by Potter's square-root formula, in which rounding cannot make a variance negative."""
    cdef double determinant_ratio = 1 + weight * variance
    cdef double scale = -weight / (determinant_ratio + sqrt(determinant_ratio))
    cdef Py_ssize_t row
    for row in range(dim):
        add_scaled(scale * whitened[row], inverse_times_x, inverse_sqrt + row * dim, dim)


cdef inline void update_ridge(
    RestrictPointer inverse_sqrt, RestrictPointer estimate, const double* whitened,
    const double* inverse_times_x, double variance, double weight, double residual, Py_ssize_t dim,
) noexcept nogil:
    """Update S and the estimate. `residual` is the weighted sum of reward - x' estimate over the new data."""
    add_scaled(residual / (1 + weight * variance), inverse_times_x, estimate, dim)
    sherman_morrison(inverse_sqrt, whitened, inverse_times_x, variance, weight, dim)


# Condition the cached moments of `size` points on data at x, given their covariances c with x:
# means += mean_step * c, and variances = max(variances - variance_step * c^2, 0).
# `means` may be NULL if `mean_step` is 0.
cdef void condition_moments(
    const double* covariances, Py_ssize_t size, double mean_step, double* means, double variance_step,
    double* variances,
) noexcept nogil
