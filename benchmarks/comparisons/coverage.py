"""Confidence sequences under a UCB policy: d = 8, K = 32, T = 1e5, 100 runs, checked at 26 rounds each."""

import numpy as np

import fastbandit as fb
from benchmarks.comparisons.measure import format_row
from fastbandit import noise, problems, tails

COLUMNS = [
    "Loss",
    "Link",
    "Tail",
    "Rewards",
    "Runs with a miss",
    "Median of a run's maximum error / radius",
    "Half-width",
    "Error",
    "Published half-width",
]
RUN_COUNT = 100
# Both have standard deviation 0.1.
STUDENT_T_NOISE = noise.StudentT(2.1, 0.1 / 21**0.5)
PARETO_NOISE = noise.Pareto(2.2, 0.1 / noise.Pareto(2.2).std)
# The loss, link and tail, and the noise distribution (None for that of the link's family).
CASES = [
    ("squared", "identity", tails.SubGaussian(0.1), noise.Gaussian(0.1)),
    ("squared", "identity", tails.SubGamma(0.01, 0.1), noise.Gaussian(0.1)),
    ("squared", "logistic", tails.Canonical(), None),
    ("squared", "logistic", tails.SubPoisson(), None),
    ("squared", "poisson", tails.Canonical(), None),
    ("huber", "identity", tails.FiniteVariance(0.1), STUDENT_T_NOISE),
    *[
        (loss, "identity", tails.FiniteVariance(0.1), PARETO_NOISE)
        for loss in ("huber", "pseudo_huber", "catoni_narrow", "catoni_wide")
    ],
]
FAMILY_DISTRIBUTIONS = {"logistic": "Bernoulli", "poisson": "Poisson"}
CHECK_INTERVALS = np.diff(np.round(np.logspace(0, 5, 26)), prepend=0)


def compute_mean_half_width(ellipsoid, features):
    squared_widths = np.sum(features.T * np.linalg.solve(ellipsoid.matrix, features.T), axis=0)
    return ellipsoid.radius * np.sqrt(squared_widths).mean()


def measure_run(case, seed):
    """Return the maximum ratio of error to radius, and the final half-width, error and published half-width.

    The last three are means over the arms. The published half-width is NaN unless `seed` is 0.
    """
    loss, link, tail, distribution = case
    family = link.replace("identity", "linear")
    problem = problems.random_linear(8, 32, family=family, noise=distribution, rng=seed)
    features = problem.space.features
    parameters = {"loss": loss, "link": link, "tail": tail, "norm_bound": 1, "max_norm": 1, "horizon": 10**5}
    sequence = fb.ConfidenceSequence(8, **parameters, history=0)
    policy = fb.MEstimatorUCB(problem.space, confidence=sequence, rng=seed)
    max_ratio = 0
    histories = []
    for step, round_count in enumerate(CHECK_INTERVALS[CHECK_INTERVALS > 0]):
        histories.append(fb.simulate(policy, problem, round_count, history=True, rng=[seed, step]).history)
        ellipsoid = sequence.ellipsoid
        error = problem.theta - ellipsoid.centre
        max_ratio = max(max_ratio, np.sqrt(error @ ellipsoid.matrix @ error) / ellipsoid.radius)
    published_half_width = np.nan
    if seed == 0 and loss in ("squared", "huber"):
        published = fb.ConfidenceSequence(8, **parameters, radius="published")
        actions = np.vstack([history.x for history in histories])
        published.update(actions, np.concatenate([history.reward for history in histories]))
        published_half_width = compute_mean_half_width(published.ellipsoid, features)
    half_width = compute_mean_half_width(ellipsoid, features)
    return max_ratio, half_width, np.abs(features @ error).mean(), published_half_width


def generate_rows():
    for case in CASES:
        loss, link, tail, distribution = case
        results = [measure_run(case, seed) for seed in range(RUN_COUNT)]
        max_ratios, half_widths, errors, published_half_widths = np.transpose(results)
        width_ratio = published_half_widths[0] / half_widths[0]
        yield format_row(
            [
                loss,
                link,
                type(tail).__name__,
                type(distribution).__name__ if distribution else FAMILY_DISTRIBUTIONS[link],
                str(np.sum(max_ratios > 1)),
                f"{np.median(max_ratios):.2f}",
                f"{half_widths.mean():.2g}",
                f"{errors.mean():.2g}",
                "" if np.isnan(width_ratio) else f"{width_ratio:,.1f} times as wide",
            ]
        )
