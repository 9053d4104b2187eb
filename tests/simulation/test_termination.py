"""Checkpointed runs and comparisons in a child process that is repeatedly terminated with SIGKILL."""

import multiprocessing
import os
import time
from functools import partial
from signal import SIGKILL

import numpy as np
import pytest

import fastbandit as fb
from tests.support.policy_cases import MIXED_BOX, POLICIES, Greedy, make_ucb_meta

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

TERMINATION_COUNT = 20
TIMEOUT_SECONDS = 10


def compute_reward_slowly(x):
    time.sleep(2e-4)
    return x["rate"] / x["depth"]


SLOW_ENV = fb.Environment(MIXED_BOX, mean=compute_reward_slowly, best=1, noise=fb.noise.Gaussian(0.1))


def run_simulation(**options):
    run = fb.simulate(POLICIES["nested"](0), SLOW_ENV, 8000, delay=3, history=True, rng=0, **options)
    return np.append(run.regret, run.history.reward)


def run_comparison(**options):
    policies = {"meta": make_ucb_meta(MIXED_BOX), "python": partial(Greedy, MIXED_BOX)}
    comparison = fb.compare(policies, SLOW_ENV, 1300, replicates=3, rng=0, **options)
    return np.array(list(comparison.regret.values()))


def run_with_slow_fsync(job, **options):
    """Spend about half of the time in writes, so that many terminations interrupt one."""
    os.fsync = lambda _: time.sleep(0.05)
    job(**options)


def wait_for_writes(process, directory, write_count):
    """Wait until `process` has started `write_count` writes, so that it progresses on a slow machine too."""
    old_paths = set(directory.rglob("*.tmp"))
    new_paths = set()
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while process.is_alive() and len(new_paths) < write_count and time.monotonic() < deadline:
        new_paths |= set(directory.rglob("*.tmp")) - old_paths
        time.sleep(0.002)


@pytest.mark.parametrize("job", [run_simulation, run_comparison])
def test_repeated_termination_does_not_change_result(tmp_path, job):
    options = {"checkpoint": tmp_path / "progress", "checkpoint_every": 0}
    rng = np.random.default_rng(0)
    expected = job()
    distinct_contents = set()
    partial_write_count = 0
    context = multiprocessing.get_context("fork")
    for _ in range(TERMINATION_COUNT):
        process = context.Process(target=run_with_slow_fsync, args=(job,), kwargs=options)
        process.start()
        wait_for_writes(process, tmp_path, rng.integers(1, 5))
        time.sleep(rng.choice([0, rng.uniform(0, 0.12)]))
        process.kill()
        process.join()
        assert process.exitcode in (0, -SIGKILL)
        partial_write_count += any(tmp_path.rglob("*.tmp"))
        distinct_contents.add(tuple(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()))
    np.testing.assert_array_equal(job(**options), expected)
    assert partial_write_count > 0
    assert len(distinct_contents) > 3
