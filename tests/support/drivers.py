"""Deterministic runs of a policy through ask and tell."""

import numpy as np

from fastbandit.testing._driver import PolicyDriver
from tests.support.policy_cases import POLICIES


def make_driver(policy):
    """Return a driver whose inputs continue from the number of trials that `policy` has issued."""
    driver = PolicyDriver(policy)
    driver.trial_count = policy._get_snapshot()["trial_count"]
    return driver


def make_partially_run_driver(name, round_count=150):
    """Return the driver of a policy case with an observation, a cancellation and two pending trials."""
    driver = make_driver(POLICIES[name](rng=1))
    [point, *_] = driver.run(round_count)
    driver.policy.observe(point, 1)
    driver.policy.cancel(driver.ask())
    driver.run(3)
    driver.ask()
    driver.ask()
    return driver


def continue_run(policy):
    """Close the two pending trials out of order during 150 more rounds, and return those rounds' actions."""
    driver = make_driver(policy)
    policy.tell(policy.pending[1].id, 1)
    points = driver.run(20)
    policy.cancel(policy.pending[0].id)
    return np.array(points + driver.run(130))
