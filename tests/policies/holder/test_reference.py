"""Compares the compiled policies with direct NumPy implementations, which sum over every earlier round."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.legendre import Legendre

import fastbandit as fb

DELTA = 0.05
TOLERANCE = 1e-9


class ReferenceMisspecifiedUCB:
    def __init__(self, candidates, epsilon, compute_radius, ridge=1.0):
        self.candidates = candidates
        self.epsilon = epsilon
        self.compute_radius = compute_radius
        self.ridge = ridge
        self.features = np.empty((0, candidates.shape[1]))
        self.rewards = np.empty(0)
        self.ucb_indices = self.compute_ucb_indices(candidates)

    def compute_ucb_indices(self, points, pending_features=()):
        """Pending trials count in the widths and in the sum, but not in the estimate or the radius."""
        regularizer = self.ridge * np.eye(self.features.shape[1])
        design_matrix = regularizer + self.features.T @ self.features
        all_features = np.vstack([self.features, *pending_features])
        inverse_times_points = np.linalg.solve(regularizer + all_features.T @ all_features, points.T)
        widths = np.sqrt(np.sum(points.T * inverse_times_points, axis=0))
        biases = np.abs(all_features @ inverse_times_points).sum(axis=0)
        radius = self.compute_radius(len(self.rewards), design_matrix / self.ridge)
        means = points @ np.linalg.solve(design_matrix, self.rewards @ self.features)
        return means + radius * widths + self.epsilon * biases

    def update(self, features, reward):
        self.features = np.vstack([self.features, features])
        self.rewards = np.append(self.rewards, reward)
        self.ucb_indices = self.compute_ucb_indices(self.candidates)


def make_published_radius(noise, delta):
    return lambda count, matrix: math.sqrt(
        128 * noise**2 * len(matrix) * math.log(1 + count) * math.log(4 * (count + 1) ** 2 / delta)
    )


def make_tight_radius(noise, delta, ridge, norm_bound):
    return lambda count, matrix: math.sqrt(
        noise**2 * (np.linalg.slogdet(matrix)[1] - 2 * math.log(delta)) + ridge * norm_bound**2
    )


class ReferenceUCBMeta:
    """The published algorithm or, if `tight_bin_count` is given, the default one for rewards in [-1, 1]."""

    def __init__(self, dim, alpha, holder_constant, noise, horizon, delta, grid_size, tight_bin_count=None):
        degree = math.ceil(alpha) - 1
        all_exponents = itertools.product(range(degree + 1), repeat=dim)
        self.exponents = [exponents for exponents in all_exponents if sum(exponents) <= degree]
        self.legendre_polynomials = [Legendre.basis(k) * math.sqrt(2 * k + 1) for k in range(degree + 1)]
        self.is_published = tight_bin_count is None
        if self.is_published:
            total = 1 if horizon <= 2 else (horizon / math.log(horizon) ** 2) ** (dim / (dim + 2 * alpha))
            self.bin_count = max(1, round(total ** (1 / dim)))
            epsilon = holder_constant * self.bin_count**-alpha
            ridge = 1.0
            radius = make_published_radius(noise, delta / self.bin_count**dim)
        else:
            self.bin_count = tight_bin_count
            epsilon = holder_constant * (2 * self.bin_count) ** -alpha
            ridge = len(self.exponents) * (noise / (1 + epsilon)) ** 2
            radius = make_tight_radius(noise, delta / self.bin_count**dim, ridge, 1 + epsilon)
        grid_points = np.linspace(0, 1, grid_size) if degree else [0.5]
        offsets = np.array(list(itertools.product(grid_points, repeat=dim)))
        self.models = {}
        for cell in itertools.product(range(self.bin_count), repeat=dim):
            candidates = np.array([self.compute_features(x, cell) for x in (cell + offsets) / self.bin_count])
            self.models[cell] = ReferenceMisspecifiedUCB(candidates, epsilon, radius, ridge)

    def compute_features(self, x, cell):
        if self.is_published:
            return np.array([np.prod(x**exponents) for exponents in self.exponents])
        local_point = 2 * (x * self.bin_count - cell) - 1
        values = np.array([polynomial(local_point) for polynomial in self.legendre_polynomials])
        return values[self.exponents, np.arange(len(x))].prod(axis=1)

    def replay_round(self, x, reward):
        """Update with one round, and return how far its action's UCB index was below the maximum."""
        cell = tuple(np.minimum(x * self.bin_count, self.bin_count - 1).astype(int))
        selected_model = self.models[cell]
        features = self.compute_features(x, cell)
        if self.is_published and any(len(model.rewards) == 0 for model in self.models.values()):
            gap = np.inf if len(selected_model.rewards) else 0
        else:
            max_index = max(model.ucb_indices.max() for model in self.models.values())
            gap = max_index - selected_model.compute_ucb_indices(features[None])[0]
        selected_model.update(features, reward)
        return gap


def evaluate_radial_cosine(x):
    return 0.9 * math.cos(4 * np.linalg.norm(x - 0.37))


def run_policy(policy, mean, noise, round_count):
    env = fb.Environment(policy.space, mean=mean, noise=fb.noise.Gaussian(noise))
    return fb.simulate(policy, env, round_count, history=True, rng=1).history


@pytest.mark.parametrize(
    ("dim", "alpha"),
    [(1, 0.5), (1, 1), (1, 1.5), (1, 2), (2, 2), (3, 2), (4, 2), (1, 3), (2, 2.5), (1, 4), (3, 3)],
)
@pytest.mark.parametrize("radius", ["published", "tight"])
def test_ucb_meta_selects_argmax_of_reference(dim, alpha, radius):
    bin_count = (6, 3, 2, 1)[dim - 1] if radius == "tight" else None
    noise = 0.1 if radius == "tight" else 0.01
    grid_size = 2 if alpha <= 2 else 5
    policy = fb.UCBMeta(
        fb.Box([(0, 1)] * dim),
        alpha=alpha,
        holder_constant=0.5,
        noise=noise,
        reward_range=(-1, 1),
        horizon=10**4,
        radius=radius,
        bins=bin_count,
        grid=grid_size if alpha > 2 else None,
        rng=0,
    )
    reference = ReferenceUCBMeta(dim, alpha, 0.5, noise, 10**4, DELTA, grid_size, bin_count)
    history = run_policy(policy, evaluate_radial_cosine, 0.1, 1500)
    assert max(map(reference.replay_round, history.x, history.reward, strict=True)) < TOLERANCE


@pytest.mark.parametrize(("dim", "alpha"), [(1, 0.7), (1, 2), (2, 1.5)])
@pytest.mark.parametrize("uses_wrapper", [False, True])
def test_doubling_trick_selects_argmax_of_reference_in_each_epoch(dim, alpha, uses_wrapper):
    box = fb.Box([(0, 1)] * dim)
    parameters = {"holder_constant": 1, "noise": 0.02, "reward_range": (-1, 1), "radius": "published"}
    base = fb.UCBMeta(box, alpha=alpha, horizon=1 if uses_wrapper else None, **parameters, rng=0)
    history = run_policy(fb.Doubling(base) if uses_wrapper else base, evaluate_radial_cosine, 0.02, 2**10 - 1)
    for epoch in range(10):
        delta = 6 * DELTA / (math.pi * (epoch + 1)) ** 2
        reference = ReferenceUCBMeta(dim, alpha, 1, 0.02, 2**epoch, delta, 2)
        rounds = slice(2**epoch - 1, 2 ** (epoch + 1) - 1)
        gaps = map(reference.replay_round, history.x[rounds], history.reward[rounds], strict=True)
        assert max(gaps) < TOLERANCE


@given(
    seed=st.integers(0, 10**6),
    arm_count=st.integers(1, 90),
    dim=st.integers(1, 9),
    epsilon=st.sampled_from([0, 0.01, 0.3]),
    radius=st.sampled_from(["tight", "published", 0.2]),
)
def test_misspecified_lin_ucb_selects_argmax_of_reference(seed, arm_count, dim, epsilon, radius):
    features = np.random.default_rng(seed).normal(size=(arm_count, dim)) / math.sqrt(dim)
    policy = fb.MisspecifiedLinUCB(
        fb.Arms(features), epsilon=epsilon, noise=0.05, norm_bound=1, ridge=0.5, radius=radius, rng=seed
    )
    radius_functions = {
        "tight": make_tight_radius(0.05, DELTA, 0.5, 1),
        "published": make_published_radius(0.05, DELTA),
        0.2: lambda *_: 0.2,
    }
    reference = ReferenceMisspecifiedUCB(features, epsilon, radius_functions[radius], 0.5)
    history = run_policy(policy, np.sin(features.sum(axis=1)), 0.3, 300)
    for arm, reward in zip(history.arm, history.reward, strict=True):
        assert reference.ucb_indices.max() - reference.ucb_indices[arm] < TOLERANCE
        reference.update(features[arm], reward)
    np.testing.assert_allclose(policy.interval(features)[1], reference.ucb_indices + epsilon, atol=TOLERANCE)


@pytest.mark.parametrize("epsilon", [0.0, 0.002, 0.05])
@pytest.mark.parametrize("delay", [0, 3])
def test_screened_engine_selects_argmax_of_reference(epsilon, delay):
    rng = np.random.default_rng(3)
    features = rng.normal(size=(1500, 3)) / 2
    means = np.sin(features @ [0.2, -0.1, 0.3])
    policy = fb.MisspecifiedLinUCB(
        fb.Arms(features), epsilon=epsilon, noise=0.1, norm_bound=1, ridge=1, rng=0
    )
    reference = ReferenceMisspecifiedUCB(features, epsilon, make_tight_radius(0.1, DELTA, 1, 1))
    active_set_sizes = []
    for step in range(600):
        ucb_indices = reference.compute_ucb_indices(features, [trial.x for trial in policy.pending])
        assert ucb_indices.max() - ucb_indices[policy.ask().arm] < TOLERANCE
        if len(policy.pending) > delay:
            trial = policy.pending[0]
            reward = means[trial.arm] + rng.normal(0, 0.1)
            policy.tell(trial, reward)
            reference.update(trial.x, reward)
        if step % 97 == 96:
            policy.observe(features[step], means[step])
            reference.update(features[step], means[step])
        active_set_sizes.append(policy._engine.active_set.size)
    assert min(active_set_sizes) < 300
