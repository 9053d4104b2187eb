"""Per-action means and variances, with isolated extreme rewards truncated.

The engine keeps each action's lowest and highest reward apart from the moments of its other rewards, so
truncation is decided anew at every fit and loses nothing. At most two rewards are truncated, and only while
they exceed the root of the summed squared deviations, which grows as sqrt(t): the rate of the adaptive Huber
threshold.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbandit._policies.auto.config import CONFIG
from fastbandit._typing import FloatArray


class RewardStatistics(NamedTuple):
    """Arrays of shape (n,)."""

    counts: FloatArray
    means: FloatArray
    squared_deviations: FloatArray  # summed over the action's rewards
    max_deviations: FloatArray  # of one reward from the action's others
    truncated_gains: FloatArray  # the amount removed from an extremely high reward


def summarize_rewards(records: NDArray[Any]) -> RewardStatistics:
    """Return the statistics of the engine's records, each of which has at least one reward."""
    counts = records["count"].astype(float)
    inner_counts = np.maximum(counts - 2, 0)
    lowest = records["lowest"]
    highest = records["highest"]
    inner_deviations = records["inner_squared_deviations"]
    # Of two rewards, the one nearer to the other actions' is the reference.
    median = compute_median(np.where(counts > 2, records["inner_mean"], lowest))
    centers = np.where(counts > 2, records["inner_mean"], np.clip(median, lowest, highest))
    centers = np.where(counts > 2, centers, np.where(highest - centers < centers - lowest, highest, lowest))
    spread = compute_median(abs(centers - median))

    deviations = np.array([lowest - centers, highest - centers])
    truncated = _truncate_deviations(deviations, spread, np.sqrt(inner_deviations.sum()))
    shifts = truncated.sum(axis=0) / counts
    means = centers + shifts
    squared_deviations = inner_deviations + inner_counts * shifts**2 + ((truncated - shifts) ** 2).sum(axis=0)
    gains = deviations[1] - truncated[1]

    limit = _get_isolation_limit(means, median)
    is_isolated = (counts == 1) & (means > limit)
    if is_isolated.any():
        replacement = means[~is_isolated].max()
        gains[is_isolated] = means[is_isolated] - replacement
        means[is_isolated] = replacement
    return RewardStatistics(counts, means, squared_deviations, abs(truncated).max(axis=0), gains)


def compute_median(values: FloatArray) -> float:
    """Return the upper median. `numpy.median` takes several times as long on short arrays."""
    middle = len(values) // 2
    return float(np.partition(values, middle)[middle])


def _truncate_deviations(deviations: FloatArray, spread: float, min_threshold: float) -> FloatArray:
    """Clip the largest deviations to the next largest, if they far exceed it and the means' `spread`."""
    magnitudes = np.sort(abs(deviations), axis=None)
    reference = magnitudes[-1 - CONFIG.max_truncated_count] if magnitudes.size > 2 else 0.0
    threshold = max(CONFIG.outlier_ratio * max(reference, spread), min_threshold)
    if not 0 < threshold < magnitudes[-1]:
        return deviations
    return np.where(abs(deviations) > threshold, np.sign(deviations) * reference, deviations)


def _get_isolation_limit(means: FloatArray, median: float) -> float:
    """Return the value above which a single reward must be repeated before it enters the model."""
    second = np.partition(means, -2)[-2] if len(means) > 4 else median
    return second + CONFIG.isolation_ratio * (second - median) if second > median else np.inf
