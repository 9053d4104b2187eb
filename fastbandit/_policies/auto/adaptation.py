"""Moves and reshapes a region by a natural-gradient step on its surrogate.

With g and H the gradient and Hessian of the posterior mean, averaged over the region and in its standard
coordinates, the precision becomes decay I - step_size H / temperature, and the mean takes the matching Newton
step. The temperature is the variation of the posterior mean over the region, combined with the posterior's
uncertainty and the noise. So a direction shrinks only if the evidence of curvature along it is significant,
and otherwise expands.
"""

import math

import numpy as np

from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.region import Region
from fastbandit._policies.auto.surrogate import Surrogate
from fastbandit._typing import FloatArray


def adapt_region(
    surrogate: Surrogate,
    step_size: float,
    min_stds: FloatArray,
    rng: np.random.Generator,
    *,
    contract: bool = True,
) -> Region:
    """Return the surrogate's region after one step.

    With `contract`, the region also shrinks where the function varies on a scale that the surrogate does not
    resolve, which takes further samples.
    """
    region = surrogate.region
    dim = region.dim
    samples = _sample_standardized(50 + 6 * dim, dim, rng)
    unclipped = region.mean + samples @ region.root
    points = unclipped.clip(0, 1)
    draws = surrogate.sample(points, CONFIG.posterior_draw_count // 2, rng)
    means = draws[0]
    signal_variance = means.var()
    noise_variance = surrogate.noise_variance
    temperature = math.sqrt(
        signal_variance + draws[1:].var(axis=1).mean() + CONFIG.noise_temperature * dim * noise_variance
    )
    overshoots = ((unclipped - points) ** 2 / (region.root**2).sum(axis=0)).mean(axis=1)
    means = np.where(surrogate.find_infeasible(points), means.min(), means) - temperature * overshoots / 2

    # Stein's identity gives the averaged derivatives. The trend's Hessian is known, and is a control variate.
    hessian = surrogate.mean_function.trend_hessian / dim
    remainders = means - ((samples @ hessian) * samples).sum(axis=1) / 2
    remainders = (remainders - remainders.mean()) / len(samples)
    gradient = remainders @ samples
    hessian = hessian + (samples.T * remainders) @ samples

    unresolved = surrogate.residual_variance
    ruggedness = unresolved / (unresolved + signal_variance + noise_variance)
    ruggedness *= contract * min(1, surrogate.core_count / (10 * dim))
    decay_rate = (CONFIG.contraction_rate * ruggedness - CONFIG.expansion_rate) * math.sqrt(2 / dim)
    curvatures, axes = np.linalg.eigh(-step_size / temperature * hessian)
    precisions = np.maximum(math.exp(step_size * decay_rate) + curvatures, CONFIG.min_precision_ratio)
    covariance = (axes / precisions) @ axes.T
    step = step_size / temperature * covariance @ gradient
    covariance += CONFIG.momentum * np.outer(step, step)
    return region.reshape(region.mean + step @ region.root, region.root @ covariance @ region.root, min_stds)


def _sample_standardized(pair_count: int, dim: int, rng: np.random.Generator) -> FloatArray:
    """Return antithetic normal samples whose mean and covariance are exactly 0 and I."""
    samples = rng.standard_normal((pair_count, dim))
    samples = samples @ np.linalg.inv(np.linalg.cholesky(samples.T @ samples / pair_count)).T
    return np.vstack([samples, -samples])
