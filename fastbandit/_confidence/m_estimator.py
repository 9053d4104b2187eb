"""The penalized empirical risk of an M-estimator, and its minimizer on a ball.

Notation: there are n observations in d dimensions. Observation i has features x_i of shape (d,), a reward
y_i, a weight w_i and a loss scale. Its linear predictor is x_i'theta, for theta of shape (d,).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import brentq

from fastbandit._core.common.limits import MIN_DIVISOR
from fastbandit._core.linalg.lapack import limit_blas_threads
from fastbandit._typing import FloatArray
from fastbandit.links import Link
from fastbandit.losses import Loss

# Records with the fields "reward", "weight", "loss_scale" and "features", one for each observation.
type History = NDArray[np.void]

# These determine the rounding of the estimate, so they affect actions under radius="published".
MAX_NEWTON_STEPS = 500
STEP_TOLERANCE = 1e-10  # relative to the norm of theta
BALL_TOLERANCE = 1e-13  # relative to the norm bound, for a minimizer near the origin
FULL_STEP_SLOPE_RATIO = 0.01  # the largest final slope of a full step, relative to the initial descent rate
LINE_SEARCH_ABSOLUTE_TOLERANCE = 1e-14
LINE_SEARCH_RELATIVE_TOLERANCE = 1e-3
MAX_MULTIPLIER_ITERATIONS = 2000  # enough to bisect the whole exponent range of a float


@dataclass(frozen=True)
class PenalizedRisk:
    """The convex function whose gradient is sum_i w_i score(mean(x_i'theta) - y_i) x_i + ridge theta."""

    loss: Loss
    link: Link
    ridge: float
    history: History

    def compute_gradient(self, theta: FloatArray) -> FloatArray:
        """Return the gradient at `theta`, of shape (d,)."""
        features = self.history["features"]
        return self._compute_weighted_scores(features @ theta) @ features + self.ridge * theta

    def compute_hessian(self, theta: FloatArray) -> FloatArray:
        """Return the Hessian at `theta`, of shape (d, d)."""
        features = self.history["features"]
        means, slopes = self.link._evaluate(features @ theta)
        curvatures = self.history["weight"] * slopes * self._evaluate_loss(2, means)
        return (features.T * curvatures) @ features + self.ridge * np.eye(len(theta))

    def minimize(self, start: FloatArray, norm_bound: float) -> FloatArray:
        """Return the minimizer on the ball of radius `norm_bound`, by Newton's method with a line search."""
        theta = start * min(1, norm_bound / max(float(np.linalg.norm(start)), MIN_DIVISOR))
        with limit_blas_threads():
            for _ in range(MAX_NEWTON_STEPS):
                hessian = self.compute_hessian(theta)
                linear_term = hessian @ theta - self.compute_gradient(theta)
                step = minimize_quadratic(hessian, linear_term, self.ridge, norm_bound) - theta
                step *= self._find_step_size(theta, step)
                theta = theta + step
                tolerance = STEP_TOLERANCE * np.linalg.norm(theta) + BALL_TOLERANCE * norm_bound
                if np.linalg.norm(step) <= tolerance:
                    break
        return theta

    def _evaluate_loss(self, order: int, means: FloatArray) -> FloatArray:
        return self.loss._evaluate(order, means - self.history["reward"], self.history["loss_scale"])

    def _compute_weighted_scores(self, predictors: FloatArray) -> FloatArray:
        return self.history["weight"] * self._evaluate_loss(1, self.link.mean(predictors))

    def _find_step_size(self, theta: FloatArray, step: FloatArray) -> float:
        """Return the fraction of `step`, in [0, 1], at which the risk stops decreasing."""
        predictors = self.history["features"] @ theta
        predictor_steps = self.history["features"] @ step

        def compute_slope(step_size: float) -> float:
            scores = self._compute_weighted_scores(predictors + step_size * predictor_steps)
            return float(scores @ predictor_steps + self.ridge * (theta + step_size * step) @ step)

        initial_slope = compute_slope(0)
        if initial_slope >= 0:
            return 0.0
        if compute_slope(1) <= -FULL_STEP_SLOPE_RATIO * initial_slope:
            return 1.0
        return brentq(
            compute_slope,
            0,
            1,
            xtol=LINE_SEARCH_ABSOLUTE_TOLERANCE,
            rtol=LINE_SEARCH_RELATIVE_TOLERANCE,
            disp=False,
        )


def minimize_quadratic(
    matrix: FloatArray, linear_term: FloatArray, min_eigenvalue: float, norm_bound: float
) -> FloatArray:
    """Minimize theta' matrix theta / 2 - linear_term' theta on the ball of radius `norm_bound`.

    Eigenvalues that rounding has put below `min_eigenvalue` are raised to it.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    eigenvalues = np.maximum(eigenvalues, min_eigenvalue)
    coefficients = linear_term @ eigenvectors

    def compute_excess_norm(multiplier: float) -> float:
        return float(np.linalg.norm(coefficients / (eigenvalues + multiplier)) - norm_bound)

    if compute_excess_norm(0) <= 0:
        return eigenvectors @ (coefficients / eigenvalues)
    max_multiplier = 2 * float(np.linalg.norm(coefficients)) / norm_bound
    multiplier = brentq(
        compute_excess_norm, 0, max_multiplier, xtol=MIN_DIVISOR, maxiter=MAX_MULTIPLIER_ITERATIONS
    )
    return eigenvectors @ (coefficients / (eigenvalues + multiplier))
