"""A finite basis in which the prior of `hyperparameters` has independent standard normal weights.

The basis is the constant, |z|^2, the linear and the quadratic monomials of u (together the *trend*), and then
the Nyström features of the Matérn kernel at m inducing points.
"""

import math
from functools import cache

import numpy as np

from fastbandit._core.gp.kernels import MaternMixture
from fastbandit._core.linalg import lapack
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.hyperparameters import (
    CONSTANT_STD,
    CROSS,
    LENGTH,
    LINEAR,
    RELEVANCES,
    ROUGH,
    SMOOTH,
    SQUARE,
)
from fastbandit._typing import FloatArray

JITTER = 1e-8  # of the inducing points' correlation matrix
FIXED_COUNT = 2  # the constant and |z|^2 have no hyperparameter


@cache
def _get_monomials(dim: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the two axes of each quadratic monomial, and the hyperparameter of each monomial."""
    first, second = np.triu_indices(dim) if dim <= CONFIG.max_cross_term_dim else np.diag_indices(dim)
    return first, second, np.concatenate([np.full(dim, LINEAR), np.where(first == second, SQUARE, CROSS)])


class FeatureMap:
    """Maps points of shape (k, d), in the region's coordinates, to features of shape (size, k)."""

    def __init__(self, values: FloatArray, inducing_points: FloatArray) -> None:
        self.dim = dim = inducing_points.shape[1]
        self.first, self.second, self.groups = _get_monomials(dim)
        relevances = values[RELEVANCES:]
        stds = np.sqrt(values[self.groups] * np.where(self.groups == CROSS, 2, 1))
        self.scales = stds * np.concatenate([relevances, relevances[self.first] * relevances[self.second]])
        self.trend_size = FIXED_COUNT + len(self.groups)
        self.size = self.trend_size + len(inducing_points)

        self.inducing_points = inducing_points
        self.matern_variance = float(values[SMOOTH] + values[ROUGH])
        self.rough_fraction = float(values[ROUGH] / self.matern_variance)
        self.inverse_lengths = relevances / values[LENGTH]
        self.kernel = MaternMixture(self.inverse_lengths, self.rough_fraction)
        correlations = self.kernel.matrix(inducing_points, inducing_points)
        correlations.flat[:: len(correlations) + 1] += JITTER
        inverse_factor = lapack.invert_triangular(lapack.compute_cholesky(correlations))
        self.whitening = math.sqrt(self.matern_variance) * inverse_factor

    def transform(self, points: FloatArray) -> FloatArray:
        features = np.empty((self.size, len(points)))
        self._fill_trend(points, features)
        correlations = self.kernel.matrix(self.inducing_points, points)
        np.matmul(self.whitening.T, correlations, out=features[self.trend_size :])
        return features

    def evaluate(self, weights: FloatArray, points: FloatArray) -> FloatArray:
        """Return `weights @ transform(points)`, at a lower cost if `weights` has few rows."""
        trend = np.empty((self.trend_size, len(points)))
        self._fill_trend(points, trend)
        coefficients = weights[:, self.trend_size :] @ self.whitening.T
        return weights[:, : self.trend_size] @ trend + coefficients @ self.kernel.matrix(
            self.inducing_points, points
        )

    def _fill_trend(self, points: FloatArray, features: FloatArray) -> None:
        axes = np.ascontiguousarray(points.T)
        features[0] = CONSTANT_STD
        features[1] = np.einsum("ij,ij->j", axes, axes)
        monomials = features[FIXED_COUNT : self.trend_size]
        monomials[: self.dim] = axes
        np.multiply(axes[self.first], axes[self.second], out=monomials[self.dim :])
        monomials *= self.scales[:, None]

    def get_residual_variances(self, features: FloatArray) -> FloatArray:
        """Return the part of the Matérn variance at each point that the features do not represent."""
        nystrom = features[self.trend_size :]
        return np.maximum(self.matern_variance - np.einsum("ij,ij->j", nystrom, nystrom), 0)

    def get_residual_covariance(self, points: FloatArray, features: FloatArray) -> FloatArray:
        nystrom = features[self.trend_size :]
        return self.matern_variance * self.kernel.matrix(points, points) - nystrom.T @ nystrom


class Expansion:
    """The function with given feature weights, in a form that can be differentiated."""

    def __init__(self, feature_map: FeatureMap, weights: FloatArray) -> None:
        self.feature_map = feature_map
        dim = feature_map.dim
        monomial_weights = weights[FIXED_COUNT : feature_map.trend_size] * feature_map.scales
        upper = weights[1] * np.eye(dim)
        upper[feature_map.first, feature_map.second] += monomial_weights[dim:]
        self.trend_gradient = monomial_weights[:dim]
        self.trend_hessian = upper + upper.T
        self.coefficients = feature_map.whitening @ weights[feature_map.trend_size :]

    def compute_value_and_gradient(self, point: FloatArray) -> tuple[float, FloatArray]:
        """Evaluate at one point, up to an additive constant."""
        feature_map = self.feature_map
        rough = feature_map.rough_fraction
        offsets = (point - feature_map.inducing_points) * feature_map.inverse_lengths
        r = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        terms = np.exp(-r) * self.coefficients
        quadratic_gradient = self.trend_hessian @ point
        value = point @ (self.trend_gradient + quadratic_gradient / 2)
        value += terms @ (1 + (1 - rough) * r * (1 + r / 3))
        slopes = terms * ((1 - rough) / 3 * (1 + r) + rough / np.maximum(r, 1e-3))
        return (
            value,
            self.trend_gradient + quadratic_gradient - slopes @ offsets * feature_map.inverse_lengths,
        )
