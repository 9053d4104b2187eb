"""AutoBandit: mean cumulative regret against the best baseline on each problem."""

from pathlib import Path

import numpy as np
from scipy.stats import gmean
lazy from matplotlib import pyplot as plt

import fastbandit as fb
from benchmarks.autobandit.problems import HELD_OUT, SYNTHETIC, make_instance
from benchmarks.comparisons.measure import Row
from benchmarks.comparisons.optimizers import LONG_RUN_BASELINES, SHORT_RUN_BASELINES

PLOT_PATH = Path(__file__).parents[2] / "docs" / "regret.svg"
FASTBANDIT = "fastbandit"
INSTANCE_COUNT = 3
REDUCED_INSTANCE_COUNTS = {"bayesian-optimization": 1}  # a run takes it about a minute
REPLICATE_COUNT = 5  # of fastbandit on each instance


def draw_noise(noise, count, seed):
    """Return draws of an additive noise: the rewards of a single arm whose mean is 0."""
    arm = fb.Arms([[1.0]])
    env = fb.Environment(arm, mean=[0], noise=noise)
    return fb.simulate(fb.Uniform(arm), env, count, history=True, rng=seed).history.reward


def measure_baseline_regret(optimizer, name, seed, horizon):
    problem = make_instance(name, seed)
    noise = draw_noise(problem.noise, horizon, seed)
    low, high = problem.space.bounds.T
    gaps = []

    def draw_reward(point):
        mean = problem.mean(low + np.asarray(point) * (high - low))
        gaps.append(problem.best - mean)
        return mean + noise[len(gaps) - 1]

    optimizer(draw_reward, problem.space.dim, horizon, seed)
    return np.cumsum(gaps)


def measure_fastbandit_regret(name, seed, horizon):
    problem = make_instance(name, seed)
    policies = {FASTBANDIT: lambda rng: fb.AutoBandit(problem.space, horizon=horizon, rng=rng)}
    comparison = fb.compare(
        policies, problem, horizon, replicates=REPLICATE_COUNT, n_jobs=1, progress=False, rng=seed
    )
    return comparison.rounds, comparison.band(FASTBANDIT)[0]


def measure_curves(name, baselines, horizon, instance_count):
    """Return the recorded rounds, and each optimizer's mean regret at them on the same instances."""
    seeds = range(instance_count)
    rounds, curves = zip(*(measure_fastbandit_regret(name, seed, horizon) for seed in seeds), strict=True)
    regrets = {FASTBANDIT: np.mean(curves, axis=0)}
    for baseline, optimizer in baselines.items():
        runs = [measure_baseline_regret(optimizer, name, seed, horizon)[rounds[0] - 1] for seed in seeds]
        regrets[baseline] = np.mean(runs, axis=0)
    return rounds[0], regrets


def plot_curves(rounds, problem_regrets):
    figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
    for label in [FASTBANDIT, *LONG_RUN_BASELINES]:
        regret = gmean([regrets[label] for regrets in problem_regrets])
        ax.plot(rounds, regret, linewidth=3 if label == FASTBANDIT else 1.5, label=label)
    ax.set(xlabel="round", ylabel="cumulative regret (less is better)", xlim=(0, rounds[-1]), ylim=(0, None))
    ax.set_title(f"Geometric mean over {len(problem_regrets)} noisy problems, all at default settings")
    ax.grid(alpha=0.25)
    ax.legend(frameon=False)
    with plt.rc_context({"svg.hashsalt": FASTBANDIT, "svg.fonttype": "none"}):  # equal data give equal files
        figure.savefig(PLOT_PATH, metadata={"Date": None})


def generate_rows():
    problem_regrets = []
    for group, names in [("synthetic", SYNTHETIC), ("held out", HELD_OUT)]:
        totals = []
        for name in names:
            rounds, regrets = measure_curves(name, LONG_RUN_BASELINES, 10**4, INSTANCE_COUNT)
            baseline = min(LONG_RUN_BASELINES, key=lambda baseline: regrets[baseline][-1])
            problem_regrets.append(regrets)
            totals.append([regrets[FASTBANDIT][-1], regrets[baseline][-1]])
            yield Row(f"{name}, T = 1e4", regrets[FASTBANDIT][-1], baseline, regrets[baseline][-1], unit="")
        regret, baseline_regret = gmean(totals)
        yield Row(f"**{group}, geometric mean**", regret, "the best on each", baseline_regret, unit="")
    plot_curves(rounds, problem_regrets)

    for baseline, optimizer in SHORT_RUN_BASELINES.items():
        instance_count = REDUCED_INSTANCE_COUNTS.get(baseline, INSTANCE_COUNT)
        results = [measure_curves(name, {baseline: optimizer}, 200, instance_count)[1] for name in SYNTHETIC]
        regret, baseline_regret = gmean(
            [[regrets[FASTBANDIT][-1], regrets[baseline][-1]] for regrets in results]
        )
        yield Row("**synthetic, T = 200, geometric mean**", regret, baseline, baseline_regret, unit="")
