"""Print `AutoBandit`'s regret, its growth and the coverage of its interval, as a Markdown table."""

import numpy as np

import fastbandit as fb
from benchmarks.autobandit.problems import ALL_PROBLEMS, make_instance

SEED_COUNT = 10
MAX_GROWTH = 30  # of the regret, from 1e4 to 1e6 rounds


def measure_run(name, seed):
    """Return the regret, and whether the recommendation's interval covers, after 200, 1e4 and 1e6 rounds."""
    problem = make_instance(name, seed)
    policy = fb.AutoBandit(problem.space, rng=seed)
    rng = np.random.default_rng([seed, *name.encode()])
    regrets = []
    is_covered = []
    for round_count in np.diff([0, 200, 10**4, 10**6]):
        regrets.append(fb.simulate(policy, problem, round_count, progress=False, rng=rng).regret[-1])
        best = policy.recommend()
        is_covered.append(best.low <= problem.mean(best.x) <= best.high)
    return np.cumsum(regrets), is_covered


growth_heading = f"Seeds of {SEED_COUNT} that grow under {MAX_GROWTH}-fold"
print(f"| Problem | T = 200 | 1e4 | 1e6 | {growth_heading} | Covered at 200, 1e4, 1e6 |")
print("|---|--:|--:|--:|--:|--:|")
coverage = []
for name in ALL_PROBLEMS:
    runs = [measure_run(name, seed) for seed in range(SEED_COUNT)]
    regrets, is_covered = map(np.array, zip(*runs, strict=True))
    coverage.append(is_covered.mean(axis=0))
    means = " | ".join(f"{mean:,.0f}" for mean in regrets.mean(axis=0))
    sublinear_count = np.sum(regrets[:, 2] < MAX_GROWTH * regrets[:, 1])
    print(
        f"| {name} | {means} | {sublinear_count} | {', '.join(map(str, is_covered.sum(axis=0)))} |",
        flush=True,
    )
print(f"| all | | | | | {', '.join(f'{fraction:.0%}' for fraction in np.mean(coverage, axis=0))} |")
