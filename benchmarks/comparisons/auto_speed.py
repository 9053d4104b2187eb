"""AutoBandit: the time of a run, of a round, and of the slowest `ask`."""

import time
from functools import partial

import numpy as np

import fastbandit as fb
from benchmarks.asv.cases import HOLDER_PARAMETERS, concave_quadratic, make_quadratic_env
from benchmarks.comparisons.measure import Row, measure_round_seconds, measure_seconds
from benchmarks.comparisons.optimizers import LONG_RUN_BASELINES, SHORT_RUN_BASELINES


def measure_baseline_seconds(optimizer, dim, horizon):
    rng = np.random.default_rng(0)

    def draw_reward(point):
        return concave_quadratic(np.asarray(point, float)) + 0.1 * rng.standard_normal()

    draw_reward(np.zeros(dim))  # compiles the objective
    return measure_seconds(lambda _: optimizer(draw_reward, dim, horizon, 0), repeats=1)


def measure_slowest_ask(dim, noise, horizon):
    policy = fb.AutoBandit(make_quadratic_env(dim).space, rng=0)
    rng = np.random.default_rng(0)
    max_seconds = 0.0
    for _ in range(horizon):
        start = time.perf_counter()
        trial = policy.ask()
        max_seconds = max(max_seconds, time.perf_counter() - start)
        policy.tell(trial, concave_quadratic(trial.x) + noise * rng.standard_normal())
    return max_seconds


def generate_rows():
    for dim in (1, 3, 6):
        env = make_quadratic_env(dim)
        make_policy = partial(fb.AutoBandit, env.space, rng=0)
        seconds = measure_round_seconds(make_policy, env, 10**4) * 10**4
        for baseline in ("PyXAB VHCT", "nevergrad TBPSA"):
            baseline_seconds = measure_baseline_seconds(LONG_RUN_BASELINES[baseline], dim, 10**4)
            yield Row(f"one run, d = {dim}, T = 1e4", seconds, baseline, baseline_seconds)
        make_meta = partial(fb.UCBMeta, env.space, alpha=2, horizon=10**7, **HOLDER_PARAMETERS, rng=0)
        seconds, baseline_seconds = (
            measure_round_seconds(make, env, 10**7, 1 if dim > 3 else 3) for make in (make_policy, make_meta)
        )
        yield Row(f"one round, d = {dim}, T = 1e7", seconds, "`UCBMeta`", baseline_seconds)

    env = make_quadratic_env(3)
    seconds = measure_round_seconds(partial(fb.AutoBandit, env.space, rng=0), env, 200) * 200
    for baseline, optimizer in SHORT_RUN_BASELINES.items():
        yield Row("one run, d = 3, T = 200", seconds, baseline, measure_baseline_seconds(optimizer, 3, 200))
    for dim, noise in [(6, 0.1), (20, 0.1), (20, 0)]:
        yield Row(f"slowest `ask`, d = {dim}, noise {noise}, T = 1e6", measure_slowest_ask(dim, noise, 10**6))
