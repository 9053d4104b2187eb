"""The link from the mean reward to the surrogate's latent value, and the noise estimate.

The link is linear near the best mean and logarithmic far below it, so one model can span many orders of
magnitude. It applies to each action's *mean*, and is linear over the whole range of the noise, so skewed
noise does not move the optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.statistics import RewardStatistics, compute_median
from fastbandit._typing import FloatArray

MIN_RELATIVE_SCALE = 1e-13  # of the best mean; smaller differences are rounding error
MIN_SCALE = 1e-150
MIN_REFERENCE_REPEATS = 8
TIE_DOF = 5.0  # the weight of the estimate of `allow_for_ties`
MAX_LOG_COMPRESSION = 200.0  # keeps the inverse link finite


class Noise(NamedTuple):
    """The distribution of rewards at the best actions."""

    std: float = 0.0
    max_deviation: float = 0.0
    dof: float = 0.0  # degrees of freedom of `std`; 0 if it is a guess

    def compute_margins(self, counts: FloatArray) -> FloatArray:
        """Return the error that noise may cause in the mean of each number of rewards."""
        return np.maximum(CONFIG.noise_margin * self.std / np.sqrt(counts), self.max_deviation / counts)

    def compute_effective_counts(self, statistics: RewardStatistics) -> FloatArray:
        """Return the number of rewards with this noise that would make each row's mean as precise as it is.

        A row's own variance counts once it has enough rewards to have shown rare events, and only if it is
        lower. Giving less weight to the rows with rare events would bias the fit.
        """
        counts = statistics.counts
        if not (self.std and self.max_deviation):
            return counts
        pooled_count = CONFIG.pooled_noise_weight * max(self.max_deviation / self.std, 3) ** 2
        relative_deviations = np.minimum(statistics.squared_deviations, counts * self.std**2) / self.std**2
        return counts * np.maximum((pooled_count + counts - 1) / (pooled_count + relative_deviations), 1)


def estimate_noise(statistics: RewardStatistics, weights: FloatArray, previous: Noise, rank: int) -> Noise:
    """Pool the repeats of the actions that may be about as good as the one of this `rank`.

    An action's own standard error counts in its favor, so that a rare loss does not exclude its action.
    """
    counts, means, squared_deviations, max_deviations, _ = statistics
    repeats = counts - 1
    margins = previous.compute_margins(counts)
    most_repeated = (weights * repeats).argmax()
    if repeats[most_repeated] >= MIN_REFERENCE_REPEATS:  # in case `previous` has missed rare rewards
        std = math.sqrt(squared_deviations[most_repeated] / repeats[most_repeated])
        margins = np.maximum(margins, Noise(std, max_deviations[most_repeated]).compute_margins(counts))
    lower_bounds = np.sort(means - margins)
    tolerance = max(lower_bounds[-1] - lower_bounds[-min(rank, len(means))], 2 * previous.std, MIN_SCALE)
    errors = np.sqrt(squared_deviations / (np.maximum(repeats, 1) * counts))
    gaps = np.clip(lower_bounds[-1] - means - CONFIG.noise_margin * errors, 0, 1e20 * tolerance) / tolerance
    weights = weights / (1 + gaps**2) ** 2
    dof = float(weights @ np.minimum(repeats, CONFIG.max_dof_per_action))
    if dof < 0.3:
        return previous._replace(dof=0.0)
    std = math.sqrt(weights @ squared_deviations / (weights @ repeats))
    return Noise(std, float(max_deviations[weights > 0.1].max(initial=0)), dof)


def allow_for_ties(noise: Noise, statistics: RewardStatistics, reward_range: float) -> Noise:
    """Raise the noise of discrete rewards to what r repeats cannot exclude: a jump of probability 1 / r."""
    counts, means, squared_deviations, *_ = statistics
    total = counts.sum()
    variance = (squared_deviations.sum() + counts @ (means - counts @ means / total) ** 2) / total
    std = min(math.sqrt(variance), reward_range / math.sqrt(1 + total - len(counts)))
    return noise if std <= noise.std else Noise(std, noise.max_deviation, max(noise.dof, TIE_DOF))


class MeanLink(NamedTuple):
    """latent = -linear_range asinh(gap / (scale linear_range)) if gap = top - mean >= 0, else linear."""

    top: float
    scale: float
    linear_range: float

    def to_latent(self, means: FloatArray) -> FloatArray:
        scaled = (means - self.top) / self.scale
        return np.maximum(scaled, self.linear_range * np.arcsinh(scaled / self.linear_range).clip(max=0))

    def to_mean(self, latents: FloatArray) -> FloatArray:
        exponents = np.clip(latents / self.linear_range, -MAX_LOG_COMPRESSION, 0)
        return self.top + self.scale * (self.linear_range * np.sinh(exponents) + np.maximum(latents, 0))

    def get_slope(self, latents: FloatArray) -> FloatArray:
        """Return the derivative of `to_mean`."""
        return self.scale * np.cosh(np.clip(latents / self.linear_range, -MAX_LOG_COMPRESSION, 0))


def fit_link(top: float, typical_means: FloatArray, noise: Noise, reward_range: float) -> MeanLink:
    """Return the link whose unit is the typical gap to `top`, or the noise if that is larger."""
    gaps = abs(top - typical_means)
    scale = (
        max(compute_median(gaps), noise.std) or float(gaps.max()) or reward_range
    )  # on a plateau, 0 at first
    scale = max(scale, MIN_RELATIVE_SCALE * abs(top), MIN_SCALE)
    return MeanLink(top, scale, max(CONFIG.linear_range, 3 * noise.max_deviation / scale))
