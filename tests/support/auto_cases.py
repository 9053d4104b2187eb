"""Reward functions and an ask-and-tell loop for the tests of `AutoBandit`."""

import numpy as np

import fastbandit as fb

SQUARE = fb.Box([(0, 1)] * 2)


def compute_peak(x):
    return np.exp(-((x[0] - 0.3) ** 2 + (x[-1] - 0.6) ** 2) / 0.1)


NOISY_PEAK = fb.Environment(SQUARE, mean=compute_peak, best=1, noise=fb.noise.Gaussian(0.1))


def draw_gaussian(mean, x, rng):
    return mean + 0.1 * rng.standard_normal()


def draw_exact(mean, x, rng):
    return mean


def run_policy(mean, draw=draw_gaussian, space=SQUARE, rounds=3000, seed=0, workers=1, **options):
    """Return the policy, and the mean reward of each of its actions. Rewards arrive in random order."""
    policy = fb.AutoBandit(space, rng=seed, **options)
    rng = np.random.default_rng([seed, 1])
    means = []
    pending = []
    for _ in range(rounds):
        trial = policy.ask()
        means.append(mean(trial.x))
        pending.append((trial, means[-1]))
        if len(pending) == workers:
            trial, value = pending.pop(rng.integers(workers) if workers > 1 else 0)
            policy.tell(trial, draw(value, trial.x, rng))
    return policy, np.array(means)
