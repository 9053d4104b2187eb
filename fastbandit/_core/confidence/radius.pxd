# The radius of a least-squares confidence ellipsoid under sub-Gaussian noise.
#
# A is the regularized design matrix after `count` rewards, and log_det_ratio = ln det(A / ridge), which is
# twice the information gain. The self-normalized radius is
#
#     sqrt(constant_term + log_det_coefficient * log_det_ratio) + offset.
#
# If `published_scale` is not 0, the radius is instead that of the published misspecified linear UCB:
#
#     sqrt(published_scale * ln(1 + count) * ln(4 (count + 1)^2 / delta)).

from libc.math cimport log, log1p, sqrt

from fastbandit._core.common.limits cimport MIN_DIVISOR


ctypedef struct Radius:  # Python passes it as a dict with these keys
    double constant_term
    double log_det_coefficient
    double offset
    double published_scale
    double delta             # the failure probability; read only if `published_scale` is not 0


cdef inline double compute_radius(const Radius* radius, double log_det_ratio, double count) noexcept nogil:
    if radius.published_scale:
        return sqrt(radius.published_scale * log1p(count) * log(4 * (count + 1) * (count + 1) / radius.delta))
    return sqrt(radius.constant_term + radius.log_det_coefficient * log_det_ratio) + radius.offset


cdef inline double compute_radius_step(
    const Radius* radius, double log_det_ratio, double count, double variance,
) noexcept nogil:
    """Bound the increase of the radius with each further reward at a point of this variance.

    Both formulas are concave in the number of such rewards, so the first increase is the largest.
    """
    if radius.published_scale:
        return compute_radius(radius, log_det_ratio, count + 1) - compute_radius(radius, log_det_ratio, count)
    cdef double root = sqrt(radius.constant_term + radius.log_det_coefficient * log_det_ratio)
    return variance * radius.log_det_coefficient / (2 * root + MIN_DIVISOR)
