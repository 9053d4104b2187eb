"""Checks the benchmarks that call private names, which no release keeps stable."""

import numpy as np
import pytest

import fastbandit as fb
from benchmarks.asv import inner_loops
from benchmarks.asv.cases import KERNEL_PARAMETERS, get_case
from benchmarks.comparisons import internals
from benchmarks.comparisons.measure import Row


def test_misspecification_benchmark_computes_indices_after_each_observation(monkeypatch):
    benchmark = inner_loops.MisspecificationSum()
    benchmark.setup(32)
    ask = fb.MisspecifiedLinUCB.ask
    selected_arms = []

    def ask_and_record(policy):
        trial = ask(policy)
        selected_arms.append(trial.arm)
        return trial

    monkeypatch.setattr(fb.MisspecifiedLinUCB, "ask", ask_and_record)
    benchmark.time_observe_and_ask_per_arm(32)
    assert len(selected_arms) == 32
    assert len(set(selected_arms)) > 1
    assert not benchmark.policy.pending


def test_kernel_benchmark_updates_posterior_means():
    benchmark = inner_loops.KernelUpdate()
    benchmark.setup(64)
    assert not np.any(benchmark.posterior.means)
    benchmark.time_64_repeats(64)
    benchmark.time_refresh(64)
    assert np.median(benchmark.posterior.means) == pytest.approx(0.5, abs=0.05)  # one 0 and one 1 per point


def test_mirror_descent_benchmark_reduces_weight_of_base_with_losses():
    benchmark = inner_loops.MirrorDescent()
    benchmark.setup(10)
    benchmark.base_indices[:] = 3
    benchmark.time_10000_steps(10)
    assert np.sum(benchmark.barrier.weights) == pytest.approx(1)
    assert np.argmin(benchmark.barrier.weights) == 3


@pytest.mark.parametrize("name", ["UCBMeta", "UCBMeta, no horizon"])
def test_get_bin_sizes_counts_candidates_and_features(name):
    make_policy, env = get_case(name)
    policy = make_policy(rng=0)
    fb.simulate(policy, env, 500, rng=0)
    candidate_count, feature_count, pulled_count = internals.get_bin_sizes(policy)
    assert feature_count == 3  # a plane in two dimensions, or a parabola in one
    assert 1 <= pulled_count <= candidate_count


def test_posterior_accessors_report_sizes_and_ridge():
    policy = fb.GPUCB(fb.Arms(np.eye(5)), **KERNEL_PARAMETERS, ridge=0.3, rng=0)
    for x in np.eye(5)[:2]:
        policy.observe(x, 1.0)
    policy.ask()
    assert internals.get_posterior_sizes(policy) == (2, 5)
    assert internals.get_ridge(policy) == 0.3


def test_record_checkpoint_durations_records_written_checkpoints(tmp_path):
    make_policy, env = get_case("LinUCB")
    with internals.record_checkpoint_durations() as durations:
        fb.simulate(make_policy(rng=0), env, 100, checkpoint=tmp_path / "run.npz", rng=0)
    assert (tmp_path / "run.npz").exists()
    assert min(durations) > 0


def test_row_formats_units_and_ratio():
    assert str(Row("a", 2e-8, "b", 3e-6)) == "| a | 20 ns | b | 3 µs | 150 |"
    assert str(Row("a", 1.5, unit="MB")) == "| a | 1.5 MB |  |  |  |"
