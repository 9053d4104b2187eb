"""Overhead of the import, the Optuna sampler and checkpoints."""

import subprocess
import sys
import tempfile
from pathlib import Path

import optuna

import fastbandit as fb
from benchmarks.asv.cases import HOLDER_PARAMETERS, make_quadratic_env
from benchmarks.comparisons.internals import record_checkpoint_durations
from benchmarks.comparisons.measure import Row, measure_seconds
from fastbandit.integrations.optuna import BanditSampler


def measure_import(module):
    code = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    command = [sys.executable, "-c", code]
    return min(float(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(7))


def measure_optuna_trial(sampler):
    """Return the mean time of trials 1,001 to 1,200, including the time spent in Optuna."""

    def objective(trial):
        value = sum((trial.suggest_float(name, 0, 1) - 0.3) ** 2 for name in "abc")
        return value + 0.1 * ((trial.number * 0.6180339887) % 1 - 0.5)

    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, 1000)
    return measure_seconds(lambda _: study.optimize(objective, 200), repeats=1) / 200


def compare_checkpoints_with_run():
    env = make_quadratic_env(3)
    horizon = 10**9
    policy = fb.UCBMeta(env.space, alpha=2, horizon=horizon, **HOLDER_PARAMETERS, rng=0)
    # The variation between two runs exceeds the cost of the checkpoints, so they are timed within one run.
    with tempfile.TemporaryDirectory() as directory, record_checkpoint_durations() as durations:
        path = Path(directory, "run.npz")
        run_seconds = measure_seconds(lambda _: fb.simulate(policy, env, horizon, checkpoint=path), repeats=1)
    case = f"{len(durations)} checkpoints in a 1e9-round run"
    return Row(case, sum(durations), "the whole run", run_seconds)


def generate_rows():
    seconds = measure_import("fastbandit")
    yield Row("`import fastbandit`", seconds, "`import scipy.linalg`", measure_import("scipy.linalg"))
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    seconds = measure_optuna_trial(BanditSampler(seed=0))
    yield Row("an Optuna trial after 1,000 trials", seconds, "default sampler", measure_optuna_trial(None))
    yield compare_checkpoints_with_run()
