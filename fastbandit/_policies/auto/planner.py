"""Plans each period of `AutoEngine`, and owns all state but the reward statistics."""

import math
from copy import copy
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbandit._core.common.limits import MAX_ROUNDS
from fastbandit._core.common.state import Stateful, check_state, check_state_index
from fastbandit._core.linalg.lapack import limit_blas_threads
from fastbandit._policies.auto import design
from fastbandit._policies.auto.batch import Batch
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.dataset import Dataset
from fastbandit._policies.auto.estimate import Estimate
from fastbandit._policies.auto.exploration import Explorer
from fastbandit._policies.auto.search import Search
from fastbandit._policies.auto.search_state import export_search, import_search
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray

DISCRETE_STD = 0.4  # the least width of a region along an integer axis, in steps


class Plan(NamedTuple):
    """What the engine plays next, in order."""

    actions: FloatArray
    counts: NDArray[np.int64]
    design_count: int  # the first round of each of this many leading actions is a design observation
    reward_floor: float  # for the engine's clipped mean; minus infinity if that is not needed yet


class Planner(Stateful):
    state_type = "auto_planner"
    state_fields: ClassVar = {"design_shift": "design_shift", "design_size": "design_size"}

    def __init__(self, box: Box, regret: str, horizon: int | None, rng: np.random.Generator) -> None:
        self.domain = box._domain
        self.is_simple = regret == "simple"
        self.horizon = horizon or 0
        self.rng = rng
        self.min_stds = DISCRETE_STD * box._is_discrete / box._kernel_lengths
        self.design_shift = np.zeros(box.dim)
        self.design_size = 0  # points issued so far
        self.search = Search.start(box.dim)

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"search": export_search(self.search)}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state({key: value for key, value in state.items() if key != "search"})
        check_state(np.isfinite(self.design_shift), "design_shift must be finite", self.design_shift)
        check_state_index(self.design_size, MAX_ROUNDS, "design_size")
        saved = state["search"]
        dim = self.domain.dim
        self.search = Search.start(dim) if saved is None else import_search(saved, dim)

    def _make_explorer(self, records: NDArray[Any], rng: np.random.Generator) -> Explorer:
        count = min(
            self.is_simple * CONFIG.inducing_count_per_axis * self.domain.dim, CONFIG.max_inducing_count
        )
        return Explorer(Dataset(records, self.domain), self.min_stds, max(count, CONFIG.inducing_count), rng)

    def estimate(self, records: NDArray[Any]) -> Estimate:
        """Fit the present rewards. It changes no state, and uses a generator of its own."""
        return Estimate(self.search, self._make_explorer(records, np.random.default_rng(0)))

    def plan(
        self, records: NDArray[Any], design_records: NDArray[Any], round_count: int, clipped_mean: float
    ) -> Plan:
        """Plan the rounds after `round_count`. Its state changes only at the end, so Ctrl-C loses nothing.

        `clipped_mean` is the mean of the trials' rewards, each raised to its plan's `reward_floor`.
        """
        dim = self.domain.dim
        explorer = self._make_explorer(records, self.rng)
        dataset = explorer.dataset
        search = copy(self.search)
        shift = self.design_shift if self.design_size else self.rng.random(dim)
        design_size = max(design.get_design_size(round_count, dim), self.design_size)
        design_repeats = 1
        reward_floor = -math.inf
        if not dataset.reward_range or dataset.reward_count <= design.get_initial_design_size(dim) / 2:
            # There is nothing to model yet. Rewards that are slow to come must not hold up `ask`.
            period = 1 + round_count // 8
            new_count = min(period, 1 + int(records["pending_count"].sum()) + CONFIG.max_batch_actions)
            design_size = max(design_size, self.design_size + new_count)
            design_repeats = max(period // (design_size - self.design_size), 1)
            batch = Batch.repeat(dataset.actions[:0])
            search.seen_reward_count = dataset.reward_count
        else:
            with limit_blas_threads():
                batch = self._plan_search(search, explorer, round_count)
            if not self.is_simple:
                batch, reward_floor = self._apply_fallback(batch, design_records, round_count, clipped_mean)

        actions = self.domain.from_unit_cube(design.make_design_points(shift, self.design_size, design_size))
        batch = Batch.concatenate(Batch.repeat(actions, design_repeats), batch)
        self.search = search
        self.design_shift = shift
        self.design_size = design_size
        return Plan(batch.actions, batch.counts, len(actions), reward_floor)

    def _plan_search(self, search: Search, explorer: Explorer, round_count: int) -> Batch:
        search.catch_up(explorer)
        has_horizon = round_count < self.horizon
        lookahead = CONFIG.simple_lookahead if self.is_simple else CONFIG.cumulative_lookahead
        default_rounds = max(lookahead * round_count, 100 * self.domain.dim)
        remaining_rounds = self.horizon - round_count if has_horizon else default_rounds
        dataset = explorer.dataset
        # Repeating an exact reward teaches nothing, so the search for the maximum comes first.
        is_exact = not dataset.has_noise and dataset.counts.max() > 1
        search_length = CONFIG.noiseless_rounds_per_axis * dataset.dim
        is_searching = is_exact and max(len(dataset.counts), round_count / 2) < search_length
        if not (self.is_simple or is_searching):
            return search.plan_cumulative(explorer, round_count, remaining_rounds)
        is_final = has_horizon and remaining_rounds < CONFIG.final_fraction * self.horizon
        return search.plan_simple(explorer, round_count, remaining_rounds, is_final)

    def _apply_fallback(
        self, batch: Batch, design_records: NDArray[Any], round_count: int, clipped_mean: float
    ) -> tuple[Batch, float]:
        """Return `batch`, or the design's best cell if the run has fallen behind it, and the reward floor."""
        actions = np.ascontiguousarray(design_records["action"])
        points = self.domain.to_unit_cube(actions)
        fallback = design.find_fallback(points, design_records["reward"], round_count + 2)
        if fallback is None:
            return batch, -math.inf
        if clipped_mean < fallback.lower_bound:
            members = actions[fallback.members]
            batch = Batch.repeat(members, math.ceil(batch.size / len(members)))
        return batch, fallback.reward_floor
