"""The ask/tell contract of every policy, and the ability of `check_policy` to detect violations of it."""

import pickle
import re
import threading

import numpy as np
import pandas as pd
import pytest

import fastbandit as fb
from fastbandit._serialization.registry import get_policies
from fastbandit.testing import check_policy
from fastbandit.testing._checks import CHECKS
from tests.support.policy_cases import (
    BOX_1D,
    BOX_2D,
    FIXED_ARMS,
    HOLDER_PARAMETERS,
    MIXED_BOX,
    POLICIES,
    VARYING_ARMS,
    Greedy,
    make_ucb_meta,
)


@pytest.mark.parametrize("name", POLICIES)
def test_policy_passes_conformance_checks(name):
    check_policy(POLICIES[name])


def test_policy_cases_cover_every_registered_policy():
    assert {type(make_policy(rng=0)) for make_policy in POLICIES.values()} >= set(get_policies().values())


class OutOfBoundsPolicy(Greedy):
    def choose(self, features):
        return [2.0]


class UnseededPolicy(Greedy):
    def choose(self, features):
        return self.space.sample()


class LastActionPolicy(Greedy):
    """Assumes that each reward belongs to the latest action."""

    def choose(self, features):
        self.last_action = super().choose(features)
        return self.last_action

    def learn(self, x, reward, arm):
        super().learn(vars(self).pop("last_action"), reward, arm)


class NanAcceptingPolicy(Greedy):
    def tell(self, trial, reward):
        super().tell(trial, np.nan_to_num(reward))


class InputMutatingPolicy(Greedy):
    def observe(self, x, reward):
        super().observe(x, reward)
        if isinstance(x, np.ndarray) and x.flags.writeable:
            x /= 2


class MutatingRecommendPolicy(Greedy):
    def recommend(self, features=None):
        return fb.Recommendation(self.space.sample(self.rng), 0.0)


class FixedCapacityPolicy(Greedy):
    def restart(self, horizon):
        super().restart(horizon)
        self.reward_history = np.zeros(1000)

    def learn(self, x, reward, arm):
        self.reward_history[self.rewards] = reward
        super().learn(x, reward, arm)


class IncompleteStatePolicy(Greedy):
    def __setstate__(self, snapshot):
        super().__setstate__(snapshot)
        self.restart(None)


class SingleThreadPolicy(Greedy):
    """Like an SQLite connection, it works only in the thread that created it."""

    def restart(self, horizon):
        super().restart(horizon)
        self.thread_id = threading.get_ident()

    def choose(self, features):
        if threading.get_ident() != self.thread_id:
            raise RuntimeError("called from another thread")
        return super().choose(features)


class TellOverridingPolicy(Greedy):
    """Transforms rewards in `tell`, which `simulate` does not call."""

    def tell(self, trial, reward):
        super().tell(trial, 1 - reward)


# For each check in order of execution: a policy that passes all earlier checks, and its error.
BROKEN_POLICIES = {
    OutOfBoundsPolicy: (ValueError, "2"),
    UnseededPolicy: (AssertionError, "later actions differ"),
    LastActionPolicy: (KeyError, "last_action"),
    NanAcceptingPolicy: (AssertionError, "the reward nan was accepted"),
    InputMutatingPolicy: (AssertionError, "array was modified"),
    MutatingRecommendPolicy: (AssertionError, "later actions differ"),
    FixedCapacityPolicy: (IndexError, "1000"),
    IncompleteStatePolicy: (AssertionError, "later actions differ"),
    SingleThreadPolicy: (RuntimeError, "another thread"),
    TellOverridingPolicy: (AssertionError, r"actions of round \d+ differ"),
}


@pytest.mark.parametrize(("policy_class", "description"), list(zip(BROKEN_POLICIES, CHECKS, strict=True)))
def test_each_check_detects_a_broken_policy(policy_class, description):
    with pytest.raises(AssertionError, match=re.escape(f"the check that {description} failed")) as failure:
        check_policy(lambda rng: policy_class(BOX_1D, rng))
    error_type, message = BROKEN_POLICIES[policy_class]
    assert type(failure.value.__cause__) is error_type
    assert re.search(message, str(failure.value.__cause__))


def test_check_policy_copies_an_instance():
    policy = Greedy(BOX_1D, 0)
    check_policy(policy)
    assert policy.rewards == 0


def test_check_policy_rejects_zero_rounds():
    with pytest.raises(ValueError, match="rounds must be at least 1"):
        check_policy(Greedy(BOX_1D, 0), rounds=0)


@pytest.mark.parametrize(
    ("change", "error_type", "message"),
    [
        ({"alpha": 0}, ValueError, "alpha"),
        ({"noise": -1}, ValueError, "noise"),
        ({"noise": "0.1"}, TypeError, "noise"),
        ({"holder_constant": np.nan}, ValueError, "holder_constant"),
        ({"reward_range": (1, 0)}, ValueError, "reward_range"),
        ({"reward_range": 1}, TypeError, "reward_range"),
        ({"horizon": 2.5}, ValueError, "horizon"),
        ({"ridge": 0}, ValueError, "ridge"),
        ({"delta": 1}, ValueError, "delta"),
        ({"radius": "wide"}, ValueError, "radius"),
        ({"bins": [1, 2, 3]}, ValueError, "bins"),
        ({"bins": 10**6}, ValueError, "bins.*limit"),
        ({"alpha": 32, "grid": 1000}, ValueError, "limit"),
        ({"rng": "seed"}, ValueError, "rng"),
    ],
)
def test_invalid_parameter_is_named_in_error(change, error_type, message):
    with pytest.raises(error_type, match=message):
        fb.UCBMeta(BOX_2D, **{"alpha": 2, "horizon": 100, **HOLDER_PARAMETERS} | change)


def test_array_is_rejected_as_space():
    with pytest.raises(TypeError, match="Box or Arms"):
        make_ucb_meta(np.array([[0, 1], [0, 1]]))()


def test_parameters_are_read_only():
    policy = make_ucb_meta(BOX_1D)()
    with pytest.raises(AttributeError, match="fixed"):
        policy.noise = 3


def test_pickled_trial_can_be_told():
    policy = make_ucb_meta(MIXED_BOX)(rng=0)
    trial = pickle.loads(pickle.dumps(policy.ask()))
    assert trial.x == policy.pending[0].x
    policy.tell(trial, 0.5)
    assert not policy.pending


def test_pandas_input_gives_same_result_as_arrays():
    policy, reference = (make_ucb_meta(MIXED_BOX, horizon=100)(rng=0) for _ in range(2))
    policy.observe(pd.Series({"depth": 3, "rate": 0.01}), pd.Series([0.7]))
    reference.observe([0.01, 3], 0.7)
    frame = pd.DataFrame({"depth": [3, 4], "rate": [0.01, 0.1]})
    np.testing.assert_array_equal(policy.predict(frame), reference.predict([[0.01, 3], [0.1, 4]]))


def test_trial_stays_pending_when_learn_raises():
    policy = Greedy(FIXED_ARMS, 0)
    trial = policy.ask()
    policy.top = None
    with pytest.raises(TypeError, match="not supported between"):
        policy.tell(trial, 1)
    assert policy.pending == [trial]


def test_ask_validates_features_of_time_varying_arms():
    policy = Greedy(VARYING_ARMS, 0)
    with pytest.raises(TypeError, match="features"):
        policy.ask()
    with pytest.raises(ValueError, match="max_norm"):
        policy.ask(np.ones((2, 3)))


class AnnotatedPolicy(fb.UCBMeta):
    def __init__(self, note):
        super().__init__(BOX_1D, alpha=1, **HOLDER_PARAMETERS)
        self._note = note


def test_subclass_of_built_in_policy_pickles_with_its_attributes():
    clone = pickle.loads(pickle.dumps(AnnotatedPolicy("example")))
    assert (type(clone), clone._note, clone.alpha) == (AnnotatedPolicy, "example", 1)
