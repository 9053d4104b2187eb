"""Oversized requests, in a worker process whose memory is capped far below what they would need."""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

import fastbandit as fb
from tests.support.policy_cases import BOX_1D, HOLDER_PARAMETERS, KERNEL_PARAMETERS, LINEAR_PARAMETERS

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is computed from /proc")

MEMORY_MARGIN = 2**30  # bytes of address space, beyond what the worker uses after its imports
ENV = fb.Environment(BOX_1D, mean=np.sum)


def make_cube(dim):
    return fb.Box([(0, 1)] * dim)


# For each case: the request, and a pattern for the parameter and the limit that its error must name.
OVERSIZED_REQUESTS = {
    "box dimension": (lambda: make_cube(10**5), "10,?000"),
    "bins": (lambda: fb.UCBMeta(make_cube(4), alpha=2, bins=1000, **HOLDER_PARAMETERS), "bins.*2 GiB"),
    "polynomial features": (lambda: fb.UCBMeta(make_cube(40), alpha=3, **HOLDER_PARAMETERS), "512.*alpha"),
    "grid": (lambda: fb.UCBMeta(BOX_1D, alpha=3, grid=10**9, **HOLDER_PARAMETERS), "65,?536.*grid"),
    "corralled bins": (
        lambda: fb.CorralMeta(BOX_1D, alpha=1, bins=10**5, horizon=10, **HOLDER_PARAMETERS),
        "bins.*4096",
    ),
    "linear dimension": (lambda: fb.LinUCB(fb.Arms(dim=10**4, max_norm=1), **LINEAR_PARAMETERS), "2 GiB"),
    "candidates": (lambda: fb.GPUCB(BOX_1D, candidates=10**9, **KERNEL_PARAMETERS), "candidates.*at most"),
    "auto dimension": (lambda: fb.AutoBandit(make_cube(1000)), r"\b100\b"),
    "history": (lambda: fb.simulate(fb.Uniform(BOX_1D), ENV, 10**10, history=True), "history.*2 GiB"),
    "delay": (lambda: fb.simulate(fb.Uniform(BOX_1D), ENV, 10**10, delay=10**9), "delay.*2 GiB"),
    "replicates": (lambda: fb.compare({"uniform": fb.Uniform}, ENV, 10, replicates=10**9), "replicates"),
    "kernel matrix": (lambda: fb.kernels.Matern()(np.zeros((10**5, 1))), "2 GiB"),
}


def limit_memory():
    fb.GPUCB(BOX_1D, **KERNEL_PARAMETERS)  # loads SciPy and BLAS, which reserve address space
    used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used_bytes + MEMORY_MARGIN,) * 2)


def run_request(name):
    request, _ = OVERSIZED_REQUESTS[name]
    request()


def count_rounds_of_long_horizon_run():
    policy = fb.UCBMeta(BOX_1D, alpha=2, horizon=10**12, **HOLDER_PARAMETERS)
    return len(fb.simulate(policy, ENV, 1000, history=True).history.x)


@pytest.fixture(scope="module")
def worker():
    with ProcessPoolExecutor(1, get_context("spawn"), initializer=limit_memory) as executor:
        yield executor


@pytest.mark.parametrize("name", OVERSIZED_REQUESTS)
def test_oversized_request_is_rejected_before_allocation(worker, name):
    _, message = OVERSIZED_REQUESTS[name]
    with pytest.raises(ValueError, match=message):
        worker.submit(run_request, name).result()


def test_default_bins_for_long_horizon_fit_in_memory(worker):
    assert worker.submit(count_rounds_of_long_horizon_run).result() == 1000


def test_memory_cap_is_in_effect(worker):
    with pytest.raises(MemoryError):
        worker.submit(np.empty, 2 * MEMORY_MARGIN, np.uint8).result()
