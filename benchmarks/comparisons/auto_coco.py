"""AutoBandit: regret and CPU time on noisy COCO functions, as geometric means over the 24 functions."""

import time
from functools import partial

from scipy.stats import gmean

import fastbandit as fb
from benchmarks.autobandit.coco import FUNCTIONS, TRACKS
from benchmarks.comparisons.measure import Row
from benchmarks.comparisons.optimizers import COCO_BASELINES

INSTANCE = 1


def run_fastbandit(reward, dim, horizon, seed, regret):
    return fb.maximize(reward, [(0, 1)] * dim, horizon=horizon, regret=regret, progress=False, rng=seed).x


def measure_optimizer(optimizer, track, dim):
    """Return the geometric means of the score and of the CPU time of a run."""
    results = []
    for function in FUNCTIONS:
        task = track.task_class(function, dim, INSTANCE)
        start = time.process_time()
        recommendation = optimizer(task.draw_reward, dim, track.get_horizon(dim), function)
        results.append((task.compute_score(recommendation), time.process_time() - start))
    return gmean(results)


def generate_rows():
    for name, track in TRACKS.items():
        optimizer = partial(run_fastbandit, regret=track.task_class.regret)
        for dim in track.dims:
            score, seconds = measure_optimizer(optimizer, track, dim)
            baseline_score, baseline_seconds = measure_optimizer(COCO_BASELINES[track.baseline], track, dim)
            yield Row(f"{name}, d = {dim}, regret", score, track.baseline, baseline_score, unit="")
            yield Row(f"{name}, d = {dim}, time", seconds, track.baseline, baseline_seconds)
