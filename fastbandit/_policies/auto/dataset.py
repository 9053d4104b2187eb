"""The evaluated actions, and the selection of those that enter one region's fit."""

from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbandit._core.interface.domain import BoxDomain
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.region import Region
from fastbandit._typing import FloatArray

type Indices = NDArray[np.intp]


class Dataset:
    """A read-only view of the engine's action statistics. A *row* is an action that has a reward."""

    def __init__(self, records: NDArray[Any], domain: BoxDomain) -> None:
        self.domain = domain
        self.dim = domain.dim
        self._all_records = records
        has_reward = records["count"] > 0
        self.records = records if has_reward.all() else records[has_reward]
        self.actions = np.ascontiguousarray(self.records["action"])
        self.points = domain.to_unit_cube(self.actions)
        self.counts = self.records["count"]
        self.reward_count = int(self.counts.sum())
        self._is_cancelled = ~has_reward & (records["cancelled_count"] > 0)

    @cached_property
    def reward_range(self) -> float:
        """The highest reward less the lowest. While it is 0, there is no scale to fit."""
        return (
            float(self.records["highest"].max() - self.records["lowest"].min()) if self.reward_count else 0.0
        )

    @cached_property
    def has_noise(self) -> bool:
        """Whether some action has given two different rewards."""
        return bool((self.records["highest"] > self.records["lowest"]).any())

    @cached_property
    def has_discrete_rewards(self) -> bool:
        """Whether the rewards take so few values, as counts do, that ties can occur by chance."""
        values = self.records["highest"][-CONFIG.min_row_limit :]
        return len(np.unique(values)) <= max(2, len(values) // CONFIG.rows_per_discrete_value)

    @cached_property
    def cancelled_points(self) -> FloatArray:
        """The actions that were cancelled and have no reward."""
        return self.domain.to_unit_cube(np.array(self._all_records["action"][self._is_cancelled]))

    def get_pending(self) -> tuple[FloatArray, FloatArray]:
        """Return the actions with the most pending trials, and their numbers of them."""
        counts = self._all_records["pending_count"]
        indices = np.flatnonzero(counts)
        indices = indices[np.argsort(counts[indices], kind="stable")[-CONFIG.max_batch_actions :]]
        return np.array(self._all_records["action"][indices]), counts[indices].astype(float)

    def select_rows(self, region: Region, rng: np.random.Generator) -> Indices:
        """Return the rows for a fit in `region`, nearest first.

        If there are too many, it is a sample that favors rows that are near or have many rewards. It ignores
        the rewards' values, so that it causes no bias.
        """
        distances = region.compute_squared_distances(self.points)
        min_count = min(10 + self.dim * (self.dim + 3), CONFIG.min_row_limit, len(distances))
        limit = max(CONFIG.max_squared_distance, np.partition(distances, min_count - 1)[min_count - 1])
        rows = np.flatnonzero(distances <= limit)
        if len(rows) > self.row_limit:
            nearby = distances[rows]
            rates = self.counts[rows] * nearby.clip(0.01, 1) / np.maximum(nearby, 1) ** 2
            rows = rows[np.argpartition(rng.standard_exponential(len(rows)) / rates, self.row_limit)]
            rows = rows[: self.row_limit]
        return rows[np.argsort(distances[rows], kind="stable")]

    @cached_property
    def row_limit(self) -> int:
        return max(CONFIG.min_row_limit, self.reward_count // CONFIG.rewards_per_row)


def hash_actions(actions: FloatArray) -> NDArray[np.integer]:
    """Return a key for each row. Different rows have equal keys with negligible probability."""
    words = (actions + 0.0).view(np.uint64)
    return (words ^ (words >> 32)) @ _get_multipliers(actions.shape[1])


@cache
def _get_multipliers(dim: int) -> NDArray[np.integer]:
    return np.bitwise_or(np.random.SeedSequence(0).generate_state(dim, np.uint64), np.uint64(1))
