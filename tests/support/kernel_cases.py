"""A function with a known norm under a Matérn kernel, and a reference posterior for that kernel."""

import numpy as np
from scipy.linalg import solve
from sklearn.gaussian_process.kernels import Matern

import fastbandit as fb

PROBLEM = fb.problems.random_rkhs(2, rng=0)
ARMS = fb.Arms(np.random.default_rng(0).random((60, 2)))
MEANS = np.array([PROBLEM.mean(x) for x in ARMS.features])
ENV = fb.Environment(ARMS, mean=MEANS, noise=fb.noise.Gaussian(0.1))
PARAMETERS = {"kernel": fb.kernels.Matern(2.5, 0.2), "noise": 0.1, "norm_bound": 1}
REFERENCE_KERNEL = Matern(0.2, nu=2.5)


def compute_exact_posterior(inputs, rewards, ridge, test_points):
    """Return the means, standard deviations and ln det(I + K / ridge), without merging repeated inputs."""
    matrix = REFERENCE_KERNEL(np.array(inputs)) + ridge * np.eye(len(inputs))
    cross_covariance = REFERENCE_KERNEL(np.array(inputs), test_points)
    weights = solve(matrix, cross_covariance, assume_a="pos")
    std = np.sqrt(1 - np.sum(cross_covariance * weights, axis=0))
    return np.array(rewards) @ weights, std, np.linalg.slogdet(matrix / ridge)[1]


def get_cached_prediction(posterior):
    """Return the means and standard deviations that `posterior` maintains at its test points."""
    posterior.sync()
    return np.array(posterior.means), np.sqrt(posterior.ridge * np.asarray(posterior.variances))
