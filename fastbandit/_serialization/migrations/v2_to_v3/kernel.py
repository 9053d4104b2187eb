"""Converters for the version 2 states of kernel engines and Gaussian process posteriors."""

import math
from collections.abc import Callable

import numpy as np

from fastbandit._serialization.migrations.v2_to_v3.common import Columns, State, rename_keys, split_columns

# Each of these maps the keys of version 2 to those of version 3.
DENSE_COVARIANCE_KEYS = {"packed": "upper_triangle", "waiting": "deferred_updates"}
POSTERIOR_KEYS = {
    "data": "points",
    "watched": "test_points",
    "whole": "dense_covariance",
    "may_widen": "allow_dense_covariance",
    "factored": "factored_count",
    "factor": "cholesky_factor",
    "means": "means",
    "variances": "variances",
    "gain": "log_det_ratio",
    "updates": "updates_since_refactorization",
}
GP_UCB_KEYS = {
    "posterior": "posterior",
    "planned": "fantasy_posterior",
    "actions": "candidates",
    "salt": "tie_break_seed",
    "rounds": "round_count",
    "refine_at": "next_refinement_round",
    "open": "pending_count",
    "planning": "has_fantasies",
    "leader": "selected_index",
    "stint": "selection_id",
    "repeats_left": "remaining_repeats",
    "fenced": "has_certificate",
    "streak_count": "deferred_count",
    "streak_residual": "deferred_residual",
}
SUP_KERNEL_UCB_KEYS = {
    "posterior": "posterior",
    "stored": "level_posterior",
    "active": "is_active",
    "open": "pending_counts",
    "level": "level",
    "settled": "is_exploiting",
    "leader": "selected_index",
    "repeats_left": "remaining_repeats",
    "salt": "tie_break_seed",
}
# The columns of a posterior's `data`.
POINT_COLUMNS: Columns = {
    "inputs": (slice(-5), "float64"),
    "prior_variance": (-5, "float64"),
    "reward_count": (-4, "float64"),
    "reward_sum": (-3, "float64"),
    "synced_weight": (-2, "float64"),
    "synced_mean": (-1, "float64"),
}


def _convert_dense_covariance(state: State) -> State:
    size = math.isqrt(2 * len(state["packed"]))
    updates = np.reshape(state["waiting"], (-1 if size else 0, size))
    return rename_keys(state | {"waiting": updates}, DENSE_COVARIANCE_KEYS, "dense_covariance")


def _convert_posterior(state: State) -> State:
    points = split_columns(state["data"], POINT_COLUMNS)
    inputs = points.pop("inputs")
    return rename_keys(state | {"data": points}, POSTERIOR_KEYS, "gp_posterior") | {"inputs": inputs}


def _convert_gp_ucb(state: State) -> State:
    return rename_keys(state, GP_UCB_KEYS, "gp_ucb")


def _convert_sup_kernel_ucb(state: State) -> State:
    matrix = np.column_stack([state["active"], state["open"]])
    integer_arrays = split_columns(matrix, {"active": (0, "uint8"), "open": (1, "int64")})
    return rename_keys(state | integer_arrays, SUP_KERNEL_UCB_KEYS, "sup_kernel_ucb")


CONVERTERS: dict[frozenset[str], Callable[[State], State]] = {
    frozenset(DENSE_COVARIANCE_KEYS): _convert_dense_covariance,
    frozenset(POSTERIOR_KEYS): _convert_posterior,
    frozenset(GP_UCB_KEYS): _convert_gp_ucb,
    frozenset(SUP_KERNEL_UCB_KEYS): _convert_sup_kernel_ucb,
}
