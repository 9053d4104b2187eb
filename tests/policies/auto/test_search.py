"""The regret of `AutoBandit` on functions of different shapes."""

import numpy as np
import pytest
from numba import njit
from scipy.stats import ortho_group

import fastbandit as fb
from fastbandit import problems
from fastbandit._policies.auto.batch import Batch
from fastbandit._policies.auto.planner import Planner
from tests.support.auto_cases import compute_peak, run_policy
from tests.support.policy_cases import BOX_1D, MIXED_BOX


def test_optimum_in_corner_is_recommended():
    policy, _ = run_policy(lambda x: x[0] - x[1])
    assert policy.recommend().x == pytest.approx([1, 0], abs=1e-3)


def test_optimum_is_found_on_log_and_integer_axes():
    def compute_mean(x):
        return -((np.log10(x["rate"]) + 3) ** 2) - (x["depth"] - 6) ** 2 / 4

    best = run_policy(compute_mean, space=MIXED_BOX)[0].recommend().x
    assert best["depth"] == 6
    assert best["rate"] == pytest.approx(1e-3, rel=0.4)


def test_regret_is_small_with_eighteen_irrelevant_axes():
    _, means = run_policy(compute_peak, space=fb.Box([(0, 1)] * 20))
    assert means[1000:].mean() > 0.95


def test_narrow_peak_beside_broad_one_is_found():
    @njit
    def compute_mean(x):
        return max(0.8 * np.exp(-(((x[0] - 0.3) / 0.25) ** 2)), np.exp(-(((x[0] - 0.8) / 0.014) ** 2)))

    env = fb.Environment(BOX_1D, mean=compute_mean, noise=fb.noise.Gaussian(0.1))
    found_count = 0
    for seed in range(4):
        policy = fb.AutoBandit(BOX_1D, rng=seed)
        fb.simulate(policy, env, 200_000, rng=10 + seed)
        found_count += compute_mean(policy.recommend().x) > 0.95
    assert found_count >= 3


@pytest.mark.parametrize("seed", range(2))
def test_simple_regret_is_small_on_rotated_ellipsoid_with_wide_range(seed):
    rotation = ortho_group.rvs(4, random_state=seed)
    rng = np.random.default_rng(seed)

    def compute_gap(x):
        return np.logspace(2, 6, 4) @ (rotation @ (x - 0.4)) ** 2

    def draw_reward(x):
        return rng.normal(-compute_gap(x), 1 + 0.1 * compute_gap(x))

    result = fb.maximize(draw_reward, [(0, 1)] * 4, horizon=200, regret="simple", rng=seed)
    assert compute_gap(result.x) < 1  # the median over the box is about 40,000


def test_simple_regret_evaluates_more_actions_than_cumulative_regret():
    simple, cumulative = (
        run_policy(compute_peak, rounds=1000, regret=regret, horizon=1000)[1]
        for regret in ("simple", "cumulative")
    )
    assert len(np.unique(simple)) > 1.5 * len(np.unique(cumulative))


@pytest.mark.parametrize("regret", ["simple", "cumulative"])
def test_policy_continues_after_horizon(regret):
    policy, _ = run_policy(compute_peak, rounds=400, regret=regret, horizon=20)
    assert compute_peak(policy.recommend().x) > 0.95


def test_fallback_reduces_regret_when_search_always_chooses_worst_action(monkeypatch):
    def plan_worst_action(self, search, explorer, round_count):
        return Batch.repeat(np.ones((1, 1)), 1 + round_count // 10)

    monkeypatch.setattr(Planner, "_plan_search", plan_worst_action)
    problem = problems.cusp()  # its mean reward at 1 is 0
    policy = fb.AutoBandit(problem.space, rng=0)
    early, late = (fb.simulate(policy, problem, n, rng=0).regret[-1] / n for n in (10**4, 10**6))
    assert early > 0.95
    assert late < 0.6


def test_long_run_has_sublinear_regret_and_few_plans():
    problem = problems.branin()
    policy = fb.AutoBandit(problem.space, rng=0)
    early, late = (fb.simulate(policy, problem, n, rng=1).regret[-1] for n in (10**4, 10**6))
    assert early < 200
    assert late < 2500
    assert policy._engine.statistics.size < 5000
    assert policy._engine.plan_count < 100
