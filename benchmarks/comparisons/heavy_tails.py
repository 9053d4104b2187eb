"""Heavy-tailed noise of standard deviation 0.1: d = 8, K = 32, T = 1e5, 2,000 runs."""

import numpy as np

import fastbandit as fb
from benchmarks.asv.cases import LINEAR_PARAMETERS
from benchmarks.comparisons.coverage import PARETO_NOISE, STUDENT_T_NOISE
from benchmarks.comparisons.measure import format_row
from fastbandit import problems

COLUMNS = [
    "Noise",
    "Policy",
    "Runs with a miss",
    "Regret: median",
    "mean",
    "maximum",
    "Error at the best arm: median",
    "maximum",
]
RUN_COUNT = 2000


def measure_run(policy_class, distribution, seed):
    """Return whether a confidence set excluded theta, the regret, and the final error at the best arm."""
    problem = problems.random_linear(8, 32, noise=distribution, rng=seed)
    policy = policy_class(problem.space, **LINEAR_PARAMETERS, rng=seed)
    regret = 0
    has_missed = False
    for round_count in (100, 900, 9000, 90000):
        regret += fb.simulate(policy, problem, round_count, rng=[seed, round_count]).regret[-1]
        has_missed |= not policy.confidence.contains(problem.theta)
    best_arm = problem.space.features[np.argmax(problem.space.features @ problem.theta)]
    means, _ = policy.predict(best_arm)
    return has_missed, regret, abs(means[0] - problem.best)


def generate_rows():
    for name, distribution in [("Student-t(2.1)", STUDENT_T_NOISE), ("Pareto(2.2)", PARETO_NOISE)]:
        for policy_class in (fb.LinUCB, fb.RobustUCB):
            results = [measure_run(policy_class, distribution, seed) for seed in range(RUN_COUNT)]
            misses, regrets, errors = np.transpose(results)
            yield format_row(
                [
                    name,
                    f"`{policy_class.__name__}`",
                    f"{misses.sum():.0f}",
                    *(f"{statistic(regrets):,.0f}" for statistic in (np.median, np.mean, np.max)),
                    *(f"{statistic(errors):.2g}" for statistic in (np.median, np.max)),
                ]
            )
