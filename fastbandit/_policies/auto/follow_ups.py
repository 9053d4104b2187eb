"""Rounds that check a surrogate's assumptions, which its own acquisition would not choose."""

import math

import numpy as np

from fastbandit._policies.auto.batch import Batch
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.region import Region
from fastbandit._policies.auto.surrogate import Surrogate
from fastbandit._typing import FloatArray


def repeat_for_noise(surrogate: Surrogate, budget: int) -> Batch:
    """Repeat good actions if too few repeats distinguish the noise from the function's own variation."""
    is_deterministic = surrogate.noise.dof and not surrogate.noise.std
    required = CONFIG.min_repeat_count + CONFIG.repeat_fraction * surrogate.core_count
    missing = required / (2 if is_deterministic else 1) - surrogate.noise.dof
    count = min(math.ceil(missing), math.ceil(budget / 3), CONFIG.evaluated_candidate_count)
    return Batch.repeat(surrogate.dataset.actions[surrogate.get_best_rows(max(count, 0))])


def repeat_truncated_gains(surrogate: Surrogate, budget: int) -> Batch:
    """Repeat an action with an extremely high reward until that recurs or becomes irrelevant."""
    dataset = surrogate.dataset
    statistics = surrogate.statistics
    rows = np.flatnonzero(statistics.truncated_gains)
    scale = surrogate.link.scale
    allowance = CONFIG.replay_rate * scale * math.sqrt(dataset.reward_count)
    gaps = np.maximum(surrogate.link.top - statistics.means[rows], scale)
    counts = statistics.counts[rows]
    required = np.maximum(np.minimum(statistics.truncated_gains[rows], allowance) / gaps, 3)
    missing = required - counts - dataset.records["pending_count"][surrogate.rows[rows]]
    missing = missing.clip(0, np.maximum(3 * counts, budget / 2))
    return Batch(dataset.actions[surrogate.rows[rows]], missing.astype(np.int64))


def repeat_underestimated(
    surrogate: Surrogate, champion: Region, budget: int
) -> tuple[Batch, FloatArray | None]:
    """Repeat the best action whose own rewards contradict the surrogate and may beat the champion.

    Also return its point if those rewards already show that it does, as on a peak that is too narrow to fit.
    """
    dataset = surrogate.dataset
    counts, means, squared_deviations, *_ = surrogate.statistics
    own_variances = squared_deviations / np.maximum(counts - 1, 1)
    errors = np.sqrt(np.maximum(own_variances, surrogate.noise.std**2) / counts)
    is_underestimated = means - surrogate.to_mean(surrogate.row_means) > CONFIG.contradiction_z_score * errors
    rows = np.flatnonzero(is_underestimated & (means + errors > champion.value))
    distances = champion.compute_squared_distances(dataset.points[surrogate.rows[rows]])
    rows = rows[distances > CONFIG.core_squared_distance]
    if not (len(rows) and surrogate.noise.std):
        return Batch.repeat(dataset.actions[:0]), None
    best = rows[(means - errors)[rows].argmax()]
    row = surrogate.rows[best]
    lead = means[best] - champion.value
    is_confirmed = counts[best] > CONFIG.follow_up_count and lead > 2 * (errors[best] + champion.value_std)
    repeats = Batch.repeat(
        dataset.actions[row][None], max(min(int(counts[best]), budget), CONFIG.follow_up_count)
    )
    return repeats, dataset.points[row] if is_confirmed else None


def sample_near_surprise(
    surrogate: Surrogate, champion: Region, first_new_row: int, rng: np.random.Generator
) -> Batch:
    """Sample around the new action that most exceeds its prediction, which may be near a narrow peak."""
    dataset = surrogate.dataset
    rows = np.flatnonzero(surrogate.rows >= first_new_row)[: CONFIG.min_row_limit]
    points = dataset.points[surrogate.rows[rows]]
    is_outside = champion.compute_squared_distances(points) > CONFIG.max_squared_distance
    surprises = np.where(is_outside, surrogate.compute_surprises(rows), 0)
    if len(surrogate.rows) < 3 or surprises.max(initial=0) < CONFIG.surprise_z_score:
        return Batch.repeat(dataset.actions[:0])
    center = points[surprises.argmax()]
    spacing = np.partition(np.linalg.norm(dataset.points[surrogate.rows] - center, axis=1), 2)[2]
    widths = spacing / math.sqrt(dataset.dim) * np.exp(rng.uniform(-1.6, -0.2, (CONFIG.follow_up_count, 1)))
    points = center + widths * rng.standard_normal((CONFIG.follow_up_count, dataset.dim))
    return Batch.repeat(dataset.domain.from_unit_cube(points.clip(0, 1)))
