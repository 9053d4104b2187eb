import numpy as np
import pytest
from scipy.stats import chisquare, kstest

import fastbandit as fb
from tests.support.policy_cases import FIXED_ARMS, MIXED_BOX, VARYING_ARMS


def test_uniform_samples_logarithmic_and_integer_axes_uniformly():
    policy = fb.Uniform(MIXED_BOX, rng=0)
    actions = [policy.ask().x for _ in range(4000)]
    assert kstest(np.log10([x["rate"] for x in actions]) / -4, "uniform").pvalue > 0.001
    assert chisquare(np.bincount([x["depth"] - 1 for x in actions], minlength=8)).pvalue > 0.001


@pytest.mark.parametrize(("space", "features"), [(FIXED_ARMS, None), (VARYING_ARMS, FIXED_ARMS.features)])
def test_uniform_samples_arms_uniformly(space, features):
    policy = fb.Uniform(space, rng=0)
    arms = [policy.ask(features).arm for _ in range(4000)]
    assert chisquare(np.bincount(arms, minlength=12)).pvalue > 0.001


def test_constant_recommends_its_arm_with_mean_of_its_own_rewards():
    policy = fb.Constant(FIXED_ARMS, x=FIXED_ARMS.features[2])
    for reward in (1, 4):
        policy.tell(policy.ask(), reward)
    policy.observe(FIXED_ARMS.features[0], 100)
    best = policy.recommend()
    assert (best.arm, best.value, best.low, best.high) == (2, 2.5, -np.inf, np.inf)


@pytest.mark.parametrize(
    ("space", "error_type", "message"),
    [(FIXED_ARMS, ValueError, "x must be a row"), (VARYING_ARMS, TypeError, "Box or fixed arms")],
)
def test_constant_rejects_action_that_is_not_a_fixed_arm(space, error_type, message):
    with pytest.raises(error_type, match=message):
        fb.Constant(space, x=[0, 0, 0])
