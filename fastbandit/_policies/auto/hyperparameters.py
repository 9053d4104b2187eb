"""The surrogate's prior, and the maximum a posteriori estimate of its hyperparameters.

With z a point in the region's coordinates and u = relevances * z, the covariance of latent values is

    4 + |z|^2 |z'|^2 + linear u.u' + square sum_i (u_i u'_i)^2 + cross sum_(i != j) u_i u'_i u_j u'_j
      + smooth matern52(r) + rough matern12(r),        r = |u - u'| / length.

Each action adds independent variance: a nugget, a term that grows as |z|^8 and so makes the fit local, and
its noise. The term in |z|^2 is the shape that a well-adapted region expects.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from fastbandit._core.linalg import lapack
from fastbandit._policies.auto.config import CONFIG
from fastbandit._typing import FloatArray

# Indices into the vector of log hyperparameters. One relevance per axis follows them.
LINEAR, SQUARE, CROSS, SMOOTH, ROUGH, NUGGET, DISTANCE, NOISE, LENGTH, RELEVANCES = range(10)
RELATIVE_PRIOR_STDS = (0.75, 1, 1, 1, 1, 1.25, 1.5, 1.5)  # of the log variances, LINEAR to NOISE
CONSTANT_STD = 2.0
JITTER = 1e-9  # relative to a point's prior variance
MAX_LOG_VALUE = 25.0
MAX_STEP = 2.5
DAMPING = 0.2
MIN_DECREASE = 0.05  # of the loss, for a Newton step to be tried


class Prior(NamedTuple):
    """Independent normal distributions of the log hyperparameters."""

    means: FloatArray
    precisions: FloatArray


@cache
def get_default_prior(dim: int) -> Prior:
    medians = np.ones(RELEVANCES + dim)
    medians[LINEAR] = CONFIG.linear_variance
    medians[[SQUARE, CROSS]] = CONFIG.quadratic_variance
    medians[SMOOTH] = CONFIG.smooth_variance / dim
    medians[ROUGH] = CONFIG.rough_variance / dim
    medians[NUGGET] = CONFIG.nugget_variance
    medians[DISTANCE] = CONFIG.distance_variance
    medians[NOISE] = CONFIG.noise_variance
    medians[LENGTH] = CONFIG.length_scale * dim ** (1 / 3)
    stds = np.full(len(medians), CONFIG.log_relevance_std)
    stds[:LENGTH] = CONFIG.log_variance_std * np.array(RELATIVE_PRIOR_STDS)
    stds[LENGTH] = CONFIG.log_length_std
    return Prior(np.log(medians), stds**-2)


class TrainingSet(NamedTuple):
    """Rows of a fit. `points` has shape (n, d), in the region's coordinates, and the others (n,)."""

    points: FloatArray
    latents: FloatArray
    counts: FloatArray
    misfit_variances: FloatArray  # the part of the model's error that is proportional to the gap
    noise_variances: FloatArray  # of the row's mean, beyond what the NOISE hyperparameter explains

    def take(self, indices: np.ndarray | slice) -> TrainingSet:
        return TrainingSet(*(values[indices] for values in self))


def compute_distance_factors(squared_distances: FloatArray) -> FloatArray:
    """Return the multiplier of the DISTANCE variance, which is 1 at the edge of the region's core."""
    return np.square(np.square(squared_distances / CONFIG.core_squared_distance))


def fit_hyperparameters(data: TrainingSet, prior: Prior, start: FloatArray, step_count: int) -> FloatArray:
    """Take up to `step_count` Newton steps from the log hyperparameters `start`."""
    best = NegativeLogPosterior(data, prior, start)
    for _ in range(step_count):
        gradient, hessian = best.compute_derivatives()
        step = -np.linalg.solve(hessian + DAMPING * np.eye(len(start)), gradient)
        if -gradient @ step < MIN_DECREASE:
            break
        step /= max(1, abs(step).max() / MAX_STEP)
        trials = (NegativeLogPosterior(data, prior, best.log_values + size * step) for size in (1, 0.3))
        if (better := next((trial for trial in trials if trial.loss < best.loss), None)) is None:
            break
        best = better
    return best.log_values


class NegativeLogPosterior:
    """The loss at one vector of log hyperparameters, with what its derivatives need."""

    def __init__(self, data: TrainingSet, prior: Prior, log_values: FloatArray) -> None:
        self.prior = prior
        self.log_values = log_values.clip(-MAX_LOG_VALUE, MAX_LOG_VALUE)
        self.values = values = np.exp(self.log_values)
        row_count, dim = data.points.shape
        if dim > CONFIG.max_cross_term_dim:
            values[CROSS] = 0
        self.inputs = inputs = data.points * values[RELEVANCES:]

        # The kernels and diagonals, in the order of the hyperparameters that multiply them.
        self.kernels = kernels = np.empty((NUGGET, row_count, row_count))
        gram = np.matmul(inputs, inputs.T, out=kernels[LINEAR])
        np.matmul(inputs**2, (inputs**2).T, out=kernels[SQUARE])
        np.subtract(gram**2, kernels[SQUARE], out=kernels[CROSS])
        norms = gram.diagonal()
        self.distances = r = np.sqrt(np.maximum(norms[:, None] + norms - 2 * gram, 1e-24)) / values[LENGTH]
        np.exp(-r, out=kernels[ROUGH])
        np.multiply(kernels[ROUGH], 1 + r * (1 + r / 3), out=kernels[SMOOTH])
        radii = np.einsum("ij,ij->i", data.points, data.points)
        self.diagonals = np.array([np.ones(row_count), compute_distance_factors(radii), 1 / data.counts])

        covariance = (values[:NUGGET] @ kernels.reshape(NUGGET, -1)).reshape(gram.shape)
        covariance += CONSTANT_STD**2 + radii[:, None] * radii
        variances = values[NUGGET:LENGTH] @ self.diagonals + data.misfit_variances + data.noise_variances
        covariance.flat[:: row_count + 1] += variances + JITTER * covariance.diagonal()
        self.factor = lapack.compute_cholesky(covariance)
        self.weights = lapack.solve_cholesky(self.factor, data.latents)
        penalty = prior.precisions @ (self.log_values - prior.means) ** 2
        self.loss = np.log(self.factor.diagonal()).sum() + (data.latents @ self.weights + penalty) / 2

    def compute_derivatives(self) -> tuple[FloatArray, FloatArray]:
        """Return the gradient, and the average information matrix, which approximates the Hessian.

        For the covariance's derivative D in each log hyperparameter, both need only trace(inverse D) and
        D weights.
        """
        inverse = lapack.invert_cholesky(self.factor)
        traces = np.concatenate(
            [self.kernels.reshape(NUGGET, -1) @ inverse.ravel(), self.diagonals @ inverse.diagonal()]
        )
        products = np.vstack([self.kernels @ self.weights, self.diagonals * self.weights])
        length_traces, length_products = self._differentiate_matern(inverse)
        trend_traces, trend_products = self._differentiate_trend(inverse)
        variances = self.values[:LENGTH]
        traces = np.concatenate([variances * traces, [length_traces.sum()], trend_traces - length_traces])
        products = np.vstack(
            [variances[:, None] * products, length_products.sum(axis=1), (trend_products - length_products).T]
        )
        prior_gradient = self.prior.precisions * (self.log_values - self.prior.means)
        gradient = (traces - products @ self.weights) / 2 + prior_gradient
        return gradient, products @ inverse @ products.T / 2 + np.diag(self.prior.precisions)

    def _differentiate_matern(self, inverse: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Differentiate in the log length of each axis: D = slopes (u_i - u'_i)^2, in three terms."""
        values = self.values
        u = self.inputs
        r = self.distances
        weights = self.weights[:, None]
        slopes = self.kernels[ROUGH] * (values[SMOOTH] / 3 * (1 + r) + values[ROUGH] / np.maximum(r, 1e-6))
        slopes /= values[LENGTH] ** 2
        np.fill_diagonal(slopes, 0)
        products = u**2 * (slopes @ weights) - 2 * u * (slopes @ (u * weights)) + slopes @ (u**2 * weights)
        slopes *= inverse
        return 2 * (slopes.sum(axis=1) @ u**2 - (u * (slopes @ u)).sum(axis=0)), products

    def _differentiate_trend(self, inverse: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Differentiate in each log relevance: D = slopes u_i u'_i + curvature (u_i u'_i)^2."""
        values = self.values
        u = self.inputs
        squares = u**2
        slopes = 2 * values[LINEAR] + 4 * values[CROSS] * self.kernels[LINEAR]
        curvature = 4 * (values[SQUARE] - values[CROSS])
        products = u * (slopes @ (u * self.weights[:, None])) + curvature * squares * (self.weights @ squares)
        traces = u * ((slopes * inverse) @ u) + curvature * squares * (inverse @ squares)
        return traces.sum(axis=0), products
