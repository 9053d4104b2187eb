"""Converters for the version 2 states of components that several engine families share."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

type State = dict[str, Any]
type Columns = Mapping[str, tuple[int | slice, str]]

ACTIVE_SET_KEYS = {
    "size": "size",
    "members": "active_indices",
    "ceilings": "variance_bounds",
    "anchor": "reference_center",
    "anchor_radius": "reference_radius",
    "moved": "squared_drift",
    "allowance": "drift_tolerance",
    "level": "index_threshold",
    "inflation": "variance_inflation",
    "stale": "updates_since_refresh",
    "reviews": "refresh_count",
}


def rename_keys(state: State, new_keys: Mapping[str, str], state_type: str | None = None) -> State:
    """Return `state` with its keys mapped by `new_keys`, and tagged with `state_type` if that is given.

    A key that `new_keys` does not list is kept.
    """
    renamed = {new_keys.get(key, key): value for key, value in state.items()}
    return renamed if state_type is None else {"type": state_type, **renamed}


def split_columns(matrix: Any, columns: Columns) -> State:
    """Return the named columns of a float matrix.

    `columns` maps each name to (index, dtype name). A slice as the index gives a two-dimensional column.
    """
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2:
        raise ValueError(f"the table with the columns {list(columns)} must be a matrix, got {matrix!r:.200}")
    result = {}
    for name, (index, dtype) in columns.items():
        column = matrix[:, index]
        with np.errstate(invalid="ignore"):
            result[name] = column.astype(dtype, order="C")
        is_changed = result[name] != column
        if is_changed.any():
            raise ValueError(f"the column {name} must hold values of {dtype}, got {column[is_changed][0]}")
    return result


def upgrade_table(state: State, columns: Columns) -> State:
    """Convert a table of float rows to a growable array with the `columns` of `split_columns`.

    All tables have the same key, so the converter of the owner, which knows the columns, calls this function.
    """
    return {"type": "growable_array", "records": split_columns(state["rows"], columns)}


def upgrade_random_stream(state: State) -> State:
    return rename_keys(state, {"words": "generator_state"}, "random_stream")


def upgrade_active_set(state: State) -> State:
    return rename_keys(state, ACTIVE_SET_KEYS, "active_set")


CONVERTERS: dict[frozenset[str], Callable[[State], State]] = {
    frozenset({"words"}): upgrade_random_stream,
    frozenset(ACTIVE_SET_KEYS): upgrade_active_set,
}
