"""Allocates a batch by the value of information, under simple or cumulative regret.

The *targets* are the candidates with the highest expected improvement over the incumbent. Their improvements
set the expected simple regret, and a reward is worth the fraction of it that it removes: the weighted mean,
over the targets, of its squared correlation with the target's advantage. Under simple regret, the batch takes
the most informative candidates. Under cumulative regret it takes those with the most information per unit of
regret, as information-directed sampling does, for as long as the gain over the remaining rounds exceeds the
cost.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import ndtr

from fastbandit._core.engines.auto.allocation import allocate_greedily
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.surrogate import MIN_VARIANCE, Posterior, Surrogate
from fastbandit._typing import FloatArray

MIN_Z_SCORE = -25.0  # the expected improvement underflows below about -38


class Objective(NamedTuple):
    """What one batch is for."""

    budget: int  # the most rounds that it may take
    remaining_rounds: float  # in which its information is used; infinite under simple regret
    inflation: float  # of the posterior's standard deviations, against overconfidence
    incumbent_value: float = -math.inf  # the mean reward of the best action of another region


def compute_expected_improvements(advantages: FloatArray, stds: FloatArray) -> FloatArray:
    z = np.maximum(advantages / stds, MIN_Z_SCORE)
    return stds * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi))


def allocate_batch(
    surrogate: Surrogate, posterior: Posterior, pending_counts: FloatArray, objective: Objective
) -> NDArray[np.int64]:
    """Return the number of rounds for each candidate."""
    means, covariance, noise_variances = posterior
    best = means.argmax()
    reference = surrogate.to_latent(objective.incumbent_value)
    if reference > means[best]:
        target_covariances = covariance
        variances = covariance.diagonal()
    else:
        reference = means[best]
        target_covariances = covariance - covariance[best]
        variances = target_covariances.diagonal() - target_covariances[:, best]
    variances = np.maximum(variances, MIN_VARIANCE)
    improvements = compute_expected_improvements(means - reference, objective.inflation * np.sqrt(variances))
    targets = np.argsort(-improvements, kind="stable")[: CONFIG.target_count]
    weights = improvements[targets] / improvements[targets].sum()
    scaled_covariances = target_covariances[targets] * np.sqrt(weights / variances[targets])[:, None]

    if objective.remaining_rounds == math.inf:
        costs = np.ones(len(means))
        min_information = np.full(len(means), -1.0)
    else:
        regret = CONFIG.regret_per_improvement * improvements[targets[0]]
        rate = surrogate.region.dim / math.sqrt(surrogate.dataset.reward_count)
        regret = min(regret, CONFIG.max_regret_rate * rate)
        if objective.incumbent_value == -math.inf:
            regret = max(regret, CONFIG.min_regret_rate * rate * math.sqrt(surrogate.noise_variance))
        gaps = (surrogate.to_mean(reference) - surrogate.to_mean(means)) / surrogate.link.scale
        costs = gaps + CONFIG.opportunity_cost * regret + 1e-3 * math.sqrt(surrogate.noise_variance)
        min_information = gaps / (objective.remaining_rounds * regret)
    return allocate_greedily(
        covariance,
        scaled_covariances,
        noise_variances,
        pending_counts,
        costs,
        min_information,
        objective.budget,
        CONFIG.max_batch_actions,
    )
