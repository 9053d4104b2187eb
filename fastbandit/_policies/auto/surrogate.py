"""A sparse Gaussian process of the linked mean reward in one region.

The hyperparameters are fitted to m well-spread rows, which are also the inducing points. The posterior uses
all rows, by the FITC approximation (Snelson and Ghahramani, 2006), and is exact if n <= m. An action's true
value is the features' value plus a *residual* that is independent between actions. Rewards at an action
inform its own residual, so that the best actions of a rugged function can be exploited.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastbandit._core.engines.auto.inducing_points import select_farthest_points
from fastbandit._core.linalg import lapack
from fastbandit._policies.auto import hyperparameters as hyper
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.dataset import Dataset, Indices, hash_actions
from fastbandit._policies.auto.features import FIXED_COUNT, Expansion, FeatureMap
from fastbandit._policies.auto.link import Noise, allow_for_ties, estimate_noise, fit_link
from fastbandit._policies.auto.region import Region
from fastbandit._policies.auto.statistics import compute_median, summarize_rewards
from fastbandit._typing import FloatArray

BLOCK_SIZE = 4096  # rows whose features are in memory at a time; it affects speed only
MIN_VARIANCE = 1e-10  # of a latent value
TREND = slice(hyper.LINEAR, hyper.SMOOTH)
FIXED_PRECISION = 100.0  # of a log hyperparameter that the inducing rows should not change
MAX_NOISE_PRECISION = 1000.0  # of its log variance
MIN_UNREPEATED_ROWS = 256  # from which residuals estimate the noise if there are too few repeats
FEW_ROWS = 4.0  # with which the noise may be as large as the link's scale
WALL_DEPTH = 5.0  # latent units


class Posterior(NamedTuple):
    """The distribution of the latent values of k actions."""

    means: FloatArray
    covariance: FloatArray  # shape (k, k), or the variances with shape (k,)
    noise_variances: FloatArray  # of one more reward

    @property
    def stds(self) -> FloatArray:
        variances = self.covariance if self.covariance.ndim == 1 else self.covariance.diagonal()
        return np.sqrt(np.maximum(variances, MIN_VARIANCE))


class Surrogate:
    """The posterior in `region`. The attribute `region` is a copy that holds the results of this fit."""

    def __init__(
        self, dataset: Dataset, region: Region, inducing_count: int, rng: np.random.Generator
    ) -> None:
        self.dataset = dataset
        self.rows = dataset.select_rows(region, rng)
        self.statistics = summarize_rewards(dataset.records[self.rows])
        points = region.to_local(dataset.points[self.rows])
        self.squared_distances = np.einsum("ij,ij->i", points, points)
        core_count = np.searchsorted(self.squared_distances, CONFIG.core_squared_distance)
        self.core_count = min(max(int(core_count), 2 * region.dim + 4), len(points))
        self.noise = self._estimate_noise(region)
        inducing = self._fit_link(points, inducing_count)
        self._is_sparse = len(self.rows) > 1.5 * inducing_count
        self.data = self._make_training_set(points)
        log_values = self._fit_hyperparameters(region, inducing)
        self.values = np.exp(log_values)
        self.feature_map = FeatureMap(self.values, points[inducing])
        self._fit_weights()
        self.region = replace(
            region,
            log_hyperparameters=self._rescale_trend(log_values) if self._is_sparse else log_values,
            noise=self._estimate_residual_noise() if self._lacks_repeats else self._get_noise(),
            link_scale=self.link.scale,
        )

    @property
    def _lacks_repeats(self) -> bool:
        """Whether the rows come from a log without repeats, so that only residuals can show the noise."""
        repeat_count = int(self.statistics.counts[: self.core_count].sum()) - self.core_count
        return (
            self.core_count >= MIN_UNREPEATED_ROWS
            and repeat_count < self.core_count * CONFIG.repeat_fraction / 4
        )

    def _estimate_noise(self, region: Region) -> Noise:
        if self._lacks_repeats:
            return region.noise
        weights = 1 / (1 + (self.squared_distances / CONFIG.core_squared_distance) ** 2)
        noise = estimate_noise(self.statistics, weights, region.noise, region.dim + 3)
        if self.dataset.has_discrete_rewards:
            return allow_for_ties(noise, self.statistics, self.dataset.reward_range)
        return noise

    def _get_noise(self) -> Noise:
        return self.noise._replace(std=math.sqrt(self.values[hyper.NOISE]) * self.link.scale)

    def _estimate_residual_noise(self) -> Noise:
        best = np.argsort(-self.fitted, kind="stable")[: max(len(self.rows) // 4, MIN_UNREPEATED_ROWS // 2)]
        residuals = self.statistics.means[best] - self.link.to_mean(self.fitted[best] + self.offset)
        magnitudes = np.sort(abs(residuals))[: -CONFIG.max_truncated_count]
        return Noise(math.sqrt(np.mean(magnitudes**2)), float(magnitudes[-1]), CONFIG.max_dof_per_action)

    def _fit_link(self, points: FloatArray, inducing_count: int) -> Indices:
        """Set the link from well-spread rows, so that clusters do not dominate. Return the inducing rows."""
        counts, means, *_ = self.statistics
        self.margins = self.noise.compute_margins(counts)
        lower_bounds = (means - self.margins)[: self.core_count]
        priorities = np.sqrt(counts) / (1 + self.squared_distances**2)
        inducing = select_farthest_points(points, priorities, lower_bounds.argmax(), inducing_count)
        typical = inducing[inducing < self.core_count][: 16 + 4 * points.shape[1]]
        self.link = fit_link(float(lower_bounds.max()), means[typical], self.noise, self.dataset.reward_range)
        # Rare large rewards make the noise far exceed the typical difference between actions.
        spread = 1.5 * compute_median(abs(means[typical] - compute_median(means[typical])))
        self.signal_ratio = (
            max(spread / self.noise.std, CONFIG.min_signal_ratio) if spread < self.noise.std else 1.0
        )
        return inducing

    def _make_training_set(self, points: FloatArray) -> hyper.TrainingSet:
        counts, means, *_ = self.statistics
        latents = self.link.to_latent(means)
        self.offset = float(latents[: self.core_count].mean())
        gap_variances = self._compute_gap_variances(latents + self.margins / self.link.scale)
        effective_counts = self.noise.compute_effective_counts(self.statistics)
        return hyper.TrainingSet(
            points, latents - self.offset, effective_counts, gap_variances, gap_variances / counts
        )

    @staticmethod
    def _compute_gap_variances(latents: FloatArray) -> FloatArray:
        """Return the variance that a gap adds to the residual, and equally to the noise."""
        return (CONFIG.relative_misfit * np.minimum(latents, 0)) ** 2 / 2

    def _fit_hyperparameters(self, region: Region, inducing: Indices) -> FloatArray:
        means, precisions = map(np.copy, hyper.get_default_prior(region.dim))
        means[: hyper.NOISE] += 2 * math.log(self.signal_ratio)
        start = region.log_hyperparameters.copy()
        is_first = not region.link_scale
        if not is_first:
            start[hyper.NOISE] += np.clip(2 * math.log(region.link_scale / self.link.scale), -3, 3)
        if self._is_sparse and not is_first:
            means[TREND] = start[TREND]
            precisions[TREND] = FIXED_PRECISION
        if dof := self.noise.dof:  # the likelihood of the repeats, as a log-normal distribution
            variance = (self.noise.std / self.link.scale) ** 2 + MIN_VARIANCE
            means[hyper.NOISE] = math.log(variance) + 0.3 / max(dof, 0.5)
            precisions[hyper.NOISE] = min(0.4 * dof, MAX_NOISE_PRECISION)
            tolerance = 2 / math.sqrt(precisions[hyper.NOISE])
            deviation = np.clip(start[hyper.NOISE] - means[hyper.NOISE], -tolerance, tolerance)
            start[hyper.NOISE] = means[hyper.NOISE] + deviation
        step_count = CONFIG.initial_newton_steps if is_first else 1
        return hyper.fit_hyperparameters(
            self.data.take(inducing), hyper.Prior(means, precisions), start, step_count
        )

    def _compute_nuggets(self, squared_distances: FloatArray, gap_variances: FloatArray) -> FloatArray:
        distance_factors = hyper.compute_distance_factors(squared_distances)
        return self.values[hyper.NUGGET] + self.values[hyper.DISTANCE] * distance_factors + gap_variances

    def _fit_weights(self) -> None:
        """Compute the posterior of the feature weights, and of each row's residual."""
        data = self.data
        feature_map = self.feature_map
        self.residual_variances = self._compute_nuggets(self.squared_distances, data.misfit_variances)
        self.row_noise_variances = self.values[hyper.NOISE] / data.counts + data.noise_variances
        precision = np.eye(feature_map.size)
        projection = np.zeros(feature_map.size)
        blocks = [slice(start, start + BLOCK_SIZE) for start in range(0, len(self.rows), BLOCK_SIZE)]
        for block in blocks:
            features = feature_map.transform(data.points[block])
            self.residual_variances[block] += feature_map.get_residual_variances(features)
            stds = np.sqrt(self.residual_variances[block] + self.row_noise_variances[block] + MIN_VARIANCE)
            features /= stds
            precision += features @ features.T
            projection += features @ (data.latents[block] / stds)
        precision.flat[:: len(precision) + 1] *= 1 + 1e-13
        self.inverse_factor = lapack.invert_triangular(lapack.compute_cholesky(precision))
        self.weights = self.inverse_factor @ (projection @ self.inverse_factor)
        earlier = [feature_map.evaluate(self.weights[None], data.points[block])[0] for block in blocks[:-1]]
        self.fitted = np.concatenate([*earlier, self.weights @ features * stds])
        self.shrinkages = self.residual_variances / (self.residual_variances + self.row_noise_variances)
        self.row_means = self.fitted + self.shrinkages * (data.latents - self.fitted)

    def _rescale_trend(self, log_values: FloatArray) -> FloatArray:
        """Update the trend's variances from all rows, by MacKay's fixed-point iteration."""
        monomials = slice(FIXED_COUNT, self.feature_map.trend_size)
        groups = self.feature_map.groups
        factor = self.inverse_factor[monomials]
        squares = np.bincount(groups, self.weights[monomials] ** 2, TREND.stop)
        dofs = np.bincount(groups, 1 - np.einsum("ij,ij->i", factor, factor), TREND.stop)
        updated = log_values.copy()
        updated[TREND] += np.log((squares + 0.5) / (np.maximum(dofs, 0) + 0.5)).clip(-2, 2)
        return updated

    @cached_property
    def mean_function(self) -> Expansion:
        return Expansion(self.feature_map, self.weights)

    @property
    def noise_variance(self) -> float:
        """The variance of one reward at the best actions, in latent units."""
        return float(self.values[hyper.NOISE])

    @property
    def residual_variance(self) -> float:
        """The typical variance between actions that the features cannot represent."""
        return compute_median(self.residual_variances[: self.core_count])

    @property
    def unidentified_variance(self) -> float:
        """The variation that may be noise, if neither repeats nor many residuals can tell. Otherwise 0."""
        if self.noise.dof or self._lacks_repeats:
            return 0.0
        return float(self.values[[hyper.ROUGH, hyper.NUGGET, hyper.NOISE]].sum()) + FEW_ROWS / len(self.rows)

    def get_best_rows(self, count: int) -> Indices:
        """Return the dataset's rows with the highest posterior means, best first."""
        return self.rows[np.argsort(-self.row_means, kind="stable")[:count]]

    def to_mean(self, latents: FloatArray | float) -> FloatArray:
        return self.link.to_mean(np.asarray(latents) + self.offset)

    def to_latent(self, mean: float) -> float:
        return float(self.link.to_latent(np.array(mean))) - self.offset

    def sample(self, points: FloatArray, pair_count: int, rng: np.random.Generator) -> FloatArray:
        """Return the posterior mean, and then `pair_count` random deviations from it, at each point."""
        deviations = rng.standard_normal((pair_count, len(self.weights))) @ self.inverse_factor.T
        return self.feature_map.evaluate(np.vstack([self.weights, deviations]), self.region.to_local(points))

    def predict(self, actions: FloatArray, *, joint: bool) -> Posterior:
        """Return the posterior at distinct actions, with its whole covariance if `joint`."""
        points = self.region.to_local(self.dataset.domain.to_unit_cube(actions))
        features = self.feature_map.transform(points)
        means = self.weights @ features
        gap_variances = self._compute_gap_variances(
            means + self.offset + CONFIG.noise_margin * math.sqrt(self.noise_variance)
        )
        nuggets = self._compute_nuggets(np.einsum("ij,ij->i", points, points), gap_variances)
        noise_variances = self.noise_variance + gap_variances
        if joint:  # the model's error at bad or distant actions hides information, and promises no gain
            noise_variances += nuggets - self.values[hyper.NUGGET]
            nuggets[:] = self.values[hyper.NUGGET]

        evaluated, rows = self._match_rows(actions)
        means[evaluated] = self.row_means[rows]
        nuggets[evaluated] = self.shrinkages[rows] * self.row_noise_variances[rows]
        loadings = np.ones(len(actions))
        loadings[evaluated] -= self.shrinkages[rows]
        whitened = self.inverse_factor.T @ features
        if joint:
            covariance = whitened.T @ whitened + self.feature_map.get_residual_covariance(points, features)
            covariance *= loadings[:, None] * loadings
            covariance.flat[:: len(actions) + 1] += nuggets + MIN_VARIANCE
        else:
            variances = np.einsum("ij,ij->j", whitened, whitened)
            covariance = (
                variances + self.feature_map.get_residual_variances(features)
            ) * loadings**2 + nuggets
        return Posterior(means, covariance, noise_variances)

    def compute_surprises(self, rows: Indices) -> FloatArray:
        """Return the leave-one-out z-scores of these indices among the rows of this fit."""
        whitened = self.inverse_factor.T @ self.feature_map.transform(self.data.points[rows])
        variances = self.residual_variances[rows] + self.row_noise_variances[rows]
        variances = np.maximum(variances - np.einsum("ij,ij->j", whitened, whitened), 1e-6 * variances)
        return (self.data.latents[rows] - self.fitted[rows]) / np.sqrt(variances)

    def _match_rows(self, actions: FloatArray) -> tuple[Indices, Indices]:
        """Return the indices of the actions that are rows of this fit, and their indices among those rows."""
        row_keys = hash_actions(self.dataset.actions[self.rows])
        order = np.argsort(row_keys)
        keys = hash_actions(actions)
        rows = order[np.searchsorted(row_keys, keys, sorter=order) % len(order)]
        evaluated = np.flatnonzero(row_keys[rows] == keys)
        return evaluated, rows[evaluated]

    def find_infeasible(self, points: FloatArray) -> np.ndarray:
        """Return a mask of the points whose nearest known action is cancelled, or lies beyond a jump.

        A jump, such as a penalty, shows as a very low row that the model fails to reproduce.
        """
        latents = self.data.latents + self.offset + self.margins / self.link.scale
        is_wall = (latents < -WALL_DEPTH) & (self.fitted + self.offset > latents / 2)
        cancelled = self.region.to_local(self.dataset.cancelled_points[-CONFIG.min_row_limit :])
        if not (len(cancelled) or is_wall[: self.core_count].any()):
            return np.zeros(len(points), bool)
        known = np.vstack([self.data.points[:BLOCK_SIZE], cancelled])
        is_infeasible = np.append(is_wall[:BLOCK_SIZE], np.ones(len(cancelled), bool))
        closeness = self.region.to_local(points) @ known.T - np.einsum("ij,ij->i", known, known) / 2
        return is_infeasible[closeness.argmax(axis=1)]
