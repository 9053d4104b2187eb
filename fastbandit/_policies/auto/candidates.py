"""The actions among which one batch is allocated."""

import numpy as np

from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.dataset import hash_actions
from fastbandit._policies.auto.local_search import maximize_posterior_mean
from fastbandit._policies.auto.region import Region
from fastbandit._policies.auto.surrogate import Surrogate
from fastbandit._typing import FloatArray


def find_best_actions(surrogate: Surrogate) -> FloatArray:
    """Return the maximizer of the posterior mean, the best evaluated actions, and the most repeated."""
    dataset = surrogate.dataset
    region = surrogate.region
    rows = surrogate.get_best_rows(CONFIG.evaluated_candidate_count)
    start = dataset.points[rows[0]]
    if region.compute_squared_distances(start) > CONFIG.core_squared_distance:
        start = region.mean
    rows = np.append(rows, surrogate.rows[surrogate.statistics.counts.argmax()])
    maximizer = maximize_posterior_mean(surrogate, start)
    return np.vstack([dataset.domain.from_unit_cube(maximizer[None]), dataset.actions[rows]])


def sample_local_candidates(
    surrogate: Surrogate, region: Region, count: int, rng: np.random.Generator
) -> FloatArray:
    """Return the best actions, samples of `region`, and narrower samples around the maximizer."""
    domain = surrogate.dataset.domain
    best_actions = find_best_actions(surrogate)
    steps = rng.standard_normal((count, region.dim)) @ region.root
    points = region.mean + steps
    half = count // 2
    widths = np.exp(rng.uniform(-CONFIG.narrowing_range, 0, (half, 1)))
    points[:half] = domain.to_unit_cube(best_actions[:1]) + widths * steps[:half]
    return keep_feasible(surrogate, np.vstack([best_actions, domain.from_unit_cube(points.clip(0, 1))]))


def sample_global_candidates(
    surrogate: Surrogate, excluded: Region, count: int, rng: np.random.Generator
) -> FloatArray:
    """Return uniform samples, and good actions with samples around them, outside the core of `excluded`."""
    dataset = surrogate.dataset
    rows = surrogate.get_best_rows(CONFIG.min_row_limit)
    rows = rows[excluded.compute_squared_distances(dataset.points[rows]) > CONFIG.min_global_squared_distance]
    points = rng.random((count, dataset.dim))
    if len(rows):
        half = count // 2
        ranks = (rng.random(half) ** 2 * len(rows)).astype(int)
        widths = CONFIG.max_std * np.exp(rng.uniform(-3.5, 0, (half, 1)))
        steps = widths * rng.standard_normal((half, dataset.dim))
        points[:half] = (dataset.points[rows[ranks]] + steps).clip(0, 1)
    points = points[excluded.compute_squared_distances(points) > CONFIG.min_global_squared_distance]
    evaluated = dataset.actions[rows[: CONFIG.evaluated_candidate_count]]
    return keep_feasible(surrogate, np.vstack([evaluated, dataset.domain.from_unit_cube(points)]))


def keep_feasible(surrogate: Surrogate, actions: FloatArray) -> FloatArray:
    is_infeasible = surrogate.find_infeasible(surrogate.dataset.domain.to_unit_cube(actions))
    return actions if is_infeasible.all() else actions[~is_infeasible]


def append_pending(
    actions: FloatArray, pending: FloatArray, pending_counts: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the distinct actions of both arrays, and the number of pending trials of each."""
    actions = np.vstack([actions, pending])
    _, first, groups = np.unique(hash_actions(actions), return_index=True, return_inverse=True)
    counts = np.bincount(groups[len(actions) - len(pending) :], pending_counts, len(first)).astype(float)
    order = np.argsort(first)  # hashes depend on rounding, and the order must not
    return actions[first[order]], counts[order]
