"""Run UCB-Meta for 1e8 rounds on a Numba objective, and then compare assumed Hölder exponents."""

import argparse
import math
import time
from functools import partial
from pathlib import Path

from numba import njit

import fastbandit as fb

PARAMETERS = {"noise": 0.1, "reward_range": (0, 1)}
# For each alpha, a bound on the Taylor remainder that follows from the derivatives of compute_mean.
HOLDER_CONSTANTS = {0.5: 2.5, 1: 6, 2: 35, 3: 154}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--horizon", type=int, default=10**8, help="rounds of the single run")
parser.add_argument("--comparison-horizon", type=int, default=10**6, help="rounds of each compared run")
arguments = parser.parse_args()


@njit
def compute_mean(x):
    """Return the mean reward, which has two local maxima. The global maximum is 1, at (0.7, 0.25)."""
    return (0.5 + 0.5 * math.cos(4 * (x[1] - 0.25))) * (
        0.6 + 0.3 * math.cos(12 * (x[0] - 0.7)) + 0.1 * math.cos(4 * (x[0] - 0.7))
    )


box = fb.Box([(0, 1), (0, 1)])
env = fb.Environment(box, mean=compute_mean, best=1.0, noise=fb.noise.Gaussian(0.1))


def make_policy(alpha, horizon, rng):
    holder_constant = HOLDER_CONSTANTS[alpha]
    return fb.UCBMeta(
        box, alpha=alpha, holder_constant=holder_constant, horizon=horizon, **PARAMETERS, rng=rng
    )


policy = make_policy(alpha=2, horizon=arguments.horizon, rng=0)
start = time.perf_counter()
run = fb.simulate(policy, env, horizon=arguments.horizon, rng=0)
print(f"{run} in {time.perf_counter() - start:.1f} s")
print(policy.recommend(), end="\n\n")

horizon = arguments.comparison_horizon
factories = {f"alpha = {alpha}": partial(make_policy, alpha, horizon) for alpha in HOLDER_CONSTANTS}
comparison = fb.compare(factories, env, horizon=horizon, replicates=8, n_jobs=2, rng=0)
print(comparison)
Path("results").mkdir(exist_ok=True)
comparison.plot().figure.savefig("results/demo.png", dpi=130)
print("wrote results/demo.png")
