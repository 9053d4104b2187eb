"""From format version 1 to version 2, which changed the state of four engines."""

from typing import Any

import numpy as np

type State = dict[str, Any]

ACTIVE_SET_KEYS = (
    "size",
    "members",
    "ceilings",
    "anchor",
    "anchor_radius",
    "moved",
    "allowance",
    "level",
    "inflation",
    "stale",
    "reviews",
)
SCREENING_MIN_SIZE = 4096  # a single bin with more feature values than this has an active set
BARRIER_VECTOR_WIDTH = 4
BARRIER_PADDING_WEIGHT = 1e-60
BARRIER_MOMENT_COUNT = 8


def upgrade_content(content: Any, kind: str) -> Any:
    """Convert the decoded content of a file."""
    return content | {"policy": upgrade_snapshot(content["policy"])} if kind == "checkpoint" else content


def upgrade_snapshot(snapshot: State) -> State:
    """Convert the snapshot of a policy. That of a confidence sequence did not change."""
    if "engine" not in snapshot:
        return snapshot
    return snapshot | {
        "engine": _upgrade_engine(snapshot["engine"]),
        "children": [upgrade_snapshot(base) for base in snapshot["children"]],
    }


def _upgrade_engine(engine: State) -> State:
    if "barrier" in engine:  # Corral
        return engine | {"barrier": _upgrade_log_barrier(engine["barrier"], len(engine["plays"]))}
    if "planner" in engine:  # AutoBandit
        failure_counts = dict.fromkeys(("replays", "spikes", "falls", "fallen"), 0.0)
        return engine | failure_counts | {"planner": engine["planner"] | {"depth": 0.0}}
    if "members" in engine:  # a linear policy on fixed arms
        engine = engine | {"inflation": 1.0, "unused": 0}
        engine["shortlist"] = {key: engine.pop(key) for key in ACTIVE_SET_KEYS}
    elif "strays" in engine:  # UCBMeta or MisspecifiedLinUCB
        bin_count, candidate_count = engine["counts"].shape
        feature_count = engine["thetas"].shape[1]
        if bin_count == 1 and candidate_count * feature_count > SCREENING_MIN_SIZE:
            return engine | {"shortlist": _make_full_active_set(candidate_count, feature_count)}
    return engine


def _upgrade_log_barrier(barrier: State, base_count: int) -> State:
    """Return the state whose power series is centered at the saved weights."""
    padding = (0, -base_count % BARRIER_VECTOR_WIDTH)
    weights = np.pad(barrier["weights"][:base_count], padding, constant_values=BARRIER_PADDING_WEIGHT)
    rates = np.pad(barrier["rates"][:base_count], padding)
    rate_times_weight = rates * weights
    return {
        "inverses": 1 / weights,
        "rates": rates,
        "shift": 0.0,
        "ends": np.append(0.0, np.cumsum(weights)),
        "top_speed": float(rate_times_weight.max()),
        "moments": rate_times_weight ** np.arange(BARRIER_MOMENT_COUNT)[:, None] @ weights,
    }


def _make_full_active_set(arm_count: int, feature_count: int) -> State:
    """Return the state in which every arm is active."""
    return {
        "size": arm_count,
        "members": np.arange(arm_count),
        "ceilings": np.full(arm_count, np.inf),
        "anchor": np.zeros(feature_count),
        "anchor_radius": 0.0,
        "moved": 0.0,
        "allowance": 0.1,
        "level": -np.inf,
        "inflation": 1.0,
        "stale": 0,
        "reviews": 0,
    }
