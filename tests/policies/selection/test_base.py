"""Behavior that all masters share."""

from functools import partial

import numpy as np
import pytest

import fastbandit as fb
from tests.support.masters import LINEAR_ENV, make_constant_bases
from tests.support.policy_cases import BOX_1D, VARYING_ARMS, Greedy, make_ucb_meta

MASTER_FACTORIES = {
    "corral": lambda bases, horizon: fb.Corral(bases, horizon=horizon, reward_range=(0, 1), rng=0),
    "rbbe": lambda bases, horizon: fb.RBBE(bases, noise=0.1, regret_bounds=[(2, 0.5)] * len(bases), rng=0),
    "ed2rb": lambda bases, horizon: fb.RegretBalancing(bases, noise=0.1, rng=0),
    "d3rb": lambda bases, horizon: fb.RegretBalancing(bases, noise=0.1, rule="double", rng=0),
}


@pytest.fixture(params=MASTER_FACTORIES)
def make_master(request):
    return MASTER_FACTORIES[request.param]


def test_regret_is_sublinear_when_one_base_learns(make_master):
    regrets = []
    for horizon in (10**4, 10**6):
        learning_base = make_ucb_meta(BOX_1D, holder_constant=0.1, noise=0.1)(rng=0)
        policy = make_master([*make_constant_bases(0.2, 0.5, 0.8), learning_base], horizon)
        regrets.append(fb.simulate(policy, LINEAR_ENV, horizon, rng=0).regret[-1])
    assert regrets[1] < 100**0.7 * regrets[0]
    assert policy.recommend().x[0] == pytest.approx(1)
    assert policy.weights.argmax() == 3


def test_weight_history_matches_weights_at_recorded_rounds(make_master):
    policy = make_master(make_constant_bases(0.2, 0.8), 300)
    expected = [policy.weights]
    for _ in range(300):
        trial = policy.ask()
        policy.tell(trial, trial.x[0])
        expected.append(policy.weights)
    rounds, weights = policy.weight_history
    assert rounds[-1] == 300
    assert len(rounds) < 60
    np.testing.assert_array_equal(weights, np.array(expected)[rounds])


def test_eliminated_is_empty_when_bases_are_equal(make_master):
    policy = make_master(make_constant_bases(1, 1), 1000)
    fb.simulate(policy, LINEAR_ENV, 1000, rng=0)
    assert policy.eliminated == {}


def test_recommend_skips_bases_without_recommendation(make_master):
    assert make_master([fb.Uniform(BOX_1D), *make_constant_bases(0.1)], 100).recommend().x[0] == 0.1
    with pytest.raises(NotImplementedError, match="no base"):
        make_master([fb.Uniform(BOX_1D)], 100).recommend()


@pytest.mark.parametrize(
    ("make_bases", "error_type", "message"),
    [
        (lambda: [Greedy(BOX_1D), Greedy(VARYING_ARMS)], ValueError, r"bases\[1\] must have the space"),
        (lambda: make_constant_bases(0) * 2, ValueError, r"bases\[1\] is the same object as bases\[0\]"),
        (list, ValueError, "from 1 to 100000 policies, got 0"),
        (lambda: [fb.Uniform], TypeError, r"bases\[0\] must be a policy"),
        (partial(fb.Uniform, BOX_1D), TypeError, "bases must be a list"),
    ],
)
def test_invalid_bases_are_rejected(make_bases, error_type, message):
    with pytest.raises(error_type, match=message):
        fb.RegretBalancing(make_bases(), noise=1)


def test_reward_outside_support_of_one_base_updates_no_base():
    arms = fb.Arms(np.eye(2))
    policy = fb.RegretBalancing([Greedy(arms), fb.GLMUCB(arms, family="logistic", norm_bound=1)], noise=1)
    with pytest.raises(ValueError, match="from 0 to 1"):
        policy.observe([1, 0], 2)
    assert policy.bases[0].rewards == 0
