"""Deterministic action sequences, for showing that a change of the source changes no action.

`python -m tests.support.action_traces [name ...]` records the named policies again, or all of them. Do that
only when a policy's algorithm changes on purpose.
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np

import fastbandit as fb
from tests.support.policy_cases import POLICIES, Greedy
from tests.support.saved_files import get_policy_path

TRACES_PATH = Path(__file__).parent / "action_traces.json"
ROUND_COUNT = 1500


def compute_trace(policy):
    """Return digests of the actions, after 10%, 50% and all of the rounds.

    The run has immediate and delayed rewards, cancellations and observations.
    """
    rng = np.random.default_rng(0)
    space = policy.space
    digest = hashlib.sha256()
    digests = []
    for trial in policy.pending:
        policy.tell(trial, 1)
    for round_number in range(1, ROUND_COUNT + 1):
        trial = policy.ask(rng.uniform(-0.5, 0.5, (5, space.dim)) if space.has_varying_arms else None)
        digest.update(get_point(trial).astype(np.float32).tobytes())
        delay = 3 if 300 <= round_number < 400 else 0
        while len(policy.pending) > delay:
            trial = policy.pending[rng.integers(len(policy.pending))]
            reward = float(rng.random() < 0.5 + 0.4 * np.sin(3 * get_point(trial).sum()))
            if round_number % 101 == 0:
                policy.cancel(trial)
                policy.observe(trial.x, reward)
            else:
                policy.tell(trial, reward)
        if round_number in (ROUND_COUNT // 10, ROUND_COUNT // 2, ROUND_COUNT):
            digests.append(digest.hexdigest()[:12])
    return digests


def get_point(trial):
    return np.array(list(trial.x.values()) if isinstance(trial.x, dict) else trial.x, float)


def compute_traces(name):
    """Return the trace of a new policy, and of the one that format version 2 saved."""
    traces = {"new": compute_trace(POLICIES[name](rng=7))}
    path = get_policy_path(name, 2)
    if path.exists():
        traces["v2"] = compute_trace(fb.load(path, [Greedy]))
    return traces


def read_traces():
    return json.loads(TRACES_PATH.read_text())


if __name__ == "__main__":
    recorded = read_traces() | {name: compute_traces(name) for name in sys.argv[1:] or POLICIES}
    lines = (f"{json.dumps(name)}: {json.dumps(traces)}" for name, traces in sorted(recorded.items()))
    TRACES_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
