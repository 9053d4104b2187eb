"""Ellipsoids around the exact M-estimate, as published. They store every reward, and refit in Python."""

from libc.math cimport sqrt

from fastbandit._core.common.limits cimport MAX_MAGNITUDE
from fastbandit._core.confidence.history cimport HistoryEllipsoid, Observation, append_observation
from fastbandit._core.confidence.links cimport Link
from fastbandit._core.linalg.dense cimport apply_inverse
from fastbandit._core.linalg.rank_one cimport sherman_morrison

import numpy as np

# The schedule of refits, which affects actions.
cdef Py_ssize_t INITIAL_REFIT_COUNT = 100  # each of the first so many rewards causes a refit
cdef double REFIT_GROWTH_FACTOR = 1.05     # later, a refit follows when their number has grown by this factor


cdef class RefitEllipsoid(HistoryEllipsoid):
    """A set that is constant between refits, which is valid because the bound holds at all times.

    `refit(records, center)` returns the next center, inverse square root and radius. It must not modify or
    keep `records`, which is a view of the history.
    """

    state_type = "refit_ellipsoid"
    state_fields = HistoryEllipsoid.state_fields | {"next_refit_count": "next_refit_count"}

    cdef object refit
    cdef public double next_refit_count

    def __init__(self, Py_ssize_t dim, Link link, refit):
        super().__init__(dim, 1)
        self.reward_support = link.reward_support
        self.refit = refit
        self._run_refit()

    cdef int _run_refit(self) except -1 with gil:
        self.center, self.inverse_sqrt, self.radius = self.refit(self.history.records, np.array(self.center))
        cdef Py_ssize_t count = self.history.size
        self.next_refit_count = 0 if count < INITIAL_REFIT_COUNT else REFIT_GROWTH_FACTOR * count
        self.was_refitted = True
        return 0

    cdef void set_observation_scales(self, Observation* observation) noexcept nogil:
        """Replace the default weight and loss scale of a new observation, without changing saved state."""

    cdef void update_design(self, const Observation* observation) noexcept nogil:
        """Account for the observation of the last `set_observation_scales`, once it can no longer fail."""

    cdef int add_observation(self, double reward) except -1 nogil:
        cdef Observation* observation = append_observation(self, reward, MAX_MAGNITUDE)
        self.set_observation_scales(observation)
        if self.history.size >= self.next_refit_count:
            with gil:
                try:
                    self._run_refit()
                except BaseException:
                    self.history.truncate(self.history.size - 1)
                    raise
        self.update_design(observation)
        self.observation_count += 1
        return 0

    cdef int estimate_weight(self, double* weight) except -1 nogil:
        weight[0] = 0
        return 0


cdef class HeavyOfulEllipsoid(RefitEllipsoid):
    """Gives each observation the noise scale and the Huber threshold of Heavy-OFUL (Huang et al., 2023).

    For features of width w in the weighted design matrix, the noise scale is the largest of
    `min_noise_scale`, `width_coefficient` w and `sqrt_width_coefficient` sqrt(w).
    """

    state_type = "heavy_oful_ellipsoid"
    state_fields = RefitEllipsoid.state_fields | {"design_inverse_sqrt": "design_inverse_sqrt"}

    cdef public double[:, ::1] design_inverse_sqrt  # like `inverse_sqrt`, but updated with every observation
    cdef double[::1] design_whitened
    cdef double[::1] design_inverse_times_x
    cdef double design_variance
    cdef double min_noise_scale
    cdef double width_coefficient
    cdef double sqrt_width_coefficient
    cdef double base_threshold

    def __init__(
        self, dim, link, refit, *, ridge, min_noise_scale, width_coefficient, sqrt_width_coefficient,
        base_threshold,
    ):
        super().__init__(dim, link, refit)
        self.design_inverse_sqrt = np.eye(dim) / sqrt(ridge)
        self.design_whitened, self.design_inverse_times_x = np.empty((2, dim))
        self.min_noise_scale = min_noise_scale
        self.width_coefficient = width_coefficient
        self.sqrt_width_coefficient = sqrt_width_coefficient
        self.base_threshold = base_threshold

    cdef void set_observation_scales(self, Observation* observation) noexcept nogil:
        self.design_variance = apply_inverse(
            &self.design_inverse_sqrt[0, 0], observation.features, self.dim, &self.design_whitened[0],
            &self.design_inverse_times_x[0],
        )
        cdef double width = sqrt(self.design_variance)
        cdef double scale = max(
            self.min_noise_scale, self.width_coefficient * width, self.sqrt_width_coefficient * sqrt(width)
        )
        observation.weight = 1 / (scale * scale)
        observation.loss_scale = min(
            scale * self.base_threshold * sqrt(1 + scale * scale / self.design_variance), MAX_MAGNITUDE
        )

    cdef void update_design(self, const Observation* observation) noexcept nogil:
        sherman_morrison(
            &self.design_inverse_sqrt[0, 0], &self.design_whitened[0], &self.design_inverse_times_x[0],
            self.design_variance, observation.weight, self.dim,
        )
