"""Predictions, intervals and the recommendation, from a copy of the search."""

from copy import copy

import numpy as np

from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.exploration import Explorer, evaluate_region
from fastbandit._policies.auto.search import Search
from fastbandit._policies.auto.surrogate import BLOCK_SIZE, Surrogate
from fastbandit._policies.model_based import Prediction
from fastbandit._typing import FloatArray


class Estimate:
    """The best local surrogate within its region, and the global surrogate elsewhere."""

    def __init__(self, search: Search, explorer: Explorer) -> None:
        self.dataset = dataset = explorer.dataset
        self.has_model = dataset.reward_range > 0
        if not self.has_model:
            center = dataset.domain.from_unit_cube(np.full((1, dataset.dim), 0.5))
            self.best_action = np.vstack([dataset.actions[:1], center])[0]
            return
        search = copy(search)
        search.catch_up(explorer)
        self.global_surrogate = explorer.fit_global(search.global_region)
        surrogates = [explorer.fit(region) for region in (search.champion, search.challenger) if region]
        results = [(*evaluate_region(surrogate), surrogate) for surrogate in surrogates]
        self.region, self.best_action, self.local_surrogate = max(
            results, key=lambda result: result[0].lower_bound
        )
        self._consider_evaluated_actions()

    def _consider_evaluated_actions(self) -> None:
        """Prefer an evaluated action if it is probably better, or if rewards are exact."""
        dataset = self.dataset
        highest = np.lexsort((dataset.counts, dataset.records["highest"]))[-1]
        if dataset.has_discrete_rewards:
            seems_exact = dataset.counts[highest] > 1
        else:
            seems_exact = dataset.counts.max() > 1 or len(dataset.counts) <= 4 * (dataset.dim + 2)
        if seems_exact and not dataset.has_noise:
            self.best_action = dataset.actions[highest]
            return
        rows = self.global_surrogate.get_best_rows(CONFIG.evaluated_candidate_count)
        actions = dataset.actions[rows]
        means, stds, *_ = self.predict(actions)
        lower_bounds = means - CONFIG.selection_z_score * stds
        lower_bounds[dataset.counts[rows] == 1] = -np.inf  # the highest of many single rewards is biased
        if lower_bounds.max() > self.region.lower_bound:
            self.best_action = actions[lower_bounds.argmax()]

    def predict(self, actions: FloatArray) -> Prediction:
        if not self.has_model:  # equal rewards give no scale, and cannot rule out a rare event
            value = self.dataset.records["highest"][0] if self.dataset.reward_count else 0.0
            value_std = 0.0 if self.dataset.reward_count > 1 else np.inf
            mean, std, low, high = (
                np.full(len(actions), item) for item in (value, value_std, -np.inf, np.inf)
            )
            return mean, std, low, high
        distances = self.region.compute_squared_distances(self.dataset.domain.to_unit_cube(actions))
        is_local = distances < 2 * CONFIG.core_squared_distance
        results = np.empty((4, len(actions)))
        for surrogate, mask in ((self.local_surrogate, is_local), (self.global_surrogate, ~is_local)):
            indices = np.flatnonzero(mask)
            for start in range(0, len(indices), BLOCK_SIZE):
                block = indices[start : start + BLOCK_SIZE]
                results[:, block] = self._predict_with(surrogate, actions[block])
        mean, std, low, high = results
        return mean, std, low, high

    def _predict_with(self, surrogate: Surrogate, actions: FloatArray) -> Prediction:
        posterior = surrogate.predict(actions, joint=False)
        latents = posterior.means
        stds = np.sqrt(posterior.stds**2 + surrogate.unidentified_variance)
        half_widths = CONFIG.interval_z_score * stds
        low, mean, high = surrogate.to_mean(np.array([latents - half_widths, latents, latents + half_widths]))
        return mean, stds * surrogate.link.get_slope(latents + surrogate.offset), low, high
