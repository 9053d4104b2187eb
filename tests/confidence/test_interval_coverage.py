"""The coverage of every kind of confidence sequence, on data that a UCB policy selected."""

import numpy as np
import pytest

import fastbandit as fb
from fastbandit import noise, problems, tails

SKEWED = noise.Pareto(2.2, 0.1)
HEAVY_TAILED = noise.StudentT(2.1, 0.05)
GAUSSIAN = noise.Gaussian(0.2)
ROBUST_LOSSES = ["huber", "pseudo_huber", "catoni_narrow", "catoni_wide"]
# The loss, the link, the tail, and the noise distribution if the link does not determine it.
CASES = [
    ("squared", "identity", tails.SubGaussian(0.2), GAUSSIAN),
    ("squared", "identity", tails.SubGamma(0.04, 0.5), GAUSSIAN),
    ("squared", "identity", tails.SubPoisson(0.04, 0.5), GAUSSIAN),
    ("squared", "logistic", tails.SubGaussian(0.5), None),
    *[
        (loss, link, tail, None)
        for link in ("logistic", "poisson")
        for loss, tail in [
            ("squared", tails.Canonical()),
            ("squared", tails.SubPoisson()),
            ("squared", tails.SubGamma(scale=1 / 3)),
            *[(loss, tails.Canonical()) for loss in ROBUST_LOSSES],
        ]
    ],
    *[
        (loss, "identity", tails.FiniteVariance(distribution.std), distribution)
        for loss in ROBUST_LOSSES
        for distribution in (SKEWED, HEAVY_TAILED)
    ],
    ("huber", "identity", tails.SubGaussian(0.2), GAUSSIAN),
    (fb.losses.Huber(0.05), "identity", tails.FiniteVariance(SKEWED.std), SKEWED),
]


def compute_max_relative_error(
    case, seed, radius="tight", round_counts=(1, 2, 5, 10, 30, 100, 300, 1000, 3000, 10000)
):
    """Return the largest distance from the center to theta in one run, relative to the radius."""
    loss, link, tail, distribution = case
    family = link.replace("identity", "linear")
    problem = problems.random_linear(2, 6, family=family, noise=distribution, rng=seed)
    options = {"norm_bound": 1, "radius": radius, "max_norm": 1, "horizon": 10**4, "history": 0}
    sequence = fb.ConfidenceSequence(2, loss=loss, link=link, tail=tail, **options)
    policy = fb.MEstimatorUCB(problem.space, confidence=sequence, rng=seed)
    relative_errors = []
    for round_count in round_counts:
        fb.simulate(policy, problem, round_count, rng=[seed, round_count])
        ellipsoid = sequence.ellipsoid
        error = problem.theta - ellipsoid.centre
        relative_errors.append(np.sqrt(error @ ellipsoid.matrix @ error) / ellipsoid.radius)
    return np.max(relative_errors)


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case)))
def test_tight_radius_covers_and_one_third_of_it_does_not(case):
    errors = np.array([compute_max_relative_error(case, seed) for seed in range(60)])
    assert np.mean(errors <= 1) >= 0.95
    assert np.mean(errors > 1 / 3) > 0.5


@pytest.mark.parametrize(("case_index", "divisor"), [(0, 2.5), (1, 15), (4, 12), (11, 30), (18, 700)])
def test_published_radius_covers_and_known_fraction_of_it_does_not(case_index, divisor):
    case = CASES[case_index]
    errors = np.array(
        [compute_max_relative_error(case, seed, "published", (1, 9, 90, 500)) for seed in range(20)]
    )
    assert np.mean(errors <= 1) >= 0.95
    assert np.mean(errors > 1 / divisor) > 0.5
