import numpy as np
import pytest

import fastbandit as fb
from tests.support.kernel_cases import ARMS, ENV, MEANS, PARAMETERS, PROBLEM
from tests.support.policy_cases import VARYING_ARMS


def make_policy(seed, **options):
    return fb.SupKernelUCB(ARMS, **PARAMETERS | {"horizon": 10**6} | options, rng=seed)


def test_actions_within_level_are_independent_of_its_rewards():
    policy = make_policy(0)
    reference = make_policy(0)
    rng = np.random.default_rng(0)
    reference.observe(ARMS.features[3], 9)
    round_count = 0
    while (trial := policy.ask()) and policy.level == 1:
        reference_trial = reference.ask()
        assert trial.arm == reference_trial.arm
        policy.tell(trial, MEANS[trial.arm])
        reference.tell(reference_trial, rng.normal())
        round_count += 1
    assert round_count > 20
    assert policy._engine.level_posterior.point_count == 0


def test_elimination_retains_best_arm_and_bounds_gaps_with_proven_radius_only():
    def violates_guarantee(seed, radius):
        policy = make_policy(seed, radius=radius)
        has_missed = False
        for step in range(6):
            fb.simulate(policy, ENV, 10**step, rng=[seed, step])
            posterior = policy._engine.level_posterior
            half_widths = policy._engine.radius * np.sqrt(posterior.variances)
            has_missed |= np.any(np.abs(posterior.means - MEANS) > half_widths)
        gaps = MEANS.max() - np.array([PROBLEM.mean(x) for x in policy.plausible])
        assert policy.level >= 4
        return has_missed or gaps.min() > 0 or gaps.max() > 8 * 2.0**-policy.level * 1.25

    assert np.mean([violates_guarantee(seed, "tight") for seed in range(20)]) <= 0.05
    assert np.mean([violates_guarantee(seed, 0.1) for seed in range(10)]) > 0.5


def test_exploitation_repeats_one_arm_and_adds_no_level_data():
    policy = make_policy(0, noise=0.01, horizon=400)
    fb.simulate(policy, ENV, 5000, rng=0)
    reward_count = policy._engine.level_posterior.point_records["reward_count"].sum()
    assert len(set(fb.simulate(policy, ENV, 100, history=True).history.arm)) == 1
    assert policy._engine.level_posterior.point_records["reward_count"].sum() == reward_count
    assert policy.level <= np.ceil(np.log2(400) / 2)


def test_constructor_rejects_time_varying_arms():
    with pytest.raises(TypeError, match="space must be a Box or fixed arms"):
        fb.SupKernelUCB(VARYING_ARMS, **PARAMETERS, horizon=10)
