"""Converters for the version 2 states of linear engines and confidence ellipsoids."""

from collections.abc import Callable, Mapping
from functools import partial

from fastbandit._serialization.migrations.v2_to_v3.common import Columns, State, rename_keys, split_columns

ELLIPSOID_KEYS = {
    "centre": "center",
    "root": "inverse_sqrt",
    "radius": "radius",
    "count": "observation_count",
    "x": "query_point",
    "weight": "deferred_weight",
    "residual": "deferred_residual",
}
REFIT_KEYS = ELLIPSOID_KEYS | {"history": "history", "refit_at": "next_refit_count"}
ENGINE_KEYS = {
    "ellipsoid": "ellipsoid",
    "planned": "fantasy_inverse_sqrt",
    "issued": "trial_count",
    "open": "fantasy_count",
    "asked": "has_query_trial",
    "expected": "expected_weight",
    "salt": "tie_break_seed",
}
FIXED_ARMS_KEYS = ENGINE_KEYS | {
    "shortlist": "active_set",
    "means": "means",
    "variances": "variances",
    "planned_variances": "fantasy_variances",
    "leading": "has_cached_argmax",
    "radius": "selection_radius",
    "unused": "updates_since_selection",
}
VARYING_ARMS_KEYS = ENGINE_KEYS | {"stretch": "max_eigenvalue_bound", "stale": "updates_since_refresh"}

# For each version 3 type tag, the version 3 name of every version 2 key.
KEYS_BY_TYPE = {
    "ridge_ellipsoid": ELLIPSOID_KEYS | {"gain": "log_det_ratio"},
    "one_pass_ellipsoid": ELLIPSOID_KEYS | {"history": "history", "budget": "squared_radius"},
    "refit_ellipsoid": REFIT_KEYS,
    "heavy_oful_ellipsoid": REFIT_KEYS | {"design": "design_inverse_sqrt"},
    "linear_fixed_arms": FIXED_ARMS_KEYS,
    "linear_varying_arms": VARYING_ARMS_KEYS,
}
HISTORY_COLUMNS: Columns = {
    "reward": (0, "float64"),
    "weight": (1, "float64"),
    "loss_scale": (2, "float64"),
    "features": (slice(3, None), "float64"),
}


def upgrade_state(state: State, new_keys: Mapping[str, str], state_type: str) -> State:
    """Rename the keys, add the type tag, and split the history into columns if there is one."""
    upgraded = rename_keys(state, new_keys, state_type)
    if "history" in new_keys:
        upgraded["history"] = split_columns(state["history"]["rows"], HISTORY_COLUMNS)
    return upgraded


CONVERTERS: dict[frozenset[str], Callable[[State], State]] = {
    frozenset(new_keys): partial(upgrade_state, new_keys=new_keys, state_type=state_type)
    for state_type, new_keys in KEYS_BY_TYPE.items()
}
