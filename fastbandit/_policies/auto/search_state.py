"""The saved form of a `Search`. docs/reference/state/auto.md specifies it."""

from typing import Any

import numpy as np

from fastbandit._core.common.limits import MAX_ROUNDS
from fastbandit._core.common.state import check_state, check_state_index, check_state_keys, validate_field
from fastbandit._policies.auto.link import Noise
from fastbandit._policies.auto.region import Region
from fastbandit._policies.auto.search import Search

COUNTERS = {  # key: attribute
    "annealing_batch_size": "annealing_batch_size",
    "next_annealing_round": "next_annealing_round",
    "seen_reward_count": "seen_reward_count",
    "seen_row_count": "seen_row_count",
}


def export_search(search: Search) -> dict[str, Any]:
    return {
        "type": "auto_search",
        "champion": _export_region(search.champion),
        "global_region": _export_region(search.global_region),
        "challengers": [] if search.challenger is None else [_export_region(search.challenger)],
        **{key: getattr(search, attribute) for key, attribute in COUNTERS.items()},
    }


def import_search(state: dict[str, Any], dim: int) -> Search:
    check_state_keys(state, "auto_search", ["champion", "global_region", "challengers", *COUNTERS])
    for key in COUNTERS:
        check_state_index(validate_field(key, state[key], 0), MAX_ROUNDS, key)
    check_state(len(state["challengers"]) <= 1, "challengers must have at most one entry")
    return Search(
        _import_region(state["champion"], dim),
        _import_region(state["global_region"], dim),
        next((_import_region(region, dim) for region in state["challengers"]), None),
        **{attribute: state[key] for key, attribute in COUNTERS.items()},
    )


def _export_region(region: Region) -> dict[str, Any]:
    return {
        "type": "auto_region",
        "mean": region.mean.copy(),
        "root": region.root.copy(),
        "log_hyperparameters": region.log_hyperparameters.copy(),
        "noise_std": float(region.noise.std),
        "noise_max_deviation": float(region.noise.max_deviation),
        "noise_dof": float(region.noise.dof),
        "link_scale": float(region.link_scale),
        "value": float(region.value),
        "value_std": float(region.value_std),
        "round_count": region.round_count,
        "step_count": region.step_count,
    }


def _import_region(state: dict[str, Any], dim: int) -> Region:
    template = _export_region(Region.covering(dim))
    check_state_keys(state, template.pop("type"), template)
    fields = {key: validate_field(f"region.{key}", state[key], template[key]) for key in template}
    for key in ("mean", "root", "log_hyperparameters"):
        check_state(np.isfinite(fields[key]), f"region.{key} must be finite", fields[key])
    check_state(np.linalg.eigvalsh(fields["root"]) > 0, "region.root must be positive definite")
    for key in ("round_count", "step_count"):
        check_state_index(fields[key], MAX_ROUNDS, f"region.{key}")
    return Region(
        mean=fields["mean"],
        root=fields["root"],
        log_hyperparameters=fields["log_hyperparameters"],
        noise=Noise(fields["noise_std"], fields["noise_max_deviation"], fields["noise_dof"]),
        link_scale=fields["link_scale"],
        value=fields["value"],
        value_std=fields["value_std"],
        round_count=fields["round_count"],
        step_count=fields["step_count"],
    )
