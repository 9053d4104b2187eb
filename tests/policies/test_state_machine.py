"""Under any call order, a policy acts like a reference that is never saved, queried or given bad input."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import fastbandit as fb
from tests.support.drivers import make_driver
from tests.support.policy_cases import POLICIES, Greedy

trial_indices = st.integers(0, 50)
rewards = st.sampled_from([0, 1])
requires_pending_trial = precondition(lambda self: self.reference.policy.pending)


def get_pending_trial(driver, index):
    pending = driver.policy.pending
    return pending[index % len(pending)]


class PolicyStateMachine(RuleBasedStateMachine):
    def __init__(self, name):
        super().__init__()
        self.driver = make_driver(POLICIES[name](rng=0))
        self.reference = make_driver(POLICIES[name](rng=0))
        self.drivers = (self.driver, self.reference)

    @initialize(round_count=st.sampled_from([1, 60, 190]))
    def run_initial_rounds(self, round_count):
        self.first_point = self.driver.run(round_count)[0]
        self.reference.run(round_count)

    @rule(count=st.integers(1, 3))
    def ask(self, count):
        for _ in range(count):
            actual, expected = (driver.to_point(driver.ask().x) for driver in self.drivers)
            np.testing.assert_array_equal(actual, expected)

    @rule()
    def run_rounds(self):
        np.testing.assert_array_equal(self.driver.run(7), self.reference.run(7))

    @requires_pending_trial
    @rule(index=trial_indices, reward=rewards)
    def tell(self, index, reward):
        with pytest.raises(ValueError, match="finite"):
            self.driver.policy.tell(get_pending_trial(self.driver, index), np.nan)
        for driver in self.drivers:
            driver.policy.tell(get_pending_trial(driver, index).id, reward)

    @requires_pending_trial
    @rule(index=trial_indices)
    def cancel(self, index):
        for driver in self.drivers:
            driver.policy.cancel(get_pending_trial(driver, index))

    @rule(reward=rewards)
    def observe(self, reward):
        for driver in self.drivers:
            driver.policy.observe(self.first_point, reward)

    @rule()
    def recommend(self):
        best = self.driver.recommend()
        assert best is None or best.low <= best.value <= best.high

    @rule(use_file=st.booleans())
    def save_and_load(self, use_file):
        pending_ids = [trial.id for trial in self.driver.policy.pending]
        if use_file:
            with tempfile.TemporaryDirectory() as directory:
                self.driver.policy.save(Path(directory, "policy.npz"))
                self.driver.policy = fb.load(Path(directory, "policy.npz"), Greedy)
        else:
            self.driver.policy = pickle.loads(pickle.dumps(self.driver.policy))
        assert [trial.id for trial in self.driver.policy.pending] == pending_ids

    @invariant()
    def check_pending_count(self):
        assert len(self.driver.policy.pending) == len(self.reference.policy.pending)


@pytest.mark.parametrize("name", POLICIES)
def test_policy_matches_reference_under_any_call_order(name):
    run_state_machine_as_test(
        lambda: PolicyStateMachine(name), settings=settings(max_examples=8, stateful_step_count=30)
    )
