"""Converters for the version 2 states of the model selection engines and of `Constant`."""

from collections.abc import Callable
from typing import Any

from fastbandit._serialization.migrations.v2_to_v3.common import rename_keys, upgrade_table

type State = dict[str, Any]

# Each table maps the keys of version 2 to those of version 3.
MASTER_KEYS = {
    "plays": "pull_counts",
    "rounds": "round_count",
    "trace_at": "next_history_round",
    "trace": "weight_history",
}
CORRAL_KEYS = MASTER_KEYS | {
    "barrier": "log_barrier",
    "floors": "probability_thresholds",
    "stores": "replay_buffers",
    "drawn": "sampled_base",
    "chance": "sampled_probability",
    "clipped": "clipped_count",
}
BALANCING_KEYS = MASTER_KEYS | {
    "counts": "reward_counts",
    "totals": "reward_sums",
    "open": "pending_counts",
    "salt": "tie_break_seed",
}
RBBE_KEYS = BALANCING_KEYS | {"dropped_at": "elimination_rounds", "allowances": "regret_bound_values"}
REGRET_BALANCING_KEYS = BALANCING_KEYS | {"coefficients": "coefficients", "potentials": "potentials"}
LOG_BARRIER_KEYS = {
    "inverses": "inverse_weights",
    "rates": "learning_rates",
    "shift": "shift",
    "moments": "moments",
    "ends": "cumulative_weights",
    "top_speed": "max_rate_times_weight",
}
REPLAY_BUFFER_KEYS = {"rows": "entries", "latest": "latest_index", "unfiled": "deferred_count"}
CONSTANT_KEYS = {"count": "reward_count", "total": "reward_sum"}


def upgrade_master(state: State, new_keys: dict[str, str], state_type: str) -> State:
    history = upgrade_table(state["trace"], {"round": (0, "int64"), "weights": (slice(1, None), "float64")})
    return rename_keys(state | {"trace": history}, new_keys, state_type)


def upgrade_replay_buffer(state: State) -> State:
    entries = upgrade_table(
        state, {"count": (0, "int64"), "arm": (1, "float64"), "action": (slice(2, None), "float64")}
    )
    return rename_keys(state | {"rows": entries}, REPLAY_BUFFER_KEYS, "replay_buffer")


CONVERTERS: dict[frozenset[str], Callable[[State], State]] = {
    frozenset(CORRAL_KEYS): lambda state: upgrade_master(state, CORRAL_KEYS, "corral"),
    frozenset(RBBE_KEYS): lambda state: upgrade_master(state, RBBE_KEYS, "rbbe"),
    frozenset(REGRET_BALANCING_KEYS): lambda state: upgrade_master(
        state, REGRET_BALANCING_KEYS, "regret_balancing"
    ),
    frozenset(LOG_BARRIER_KEYS): lambda state: rename_keys(state, LOG_BARRIER_KEYS, "log_barrier"),
    frozenset(REPLAY_BUFFER_KEYS): upgrade_replay_buffer,
    frozenset(CONSTANT_KEYS): lambda state: rename_keys(state, CONSTANT_KEYS, "constant"),
}
