"""Converters for the version 2 states of the engines for Hölder-smooth functions and the doubling trick."""

from collections.abc import Callable
from typing import Any

from fastbandit._serialization.migrations.v2_to_v3.common import Columns, rename_keys, upgrade_table

type State = dict[str, Any]

MISSPECIFIED_KEYS = {
    "roots": "inverse_sqrts",
    "thetas": "estimates",
    "gains": "log_det_ratios",
    "counts": "reward_counts",
    "sums": "reward_sums",
    "open": "pending_counts",
    "strays": "off_grid_counts",
    "inherited": "warm_start_observations",
    "streak_count": "deferred_count",
    "streak_residual": "deferred_residual",
    "asked": "has_deferred_trial",
    "salt": "tie_break_seed",
}
MISSPECIFIED_KEY_SET = frozenset(MISSPECIFIED_KEYS)
SCREENED_KEY_SET = MISSPECIFIED_KEY_SET | {"shortlist"}
DOUBLING_KEY_SET = frozenset({"epoch", "remaining", "observations"})
WARM_START_COLUMNS: Columns = {
    "count": (0, "float64"),
    "mean_reward": (1, "float64"),
    "action": (slice(2, None), "float64"),
}
OBSERVATION_COLUMNS: Columns = {
    "arm": (0, "int64"),
    "reward": (1, "float64"),
    "action": (slice(2, None), "float64"),
}
MAX_EXACT_CORNER_DIM = 8  # in more dimensions, linear features used the corner relaxation


def upgrade_misspecified(state: State) -> State:
    """Convert the state of misspecified linear UCB in bins, with or without an active set."""
    state_type = "screened_misspecified_ucb" if "shortlist" in state else "misspecified_ucb"
    observations = upgrade_table({"rows": state["inherited"]}, WARM_START_COLUMNS)
    new_keys = MISSPECIFIED_KEYS | {"shortlist": "active_set"}
    return rename_keys(state | {"inherited": observations}, new_keys, state_type)


def upgrade_doubling(state: State) -> State:
    """Convert the state of the doubling trick."""
    observations = upgrade_table(state["observations"], OBSERVATION_COLUMNS)
    return rename_keys(state | {"observations": observations}, {"remaining": "remaining_rounds"}, "doubling")


def recover_derived_values(snapshot: State) -> State:
    """Return the derived values that the shapes of a version 2 snapshot imply, if it is of this family.

    A snapshot does not hold the policy's parameters, so some of the values may not apply to the policy, which
    then discards them. For the same reason, the bin counts and grid sizes are totals over the axes.
    """
    engine = snapshot["engine"]
    keys = frozenset(engine)
    if keys == DOUBLING_KEY_SET and "earlier" not in snapshot:  # UCBMeta without a horizon
        [base] = snapshot["children"]
        return {"first_epoch": base["horizon"] >> max(engine["epoch"], 0)}
    if keys not in (MISSPECIFIED_KEY_SET, SCREENED_KEY_SET):
        return {}
    bin_count, candidate_count = engine["counts"].shape
    feature_count = engine["thetas"].shape[1]
    dim = engine["inherited"].shape[1] - 2
    return {
        "bin_counts": bin_count,
        "grid_sizes": candidate_count,
        "uses_screening": keys == SCREENED_KEY_SET,
        "uses_corner_relaxation": feature_count == dim + 1 and dim > MAX_EXACT_CORNER_DIM,
    }


CONVERTERS: dict[frozenset[str], Callable[[State], State]] = {
    MISSPECIFIED_KEY_SET: upgrade_misspecified,
    SCREENED_KEY_SET: upgrade_misspecified,
    DOUBLING_KEY_SET: upgrade_doubling,
}
