"""One step of exploration in one region: fit, adapt, sample candidates, and allocate a batch."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbandit._policies.auto import candidates, follow_ups
from fastbandit._policies.auto.acquisition import Objective, allocate_batch, compute_expected_improvements
from fastbandit._policies.auto.adaptation import adapt_region
from fastbandit._policies.auto.batch import Batch
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.dataset import Dataset
from fastbandit._policies.auto.region import Region
from fastbandit._policies.auto.surrogate import Posterior, Surrogate
from fastbandit._typing import FloatArray


class Exploration(NamedTuple):
    region: Region  # after the step, with the value of `best_action`
    batch: Batch
    best_action: FloatArray
    restart: Region | None = None  # around the most promising candidate of a global step,
    successor: Region | None = None  # and around its best action, if that beats the champion


@dataclass(frozen=True)
class Explorer:
    """What all steps of one plan share."""

    dataset: Dataset
    min_stds: FloatArray  # of a region, along each axis
    inducing_count: int  # of a local region
    rng: np.random.Generator

    def fit(self, region: Region) -> Surrogate:
        return Surrogate(self.dataset, region, self.inducing_count, self.rng)

    def fit_global(self, region: Region) -> Surrogate:
        return Surrogate(self.dataset, region, CONFIG.inducing_count, self.rng)

    def explore_locally(self, region: Region, objective: Objective, step_size: float) -> Exploration:
        surrogate = self.fit(region)
        region = adapt_region(surrogate, step_size, self.min_stds, self.rng)
        is_simple = objective.remaining_rounds == math.inf
        extra_count = min(objective.budget, CONFIG.max_batch_actions) if is_simple else 2 * region.dim
        count = CONFIG.candidate_count + extra_count
        actions = candidates.sample_local_candidates(surrogate, region, count, self.rng)
        repeats = follow_ups.repeat_for_noise(surrogate, objective.budget)
        exploration, _, _ = self._allocate(surrogate, region, actions, objective, repeats)
        if not is_simple:
            best = self.dataset.domain.to_unit_cube(exploration.best_action[None])[0]
            mean = region.mean + CONFIG.recentering_rate * (best - region.mean)
            exploration = exploration._replace(region=replace(exploration.region, mean=mean))
        return exploration

    def explore_globally(
        self, region: Region, champion: Region, objective: Objective, first_new_row: int
    ) -> Exploration | None:
        """Look for actions that beat the champion, outside its region. Return None if there is no room."""
        surrogate = self.fit_global(region)
        actions = candidates.sample_global_candidates(surrogate, champion, CONFIG.candidate_count, self.rng)
        if not len(actions):
            return None
        repeats, confirmed_point = follow_ups.repeat_underestimated(surrogate, champion, objective.budget)
        samples = follow_ups.sample_near_surprise(surrogate, champion, first_new_row, self.rng)
        objective = objective._replace(incumbent_value=champion.value)
        exploration, actions, posterior = self._allocate(
            surrogate, surrogate.region, actions, objective, Batch.concatenate(repeats, samples)
        )

        length = 1 / surrogate.feature_map.inverse_lengths.mean()
        std = CONFIG.restart_std * np.clip(length, 0.3, 1.7)
        advantages = posterior.means - surrogate.to_latent(champion.value)
        promising = actions[compute_expected_improvements(advantages, posterior.stds).argmax()]
        restart, successor = (
            Region.around(point, std)
            for point in self.dataset.domain.to_unit_cube(np.array([promising, exploration.best_action]))
        )
        if confirmed_point is not None:
            successor = Region.around(confirmed_point, CONFIG.narrow_restart_std)
            action = self.dataset.domain.from_unit_cube(confirmed_point[None])[0]
            return exploration._replace(best_action=action, restart=restart, successor=successor)
        found = exploration.region
        is_better = found.value - champion.value > CONFIG.succession_z_score * (
            found.value_std + champion.value_std
        )
        if is_better and found.support < CONFIG.min_successor_support:  # one reward may be an outlier
            repeats = Batch.repeat(
                exploration.best_action[None], math.ceil(CONFIG.min_successor_support - found.support)
            )
            return exploration._replace(restart=restart, batch=Batch.concatenate(repeats, exploration.batch))
        return exploration._replace(restart=restart, successor=successor if is_better else None)

    def _allocate(
        self, surrogate: Surrogate, region: Region, actions: FloatArray, objective: Objective, forced: Batch
    ) -> tuple[Exploration, FloatArray, Posterior]:
        actions, pending_counts = candidates.append_pending(actions, *self._get_pending(surrogate.region))
        posterior = surrogate.predict(actions, joint=True)
        region, best_action = select_best_action(surrogate, region, actions, posterior)
        budget = max(objective.budget - forced.size, 1)
        counts = allocate_batch(surrogate, posterior, pending_counts, objective._replace(budget=budget))
        if objective.remaining_rounds < math.inf and region.support < math.inf:
            supports = posterior.noise_variances / posterior.stds**2
            counts = np.minimum(counts, get_repeat_limits(supports, objective.budget))
        replays = follow_ups.repeat_truncated_gains(surrogate, budget)
        batch = Batch.concatenate(forced, replays, Batch(actions, counts))
        region = replace(
            region, round_count=region.round_count + batch.size, step_count=region.step_count + 1
        )
        return Exploration(region, batch, best_action), actions, posterior

    def _get_pending(self, region: Region) -> tuple[FloatArray, FloatArray]:
        actions, counts = self.dataset.get_pending()
        distances = region.compute_squared_distances(self.dataset.domain.to_unit_cube(actions))
        is_near = distances < CONFIG.max_squared_distance
        return actions[is_near], counts[is_near]

    def catch_up(self, champion: Region) -> Region:
        """Adapt to many new rewards without new samples, from `champion` and from the best row."""
        covering = self.fit_global(Region.covering(champion.dim))
        best_point = self.dataset.points[covering.get_best_rows(1)[0]]
        regions = []
        for region in (champion, Region.around(best_point, CONFIG.restart_std)):
            for _ in range(CONFIG.catch_up_step_count):
                region = adapt_region(
                    self.fit(region), CONFIG.restart_step_size, self.min_stds, self.rng, contract=False
                )
            regions.append(evaluate_region(self.fit(region))[0])
        return max(regions, key=lambda region: region.value - CONFIG.interval_z_score * region.value_std)


def get_repeat_limits(supports: FloatArray | float, period: int) -> NDArray[np.int64]:
    """Return the most rounds for actions whose estimates are worth these numbers of rewards.

    An uncertain action is thus checked before it gets the whole period.
    """
    limits = np.clip(CONFIG.exploitation_growth * supports, CONFIG.min_exploitation_fraction * period, period)
    return np.ceil(limits).astype(np.int64)


def select_best_action(
    surrogate: Surrogate, region: Region, actions: FloatArray, posterior: Posterior
) -> tuple[Region, FloatArray]:
    """Return `region` with the value of the best of `actions`, and that action."""
    stds = posterior.stds
    best = (posterior.means - CONFIG.selection_z_score * stds).argmax()
    # A coarse surrogate can extrapolate far above every reward, which must not displace a better region.
    value = min(float(surrogate.to_mean(posterior.means[best])), float(surrogate.statistics.means.max()))
    return replace(region, value=value, value_std=float(stds[best] * surrogate.link.scale)), actions[best]


def evaluate_region(surrogate: Surrogate) -> tuple[Region, FloatArray]:
    """Return the surrogate's region with the value of its best action, and that action."""
    actions = candidates.keep_feasible(surrogate, candidates.find_best_actions(surrogate))
    return select_best_action(surrogate, surrogate.region, actions, surrogate.predict(actions, joint=False))
