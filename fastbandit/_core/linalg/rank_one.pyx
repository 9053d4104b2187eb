"""The rank-one update of cached posterior moments. `rank_one.pxd` states the contract."""

from fastbandit._core.common.simd cimport Vectorized


cdef void condition_moments(
    const double* covariances, Py_ssize_t size, double mean_step, double* means, double variance_step,
    double* variances,
) noexcept nogil:
    _condition_moments(covariances, size, mean_step, means, variance_step, variances)


cdef Vectorized _condition_moments(
    const double* covariances, Py_ssize_t size, double mean_step, RestrictPointer means, double variance_step,
    RestrictPointer variances,
) noexcept nogil:
    cdef Py_ssize_t i
    if mean_step:
        add_scaled(mean_step, covariances, means, size)
    for i in range(size):
        variances[i] = max(variances[i] - variance_step * covariances[i] * covariances[i], 0.0)
