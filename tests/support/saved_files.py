"""The files in `tests/saved`, which released versions wrote. They are never rewritten.

Before a release, `python -m tests.support.saved_files` adds those that the current format version lacks.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np

import fastbandit as fb
from fastbandit._serialization.migrations import FORMAT_VERSION
from fastbandit.testing._driver import PolicyDriver
from tests.support.drivers import make_partially_run_driver
from tests.support.policy_cases import LINEAR_PARAMETERS, POLICIES

SAVED_DIRECTORY = Path(__file__).parent.parent / "saved"
# The features are exact, so that the checkpoints' fingerprints do not depend on the platform's cosine.
ARMS = fb.Arms(np.arange(12.0)[:, None] / 16)
ENV = fb.Environment(ARMS, mean=np.arange(12) / 16, noise=fb.noise.Gaussian(0.1))
make_policy = partial(fb.LinUCB, ARMS, **LINEAR_PARAMETERS)


def get_policy_path(name, version):
    return SAVED_DIRECTORY / f"v{version}" / "policies" / f"{name.replace(' ', '_')}.npz"


def get_test_id(path):
    return f"{path.parts[-3]}-{path.stem}"


def get_observable_state(policy):
    """Return what a user can read from `policy`, as values that are comparable across CPUs."""
    driver = PolicyDriver(policy)
    best = driver.recommend()
    numbers = [] if best is None else [best.value, best.low, best.high, *driver.to_point(best.x)]
    for trial in policy.pending:
        numbers += driver.to_point(trial.x).tolist()
    numbers += [*getattr(policy, "plays", []), *getattr(policy, "weights", []), getattr(policy, "rewards", 0)]
    return {"ids": [trial.id for trial in policy.pending], "numbers": list(map(float, numbers))}


def run_checkpointed_experiments(directory):
    """Return a simulation's regret and a comparison's run time, which only its checkpoint can reproduce."""
    run = fb.simulate(
        make_policy(rng=0), ENV, 300, delay=2, history=True, checkpoint=directory / "run.npz", rng=0
    )
    comparison = fb.compare(
        {"linear": make_policy}, ENV, 300, replicates=2, checkpoint=directory / "comparison", rng=0
    )
    return [run.regret[-1], comparison.seconds["linear"].sum()]


def write_missing_files():
    for name in POLICIES:
        if not (path := get_policy_path(name, FORMAT_VERSION)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            policy = make_partially_run_driver(name).policy
            policy.save(path)
            path.with_suffix(".json").write_text(json.dumps(get_observable_state(policy)))
    if not (directory := SAVED_DIRECTORY / f"v{FORMAT_VERSION}" / "checkpoints").exists():
        results = run_checkpointed_experiments(directory)
        (directory / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    write_missing_files()
