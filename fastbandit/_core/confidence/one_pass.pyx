"""One-pass confidence ellipsoids for any loss, link and tail.

Each reward contributes a term F(x'theta) whose sum, at the true theta, stays below ln(1 / delta) at all
times. The current set confines x'theta to an interval, on which F has a quadratic minorant. The minorants
sum to the next ellipsoid. `docs/algorithms/parametric.md` has the proofs, and `ellipsoid.pxd` the notation.

Every constant in this module affects actions. The literal coefficients are those of the proofs.
"""

from libc.math cimport M_LN2, fabs, log, sqrt

from fastbandit._core.common.limits cimport MAX_MAGNITUDE
from fastbandit._core.confidence.history cimport HistoryEllipsoid, append_observation
from fastbandit._core.confidence.links cimport CanonicalLink, Link
from fastbandit._core.confidence.losses cimport Loss
from fastbandit._core.confidence.tails cimport Tail
from fastbandit._core.linalg.dense cimport dot

cdef double MIN_RELATIVE_WEIGHT = -0.5  # of weight * variance, so that an update at most doubles a variance

cdef double MAX_CGF_COST = 1.25  # the most that tilt * variance * cgf_ratio may be, per unit of slope
cdef double TILT_DECREASE = 0.7  # the factor by which the tilt is reduced until it satisfies that limit

# (sqrt(2) - 1) / 4, the smallest c with ln(1 + t + t^2 / 2) >= t - c t^2 for all t.
cdef double CATONI_CURVATURE = 0.10355339059327379

cdef double FALLBACK_WEIGHT = 0.125  # the sum over all rewards of the fallback distribution's mixture weight
# Above either of these, a Newton step from the prediction is not trusted.
cdef double MAX_NEWTON_STEP = 1      # in units of the linear predictor
cdef double RESIDUAL_THRESHOLD = 25  # in squared standard errors

cdef enum:
    MAX_TILT_REDUCTIONS = 2000  # enough to reach the smallest positive double
    BISECTION_STEPS = 60        # enough to exhaust the precision of a double


ctypedef struct PredictorInterval:  # what the current set implies about x'theta
    double mean
    double variance
    double low
    double high
    double clipped_mean  # the mean, projected onto [low, high]
    double max_offset    # the distance from `clipped_mean` to the farther end


ctypedef struct QuadraticMinorant:  # F(origin + u) >= weight u^2 / 2 - linear_coefficient u - constant
    double origin
    double weight
    double linear_coefficient
    double constant
    double loss_scale    # the scale of the robust loss for this reward


cdef inline double _clip(double value, double limit) noexcept nogil:
    return min(max(value, -limit), limit)


cdef inline double _compute_max_offset(const PredictorInterval* interval, double origin) noexcept nogil:
    return max(interval.high - origin, origin - interval.low)


cdef class OnePassEllipsoid(HistoryEllipsoid):
    """The abstract base. A subclass computes the minorant.

    A `fixed_radius` other than None is reported in place of the proven radius. The history is discarded
    when there are more than `max_history` observations.
    """

    state_type = "one_pass_ellipsoid"
    state_fields = HistoryEllipsoid.state_fields | {"squared_radius": "squared_radius"}

    cdef Link link
    cdef Tail tail
    cdef double norm_bound
    cdef double min_squared_radius
    cdef double max_history
    cdef bint has_fixed_radius
    cdef double fixed_radius
    cdef public double squared_radius  # of the proven radius

    def __init__(self, dim, Link link, Tail tail, *, ridge, norm_bound, delta, fixed_radius, max_history):
        super().__init__(dim, ridge)
        self.link = link
        self.tail = tail
        self.requires_gil = link.requires_gil or tail.requires_gil
        self.reward_support = link.reward_support
        self.norm_bound = norm_bound
        self.min_squared_radius = -2 * log(delta)
        self.max_history = max_history
        self.has_fixed_radius = fixed_radius is not None
        self.fixed_radius = fixed_radius or 0
        self._set_squared_radius(self.min_squared_radius + ridge * norm_bound**2)

    cdef int compute_minorant(
        self, const PredictorInterval* interval, double reward, QuadraticMinorant* minorant,
    ) except -1 nogil:
        """Set the three coefficients. The origin and the loss scale have defaults, which may be replaced."""
        raise NotImplementedError

    cdef int add_observation(self, double reward) except -1 nogil:
        cdef PredictorInterval interval
        cdef QuadraticMinorant minorant
        self._compute_interval(&interval)
        minorant.origin = interval.clipped_mean
        minorant.loss_scale = MAX_MAGNITUDE
        self.compute_minorant(&interval, reward, &minorant)
        self._store_observation(reward, minorant.loss_scale)

        cdef double variance = interval.variance
        cdef double min_weight
        if minorant.weight * variance < MIN_RELATIVE_WEIGHT:
            # Raise the weight, and increase the constant so that the quadratic remains a minorant.
            min_weight = MIN_RELATIVE_WEIGHT / variance
            minorant.constant -= (
                (minorant.weight - min_weight) * interval.max_offset * interval.max_offset / 2
            )
            minorant.weight = min_weight

        # Complete the square. The squared radius decreases by twice the minimum of the new quadratic form.
        cdef double offset = minorant.origin - interval.mean
        cdef double determinant_ratio = 1 + minorant.weight * variance
        cdef double gradient_term = (
            minorant.linear_coefficient * (minorant.linear_coefficient * variance - 2 * offset)
        )
        self._set_squared_radius(
            self.squared_radius + 2 * minorant.constant
            + (gradient_term - minorant.weight * offset * offset) / determinant_ratio
        )
        self.deferred_weight += minorant.weight
        self.deferred_residual += (
            minorant.linear_coefficient + minorant.weight * (minorant.origin - self.query_mean)
        )
        self.observation_count += 1
        return 0

    cdef inline void _compute_interval(self, PredictorInterval* interval) noexcept nogil:
        """Bound the linear predictor at the query point by the ellipsoid and by the norm bound."""
        interval.variance = self.query_variance / (1 + self.deferred_weight * self.query_variance)
        interval.mean = self.query_mean + interval.variance * self.deferred_residual
        cdef double limit = self.norm_bound * sqrt(dot(&self.query_point[0], &self.query_point[0], self.dim))
        cdef double half_width = sqrt(self.squared_radius * interval.variance)
        interval.low = _clip(interval.mean - half_width, limit)
        interval.high = _clip(interval.mean + half_width, limit)
        interval.clipped_mean = _clip(interval.mean, limit)
        interval.max_offset = _compute_max_offset(interval, interval.clipped_mean)

    cdef inline void _set_squared_radius(self, double squared_radius) noexcept nogil:
        # A larger set is still valid, and one that is never empty can recover from a misspecified model.
        self.squared_radius = max(self.min_squared_radius, squared_radius)
        self.radius = self.fixed_radius if self.has_fixed_radius else sqrt(self.squared_radius)

    cdef inline int _store_observation(self, double reward, double loss_scale) except -1 nogil:
        if self.observation_count < self.max_history:
            append_observation(self, reward, loss_scale)
        elif self.history.size:
            with gil:
                self.history.records = self.history.records[:0]  # unlike `truncate`, this frees the memory
        return 0

    cdef int estimate_weight(self, double* weight) except -1 nogil:
        cdef double mean, slope
        self.link.evaluate(self.query_mean, &mean, &slope)
        weight[0] = slope * slope / self.tail.compute_variance(slope)
        return 0


cdef class LightTailEllipsoid(OnePassEllipsoid):
    """The squared loss, with a bound on the cumulant generating function of the noise."""

    cdef int compute_minorant(
        self, const PredictorInterval* interval, double reward, QuadraticMinorant* minorant,
    ) except -1 nogil:
        cdef double mean, slope, min_slope, max_slope
        self.link.evaluate(interval.clipped_mean, &mean, &slope)
        self.link.compute_slope_range(interval.low, interval.high, &min_slope, &max_slope)
        cdef double noise_variance = self.tail.compute_variance(max_slope)
        cdef double tilt = min_slope / noise_variance
        cdef double cgf_ratio = 1
        for _ in range(MAX_TILT_REDUCTIONS):
            self.tail.compute_cgf_ratio(tilt * interval.max_offset, &cgf_ratio)
            if tilt * noise_variance * cgf_ratio <= MAX_CGF_COST * min_slope:
                break
            tilt *= TILT_DECREASE
        else:
            tilt = 0
            cgf_ratio = 1
        minorant.weight = tilt * (2 * min_slope - tilt * noise_variance * cgf_ratio)
        minorant.linear_coefficient = tilt * (reward - mean)
        minorant.constant = 0
        return 0


cdef class RobustEllipsoid(OnePassEllipsoid):
    """A robust loss, with noise of finite variance. If `loss_scale` is None, it adapts to the data."""

    cdef Loss loss
    cdef bint has_fixed_scale
    cdef double fixed_scale

    def __init__(self, dim, Link link, Tail tail, Loss loss, loss_scale, **options):
        super().__init__(dim, link, tail, **options)
        self.loss = loss
        self.requires_gil = self.requires_gil or loss.requires_gil
        self.has_fixed_scale = loss_scale is not None
        self.fixed_scale = loss_scale or 0

    cdef int compute_minorant(
        self, const PredictorInterval* interval, double reward, QuadraticMinorant* minorant,
    ) except -1 nogil:
        cdef double mean, slope, min_slope, max_slope, score
        self.link.evaluate(interval.clipped_mean, &mean, &slope)
        self.link.compute_slope_range(interval.low, interval.high, &min_slope, &max_slope)

        # The tilt and the loss scale must not depend on the reward.
        cdef double noise_variance = self.tail.compute_variance(max_slope)
        cdef double max_mean_error = max_slope * interval.max_offset
        cdef double residual_scale = max_mean_error + sqrt(noise_variance)
        cdef double curvature = min(CATONI_CURVATURE, max_mean_error * residual_scale / (6 * noise_variance))
        cdef double tilt = min_slope / (noise_variance + 2 * curvature * residual_scale * residual_scale)
        cdef double adaptive_scale = sqrt(
            (1 + tilt * min_slope * interval.variance) / (tilt * tilt * interval.variance)
        )
        adaptive_scale = min(max(adaptive_scale, max_mean_error), MAX_MAGNITUDE)
        minorant.loss_scale = self.fixed_scale if self.has_fixed_scale else adaptive_scale

        self.loss.compute_score((reward - mean) / minorant.loss_scale, &score)
        score *= minorant.loss_scale
        cdef double tilted_residual_bound = tilt * (max_mean_error + fabs(score))
        cdef double scaled_tilt = tilt * interval.max_offset
        curvature = min(CATONI_CURVATURE, tilted_residual_bound * interval.max_offset / 6)
        minorant.weight = (
            tilt * (2 * min_slope - tilt * noise_variance)
            - 2 * curvature * tilted_residual_bound * tilted_residual_bound
        )
        minorant.linear_coefficient = tilt * score
        minorant.constant = min(  # accounts for the bias of clipping the residual to its score
            scaled_tilt * fabs(reward - mean - score),
            M_LN2 + scaled_tilt * max(max_mean_error - fabs(score), 0.0),
        )
        return 0


cdef class LikelihoodEllipsoid(OnePassEllipsoid):
    """Rewards from the exponential family of a canonical link."""

    cdef CanonicalLink family

    def __init__(self, dim, link, Tail tail, **options):
        super().__init__(dim, link, tail, **options)
        self.family = link

    cdef int compute_minorant(
        self, const PredictorInterval* interval, double reward, QuadraticMinorant* minorant,
    ) except -1 nogil:
        cdef double mean, slope
        cdef double max_offset = interval.max_offset
        cdef double count = self.observation_count
        cdef double mixture_weight = FALLBACK_WEIGHT / ((count + 1) * (count + 2))
        self.link.evaluate(interval.clipped_mean, &mean, &slope)
        minorant.constant = 2 * mixture_weight
        cdef double absolute_residual = fabs(reward - mean)
        cdef double newton_step = absolute_residual * interval.variance / (1 + slope * interval.variance)
        if newton_step > MAX_NEWTON_STEP or newton_step * absolute_residual > RESIDUAL_THRESHOLD:
            self._move_origin_to_estimate(interval, reward, mixture_weight, minorant)
            self.link.evaluate(minorant.origin, &mean, &slope)
            max_offset = _compute_max_offset(interval, minorant.origin)
        minorant.linear_coefficient = reward - mean
        minorant.weight = slope * max(1 - max_offset / 3, 1 / (1 + max_offset / 2))
        return 0

    cdef int _move_origin_to_estimate(
        self, const PredictorInterval* interval, double reward, double mixture_weight,
        QuadraticMinorant* minorant,
    ) except -1 nogil:
        """Set the origin to the updated estimate, which a Newton step would overshoot, and the constant."""
        cdef double mean, slope
        cdef double low = interval.low
        cdef double high = interval.high
        for _ in range(BISECTION_STEPS):
            minorant.origin = (low + high) / 2
            self.link.evaluate(minorant.origin, &mean, &slope)
            if minorant.origin - interval.mean + interval.variance * (mean - reward) > 0:
                high = minorant.origin
            else:
                low = minorant.origin
        cdef double log_predictive = max(
            self.family.compute_log_likelihood(interval.clipped_mean, reward) - 2 * mixture_weight,
            self.family.compute_log_fallback_density(reward) + log(mixture_weight),
        )
        minorant.constant = self.family.compute_log_likelihood(minorant.origin, reward) - log_predictive
        return 0
