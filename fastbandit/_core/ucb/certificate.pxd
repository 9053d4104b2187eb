# A certificate that the argmax of a UCB index is unchanged.
#
# The UCB index of a candidate is mean + radius * width, where width = sqrt(variance). Once its estimates have
# converged, a policy repeats the best candidate for many rounds. Those rewards change every other index
# through only three numbers: the change in the best candidate's mean, the fraction of its variance that is
# removed, and the change in the radius. An O(1) test can therefore prove that the argmax is the same, and the
# model's update can be deferred. The actions are those of the algorithm that updates in every round.
#
# The gap of a competitor is the best candidate's UCB index minus its own.

from libc.math cimport INFINITY

from fastbandit._core.common.limits cimport MIN_DIVISOR
from fastbandit._core.common.simd cimport Vec4, broadcast, horizontal_max, load, simd_abs, simd_max


cdef extern from *:
    """
    #define FB_MAX_VARIANCE_REDUCTION 0.125
    """
    # The largest fraction of the best candidate's variance that deferred rewards may remove. The certificate
    # is linearized over this range. It affects speed, and actions only through rounding and ties.
    const double MAX_VARIANCE_REDUCTION "FB_MAX_VARIANCE_REDUCTION"


ctypedef struct ArgmaxCertificate:
    # Each is the largest fraction of any competitor's gap that is consumed per unit of:
    double mean_increase_coefficient  # increase in the best candidate's mean
    double mean_decrease_coefficient  # decrease in the best candidate's mean
    double variance_coefficient       # fraction of its variance removed; infinite in an invalid certificate
    double radius_coefficient         # absolute change in the radius


ctypedef struct BestCandidate:  # all values are those at the time of its selection
    Py_ssize_t candidate_index
    double ucb_index
    double mean
    double variance
    double width
    double radius
    ArgmaxCertificate certificate


cdef inline void invalidate_certificate(ArgmaxCertificate* certificate) noexcept nogil:
    """Make `is_argmax_unchanged` false."""
    certificate.mean_increase_coefficient = 0
    certificate.mean_decrease_coefficient = 0
    certificate.variance_coefficient = INFINITY
    certificate.radius_coefficient = 0


cdef inline double _bound_index_decrease(const BestCandidate* best, double bias_step) noexcept nogil:
    """Bound the decrease in the best candidate's bonus, per fraction of its variance removed."""
    return best.radius * best.width * 0.5 * (1 + MAX_VARIANCE_REDUCTION) + bias_step


cdef inline void compute_certificate(
    BestCandidate* best, const double* ucb_indices, const double* widths, const double* covariances,
    Py_ssize_t size, double bias_step, double bias_per_covariance,
) noexcept nogil:
    """Set best.certificate for `size` candidates, given their covariances with the best one.

    The arrays are padded to a multiple of four. The padding and the best candidate itself have a UCB index of
    -infinity. If the index has a bias term, that term must consume at most
    bias_step + bias_per_covariance * |covariance| of a gap, per fraction of variance removed.
    """
    cdef Vec4 increase_bound = broadcast(0)
    cdef Vec4 decrease_bound = increase_bound
    cdef Vec4 radius_bound = increase_bound
    cdef Vec4 variance_bound = broadcast(1 / MAX_VARIANCE_REDUCTION)
    cdef Vec4 min_divisor = broadcast(MIN_DIVISOR)
    cdef Vec4 width, covariance, inverse_gap, relative_shift, gap_consumed, width_difference
    cdef double precision = 1 / best.variance
    cdef double index_decrease = _bound_index_decrease(best, bias_step)
    cdef Py_ssize_t i
    for i in range(0, size, 4):
        width = load(widths + i)
        covariance = load(covariances + i)
        inverse_gap = broadcast(1) / simd_max(min_divisor, best.ucb_index - load(ucb_indices + i))

        relative_shift = (1.0 - covariance * precision) * inverse_gap
        increase_bound = simd_max(increase_bound, -relative_shift)
        decrease_bound = simd_max(decrease_bound, relative_shift)

        gap_consumed = index_decrease + bias_per_covariance * simd_abs(covariance)
        gap_consumed -= (
            (0.5 * best.radius * precision) * covariance * covariance / simd_max(min_divisor, width)
        )
        variance_bound = simd_max(variance_bound, gap_consumed * inverse_gap)

        width_difference = simd_abs(width - best.width) + MAX_VARIANCE_REDUCTION * best.width
        radius_bound = simd_max(radius_bound, width_difference * inverse_gap)
    best.certificate.mean_increase_coefficient = horizontal_max(increase_bound)
    best.certificate.mean_decrease_coefficient = horizontal_max(decrease_bound)
    best.certificate.variance_coefficient = horizontal_max(variance_bound)
    best.certificate.radius_coefficient = horizontal_max(radius_bound)


cdef inline void tighten_certificate(BestCandidate* best, double threshold, double bias_step) noexcept nogil:
    """Make the certificate also prove that the best UCB index stays above a constant threshold."""
    cdef ArgmaxCertificate* certificate = &best.certificate
    cdef double inverse_gap = 1 / max(best.ucb_index - threshold, MIN_DIVISOR)
    cdef double index_decrease = _bound_index_decrease(best, bias_step)
    certificate.mean_decrease_coefficient = max(certificate.mean_decrease_coefficient, inverse_gap)
    certificate.variance_coefficient = max(certificate.variance_coefficient, index_decrease * inverse_gap)
    certificate.radius_coefficient = max(certificate.radius_coefficient, best.width * inverse_gap)


cdef inline bint is_argmax_unchanged(
    const BestCandidate* best, double weight, double residual, double radius_change,
) noexcept nogil:
    """Return whether the best candidate provably remains the argmax after further rewards of its own.

    `weight` is their total weight, `residual` the weighted sum of reward - best.mean, and `radius_change` a
    bound on the absolute change in the radius. The inequality is multiplied by `normalizer`, which avoids a
    division.
    """
    cdef const ArgmaxCertificate* certificate = &best.certificate
    cdef double gap_consumed = max(
        residual * certificate.mean_increase_coefficient, -residual * certificate.mean_decrease_coefficient
    ) + weight * certificate.variance_coefficient
    cdef double normalizer = 1 + weight * best.variance
    if radius_change:
        return best.variance * gap_consumed < normalizer * (
            1 - radius_change * certificate.radius_coefficient
        )
    return best.variance * gap_consumed < normalizer
