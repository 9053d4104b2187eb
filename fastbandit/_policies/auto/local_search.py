"""Maximizes a surrogate's posterior mean by projected BFGS, inside the cube and near the region.

SciPy's bounded methods cannot start from a known Hessian, which an ill-conditioned region needs.
"""

import numpy as np

from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.surrogate import Surrogate
from fastbandit._typing import FloatArray

MAX_ITERATIONS = 10
MIN_CURVATURE = 0.3  # of the initial Hessian, in latent units and the region's coordinates
MIN_GAIN = 1e-4  # latent units
JITTER = 1e-13
PENALTY_WEIGHT = 3.0
STEP_SIZES = (1, 0.3, 0.1, 0.02)


def maximize_posterior_mean(surrogate: Surrogate, start: FloatArray) -> FloatArray:
    region = surrogate.region
    whitening = region.whitening

    def compute_loss(point: FloatArray) -> tuple[float, FloatArray]:
        local = region.to_local(point)
        value, gradient = surrogate.mean_function.compute_value_and_gradient(local)
        excess = max(float(local @ local) - CONFIG.core_squared_distance, 0)
        return PENALTY_WEIGHT * excess**2 - value, whitening @ (
            4 * PENALTY_WEIGHT * excess * local - gradient
        )

    curvatures, axes = np.linalg.eigh(-surrogate.mean_function.trend_hessian)
    basis = whitening @ axes
    hessian = (basis * np.maximum(curvatures, MIN_CURVATURE)) @ basis.T
    point = start
    loss, gradient = compute_loss(point)
    for _ in range(MAX_ITERATIONS):
        is_free = np.where(gradient > 0, point > 0, point < 1)
        direction = np.zeros(len(point))
        free_hessian = hessian[is_free][:, is_free]
        free_hessian.flat[:: len(free_hessian) + 1] *= 1 + JITTER
        direction[is_free] = -np.linalg.solve(free_hessian, gradient[is_free])
        if -direction @ gradient < MIN_GAIN:
            break
        for step_size in STEP_SIZES:
            trial = (point + step_size * direction).clip(0, 1)
            trial_loss, trial_gradient = compute_loss(trial)
            if trial_loss < loss:
                break
        else:
            break
        step = trial - point
        change = trial_gradient - gradient
        image = hessian @ step
        if step @ change > 1e-3 * (step @ image) > 0:
            hessian += change[:, None] * (change / (step @ change)) - image[:, None] * (
                image / (step @ image)
            )
        point = trial
        loss = trial_loss
        gradient = trial_gradient
    return point
