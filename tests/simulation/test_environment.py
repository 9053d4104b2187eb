import numpy as np
import pytest
from numba import njit

import fastbandit as fb
from tests.support.policy_cases import BOX_1D, FIXED_ARMS, MIXED_BOX, VARYING_ARMS, Greedy

ARM_SET_POOL = np.random.default_rng(0).uniform(-0.5, 0.5, (7, 4, 3))


def test_run_records_only_reward_when_best_is_unknown():
    run = fb.simulate(Greedy(MIXED_BOX, 0), fb.Environment(MIXED_BOX, mean=lambda x: x["depth"]), 50)
    assert run.regret is None
    assert 50 <= run.reward[-1] <= 400
    assert run.plot().get_ylabel() == "average reward"


def test_best_is_computed_on_fixed_arms():
    assert fb.Environment(FIXED_ARMS, mean=lambda x: x[1]).best == FIXED_ARMS.features[:, 1].max()


@pytest.mark.parametrize("is_sampled", [False, True])
def test_regret_on_varying_arms_is_measured_from_best_arm_of_each_round(is_sampled):
    arm_sets = iter(np.tile(ARM_SET_POOL, (3, 1, 1)))
    offers = (lambda rng: next(arm_sets)) if is_sampled else ARM_SET_POOL
    env = fb.Environment(VARYING_ARMS, mean=np.sum, offers=offers)
    run = fb.simulate(Greedy(VARYING_ARMS, 0), env, 21, history=True)
    best_total = 3 * ARM_SET_POOL.sum(axis=2).max(axis=1).sum()
    assert run.regret[-1] == pytest.approx(best_total - run.history.x.sum())


@pytest.mark.parametrize("function", [lambda x: x, lambda x: None])
def test_numba_objective_must_return_one_number(function):
    with pytest.raises(TypeError, match=r"(one|single) number"):
        fb.simulate(Greedy(MIXED_BOX), fb.Environment(MIXED_BOX, mean=njit(function)), 1)


@pytest.mark.parametrize(
    ("space", "options", "exception", "message"),
    [
        (BOX_1D, {"mean": [1, 2]}, TypeError, "mean must be a function"),
        (FIXED_ARMS, {"mean": [1, 2]}, ValueError, r"mean must have shape \(12\)"),
        (BOX_1D, {"noise": 0.1}, TypeError, "noise must be"),
        (BOX_1D, {"offers": ARM_SET_POOL}, TypeError, "offers must be given"),
        (VARYING_ARMS, {}, TypeError, "offers must be given"),
        (VARYING_ARMS, {"offers": ARM_SET_POOL, "best": 1}, TypeError, "best=1"),
    ],
)
def test_environment_rejects_invalid_argument(space, options, exception, message):
    with pytest.raises(exception, match=message):
        fb.Environment(space, **{"mean": np.sum} | options)
