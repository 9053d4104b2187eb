import os
import signal

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numba import njit

import fastbandit as fb
from fastbandit.cli import main
from tests.support.environments import EXPERIMENT_TOML


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


def test_threads_and_dask_match_serial_results_after_worker_termination(cluster, tmp_path):
    box = fb.Box([(0, 1)])
    parent_pid = os.getpid()
    marker_path = tmp_path / "terminated"
    objective = njit(lambda x: 1 - (x[0] - 0.3) ** 2)
    env = fb.Environment(box, mean=objective, best=1, noise=fb.noise.Gaussian(0.1))

    def make_policy(rng):
        replicate = rng.bit_generator.seed_seq.spawn_key[0]
        if os.getpid() != parent_pid and replicate == 5 and not marker_path.exists():
            marker_path.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return fb.UCBMeta(box, alpha=2, holder_constant=1, noise=0.1, reward_range=(0, 1), rng=rng)

    def compute_regret(**options):
        return fb.compare({"meta": make_policy}, env, 10**5, replicates=10, rng=0, **options).regret["meta"]

    expected = compute_regret()
    np.testing.assert_array_equal(compute_regret(n_jobs=2), expected)
    with Client(cluster), joblib.parallel_config(backend="dask"):
        np.testing.assert_array_equal(compute_regret(), expected)
    assert marker_path.exists()


def test_run_command_with_scheduler_matches_local_run(cluster, tmp_path):
    path = tmp_path / "experiment.toml"
    path.write_text(EXPERIMENT_TOML, encoding="utf-8")
    for directory_name, options in [("local", ["-j1"]), ("dask", ["--scheduler", cluster.scheduler_address])]:
        assert main(["run", str(path), "-o", str(tmp_path / directory_name), *options]) == 0
    assert (tmp_path / "dask/experiment.csv").read_bytes() == (tmp_path / "local/experiment.csv").read_bytes()
