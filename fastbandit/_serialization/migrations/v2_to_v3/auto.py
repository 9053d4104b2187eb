"""Converter for the version 2 state of `AutoBandit`, whose model was a different one.

The rewards, the pending trials and the position in the design carry over. The model and the planned actions
are derived from those, so they are dropped, and the next `ask` plans anew.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type State = dict[str, Any]

ENGINE_KEYS = frozenset(
    {
        *(
            "planner",
            "shape",
            "posterior",
            "ledger",
            "survey",
            "menu",
            "errands",
            "refuge",
            "rounds",
            "observed",
        ),
        *(
            "reviews",
            "review_at",
            "elections",
            "repeats_left",
            "leader_row",
            "centre",
            "scale",
            "radius",
            "low",
        ),
        *("high", "weight", "daring", "floor", "cap", "deficit", "allowance", "replays", "spikes", "falls"),
        "fallen",
    }
)
# A row of the ledger held the count, mean and squared deviations of the ordinary rewards, the count and sum
# of the extreme ones, the number of pending trials, three values of the model, and the action.
ACTION_COLUMN = 9


def _merge_rows(ledger: NDArray[np.float64], survey: NDArray[np.float64]) -> State:
    """Return one record for each distinct action. The survey supplies those that the ledger lacks."""
    ledger_actions = ledger[:, ACTION_COLUMN:]
    actions, indices = np.unique(np.vstack([ledger_actions, survey[:, 1:]]), axis=0, return_inverse=True)
    ledger_indices, survey_indices = np.split(indices, [len(ledger)])
    is_dropped = ~np.isin(survey_indices, ledger_indices)
    counts, means, squared_deviations, extreme_counts, extreme_sums, pending_counts = ledger[:, :6].T

    # A group is the ordinary rewards of a row, its extreme rewards, or one reward of the survey.
    group_indices = np.concatenate([ledger_indices, ledger_indices, survey_indices])
    group_counts = np.concatenate([counts, extreme_counts, is_dropped.astype(np.float64)])
    group_means = np.concatenate([means, extreme_sums / np.maximum(extreme_counts, 1), survey[:, 0]])

    def sum_groups(
        values: NDArray[np.float64], groups: NDArray[np.intp] = group_indices
    ) -> NDArray[np.float64]:
        return np.bincount(groups, values, len(actions)).astype(np.float64)

    total_counts = sum_groups(group_counts)
    total_means = np.zeros(len(actions))  # starts from one group's mean, so that equal means stay exact
    total_means[group_indices[group_counts > 0]] = group_means[group_counts > 0]
    total_means += sum_groups(group_counts * (group_means - total_means[group_indices])) / np.maximum(
        total_counts, 1
    )
    total_deviations = sum_groups(group_counts * (group_means - total_means[group_indices]) ** 2)
    total_deviations += sum_groups(squared_deviations, ledger_indices)

    # The extremes were not saved. These two keep the mean and the variance.
    half_ranges = np.sqrt(total_deviations / np.maximum(total_counts, 1))
    lowest = total_means - half_ranges
    highest = total_means + half_ranges
    inner_means = total_means.copy()
    inner_deviations = np.maximum(total_deviations - 2 * half_ranges**2, 0)

    # A single extreme reward is known exactly, and stays apart so that it can be truncated.
    is_single = (extreme_counts == 1) & (counts > 0) & (counts + 1 == total_counts[ledger_indices])
    rows = ledger_indices[is_single]
    lowest[rows] = np.minimum(means, extreme_sums)[is_single]
    highest[rows] = np.maximum(means, extreme_sums)[is_single]
    inner_means[rows] = means[is_single]
    inner_deviations[rows] = squared_deviations[is_single]
    return {
        "count": np.rint(total_counts).astype(np.int64),
        "pending_count": np.rint(sum_groups(pending_counts, ledger_indices)).astype(np.int64),
        "cancelled_count": np.zeros(len(actions), np.int64),
        "lowest": lowest,
        "highest": highest,
        "inner_mean": inner_means,
        "inner_squared_deviations": inner_deviations,
        "action": actions,
    }


def upgrade_engine(state: State) -> State:
    survey = state["survey"]["rows"]
    statistics = _merge_rows(state["ledger"]["rows"], survey)
    empty_counts = np.zeros(0, np.int64)
    tables = {
        "statistics": statistics,
        "design": {"reward": survey[:, 0].copy(), "action": survey[:, 1:].copy()},
        "queue": {"count": empty_counts, "is_design": empty_counts, "action": survey[:0, 1:].copy()},
    }
    return {
        "type": "auto",
        "planner": {
            "type": "auto_planner",
            "design_shift": state["planner"]["shift"],
            "design_size": state["planner"]["surveyed"],
            "search": None,
        },
        **{key: {"type": "growable_array", "records": records} for key, records in tables.items()},
        "round_count": state["rounds"],
        "reward_count": int(statistics["count"].sum()),
        "plan_count": state["reviews"],
        "stale_reward_count": 0,
        "reward_floor": -math.inf,
        "clipped_sum": 0.0,
        "clipped_count": 0,
    }


CONVERTERS: dict[frozenset[str], Callable[[State], State]] = {ENGINE_KEYS: upgrade_engine}
