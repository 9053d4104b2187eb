"""The ellipsoids of `radius="published"`: centered on the exact M-estimate, with their sources' radii.

Notation: the design matrix is A = sum_i w_i x_i x_i' + ridge I, of shape (d, d), and its inverse square
root R satisfies inv(A) = R'R. `docs/algorithms/parametric.md` states the radii and cites the sources.
Every constant in this module affects actions.
"""

import math

import numpy as np

from fastbandit._confidence.m_estimator import History, PenalizedRisk
from fastbandit._core.confidence.refit import HeavyOfulEllipsoid, RefitEllipsoid
from fastbandit._typing import FloatArray
from fastbandit.links import MIN_SLOPE, Link
from fastbandit.losses import Loss
from fastbandit.tails import Tail

EPOCH_RATIO = 1.2  # the growth of the variance proxy from one epoch of the union bound to the next
NET_RADIUS = 0.5  # the covering radius of the net of directions
# Multiples of the optimal sub-Gaussian tilt. Every tilt gives a valid bound, so a coarse grid suffices.
RELATIVE_TILTS = np.geomspace(1e-6, 1, 200)


def decompose_design(history: History, ridge: float) -> tuple[FloatArray, FloatArray]:
    """Return the eigenvalues of the design matrix in ascending order, and its inverse square root."""
    features = history["features"]
    eigenvalues, eigenvectors = np.linalg.eigh((features.T * history["weight"]) @ features)
    eigenvalues = np.maximum(eigenvalues, 0) + ridge
    return eigenvalues, np.ascontiguousarray((eigenvectors / np.sqrt(eigenvalues)).T)


def compute_score_bound(
    tail: Tail, eigenvalues: FloatArray, ridge: float, max_norm: float, delta: float
) -> float:
    """Bound the self-normalized score, whose variance proxy has these ascending eigenvalues and this ridge.

    The bound is a union over a net of directions, and over geometric ranges of the largest eigenvalue and
    of the condition number.
    """
    dim = len(eigenvalues)
    min_eigenvalue = eigenvalues[0]
    epoch = math.floor(math.log(eigenvalues[-1] / ridge) / math.log(EPOCH_RATIO))
    condition_epoch = math.ceil(math.log2(eigenvalues[-1] / min_eigenvalue) / 2)
    resolution = 2 ** (condition_epoch + 1) / NET_RADIUS
    log_shell_fraction = math.log(-math.expm1(dim * math.log1p(-2 / (resolution + 1))))
    log_net_size = dim * math.log(resolution + 1) + log_shell_fraction
    union_factor = (epoch + 1) * (epoch + 2) * (condition_epoch + 1) * (condition_epoch + 2)
    log_confidence_term = EPOCH_RATIO * (math.log(union_factor / delta) + log_net_size)
    tilts = math.sqrt(2 * log_confidence_term) * RELATIVE_TILTS
    cgf_ratios = np.array(
        [tail._compiled.get_cgf_ratio(tilt * max_norm / math.sqrt(min_eigenvalue)) for tilt in tilts]
    )
    return float(np.min(log_confidence_term / tilts + tilts * cgf_ratios / 2)) / (1 - NET_RADIUS**2 / 2)


def build_light_tail_ellipsoid(
    dim: int,
    loss: Loss,
    link: Link,
    tail: Tail,
    *,
    norm_bound: float,
    max_norm: float,
    ridge: float,
    delta: float,
) -> RefitEllipsoid:
    """Return the M-estimator deviation bound of Liu (2025, Theorems 27, 30 and 31) for the squared loss."""
    min_slope, max_slope = link._compiled.get_slope_range(-norm_bound * max_norm, norm_bound * max_norm)
    if min_slope < MIN_SLOPE:
        raise ValueError(
            f"radius='published' requires a link derivative of at least {MIN_SLOPE:g} for "
            f"|z| <= norm_bound * max_norm, got {min_slope:g} with {norm_bound=} and {max_norm=}; "
            "reduce norm_bound"
        )
    variance = tail._compiled.get_variance(max_slope)
    design_ridge = ridge / min_slope

    def refit(history: History, start: FloatArray) -> tuple[FloatArray, FloatArray, float]:
        eigenvalues, inverse_sqrt = decompose_design(history, design_ridge)
        score_bound = compute_score_bound(
            tail, variance * eigenvalues, variance * design_ridge, max_norm, delta
        )
        radius = math.sqrt(variance) / min_slope * score_bound + math.sqrt(design_ridge) * norm_bound
        center = PenalizedRisk(loss, link, ridge, history).minimize(start, norm_bound)
        return center, inverse_sqrt, radius

    return RefitEllipsoid(dim, link._compiled, refit)


def build_heavy_oful_ellipsoid(
    dim: int,
    loss: Loss,
    link: Link,
    *,
    noise_std: float,
    norm_bound: float,
    max_norm: float,
    ridge: float,
    delta: float,
    horizon: int,
) -> HeavyOfulEllipsoid:
    """Return the set of Heavy-OFUL (Huang et al., 2023). The integer factors are that algorithm's own."""
    max_log_det_ratio = dim * math.log1p((horizon * max_norm) ** 2 / (dim * ridge))
    log_confidence_term = math.log(2 * horizon**2 / delta)
    base_threshold = math.sqrt(2 * max_log_det_ratio / log_confidence_term)
    radius = 3 * math.sqrt(ridge) * norm_bound + 24 * base_threshold * log_confidence_term

    def refit(history: History, start: FloatArray) -> tuple[FloatArray, FloatArray, float]:
        center = PenalizedRisk(loss, link, ridge, history).minimize(start, norm_bound)
        _, inverse_sqrt = decompose_design(history, ridge)
        return center, inverse_sqrt, radius

    return HeavyOfulEllipsoid(
        dim,
        link._compiled,
        refit,
        ridge=ridge,
        min_noise_scale=max(noise_std, horizon**-0.5),
        width_coefficient=math.sqrt(23 * log_confidence_term),
        sqrt_width_coefficient=(
            math.sqrt(max_norm * norm_bound) * (24 * log_confidence_term / max_log_det_ratio) ** 0.25
        ),
        base_threshold=base_threshold,
    )
