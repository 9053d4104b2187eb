"""Which region is explored when.

The *champion* is the region of the best action so far. The *global* region covers the cube and never moves;
it looks for better actions elsewhere. Under simple regret a *challenger* also restarts the search, either
from the whole cube with a slow schedule (annealing), or from the global region's most promising point.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from fastbandit._policies.auto.acquisition import Objective
from fastbandit._policies.auto.batch import Batch
from fastbandit._policies.auto.config import CONFIG
from fastbandit._policies.auto.exploration import Exploration, Explorer, get_repeat_limits
from fastbandit._policies.auto.region import Region


@dataclass
class Search:
    champion: Region
    global_region: Region
    challenger: Region | None = None
    annealing_batch_size: int = 0  # of the challenger; 0 if it is a local restart
    next_annealing_round: int = 0
    seen_reward_count: int = 0  # at the last plan
    seen_row_count: int = 0  # at the last global step

    @staticmethod
    def start(dim: int) -> Search:
        return Search(Region.covering(dim), Region.covering(dim))

    def catch_up(self, explorer: Explorer) -> None:
        """Adapt the champion at once if most rewards are new, as after a log was observed."""
        dataset = explorer.dataset
        if dataset.reward_count > 2 * self.seen_reward_count + 20 * (1 + dataset.dim):
            self.champion = explorer.catch_up(self.champion)
        self.seen_reward_count = dataset.reward_count

    def plan_cumulative(self, explorer: Explorer, round_count: int, remaining_rounds: int) -> Batch:
        """Explore for as long as that pays, and spend the rest of the period on the best action."""
        dim = self.champion.dim
        clock = max(round_count, explorer.dataset.reward_count)
        growth = CONFIG.cumulative_growth + CONFIG.late_growth * clock / (clock + CONFIG.late_round)
        growth /= 1 + math.log1p(clock / CONFIG.growth_decay_round)
        period = min(_get_batch_size(dim, growth * clock), remaining_rounds)
        objective = Objective(period, CONFIG.horizon_discount * remaining_rounds, CONFIG.cumulative_inflation)
        best = explorer.explore_locally(self.champion, objective, CONFIG.cumulative_step_size)
        self.champion = best.region
        batches = [best.batch]
        if self.champion.step_count % (1 + dim // 2) == 0:
            remaining = CONFIG.global_horizon_discount * remaining_rounds
            found = self._explore_globally(explorer, Objective(period, remaining, CONFIG.global_inflation))
            if found is not None:
                batches.append(found.batch)
                if found.successor is not None:
                    best = found
        exploitation_count = max(period - sum(batch.size for batch in batches), 0)
        exploitation_count = min(exploitation_count, int(get_repeat_limits(best.region.support, period)))
        return Batch.concatenate(*batches, Batch.repeat(best.best_action[None], exploitation_count))

    def plan_simple(
        self, explorer: Explorer, round_count: int, remaining_rounds: int, is_final: bool
    ) -> Batch:
        """Explore one region, drawn so that each gets its fraction of the rounds."""
        dim = self.champion.dim
        restart_rounds = round_count - CONFIG.restart_rounds_per_axis * dim
        has_restarts = restart_rounds >= 0
        if is_final:
            self._finish_challenger()
        champion_clock = self.champion.round_count + 2 / 3 * max(restart_rounds, 0)
        champion_size = _get_batch_size(dim, CONFIG.simple_growth * champion_clock)
        global_size = _get_batch_size(dim, CONFIG.cumulative_growth * self.global_region.round_count)
        restart_size = _get_batch_size(2 * dim, CONFIG.restart_growth * round_count)
        challenger_size = self.annealing_batch_size or restart_size
        rates = np.array(
            [
                (CONFIG.champion_fraction if has_restarts else 1) / champion_size,
                CONFIG.global_fraction / (1 + dim**2) / global_size,
                has_restarts * (1 - CONFIG.champion_fraction) / challenger_size,
            ]
        )
        draw = 0 if is_final or not self.champion.step_count else explorer.rng.random() * rates.sum()

        def make_objective(size: int) -> Objective:
            return Objective(min(size, remaining_rounds), math.inf, CONFIG.simple_inflation)

        if draw >= rates[0] + rates[1]:
            if self.challenger is None:
                self._start_annealing(round_count, remaining_rounds)
            if self.challenger is not None:
                objective = make_objective(self.annealing_batch_size or restart_size)
                return self._explore_challenger(explorer, objective)
            global_size = _get_batch_size(dim, 0)
        if draw >= rates[0] and (found := self._explore_globally(explorer, make_objective(global_size))):
            if draw >= rates[0] + rates[1]:
                self.challenger = found.restart
            return found.batch
        objective = make_objective(champion_size)
        self.champion, batch, *_ = explorer.explore_locally(self.champion, objective, CONFIG.step_size)
        return batch

    def _explore_globally(self, explorer: Explorer, objective: Objective) -> Exploration | None:
        found = explorer.explore_globally(self.global_region, self.champion, objective, self.seen_row_count)
        if found is not None:
            self.global_region = found.region
            self.seen_row_count = len(explorer.dataset.counts)
            self.champion = found.successor or self.champion
        return found

    def _start_annealing(self, round_count: int, remaining_rounds: int) -> None:
        dim = self.champion.dim
        fraction = CONFIG.max_annealing_fraction * dim / (dim + CONFIG.half_annealing_dim)
        batch_size = int(fraction * remaining_rounds / _get_annealing_step_count(dim))
        if round_count >= self.next_annealing_round and batch_size >= 2 * dim:
            self.challenger = Region.covering(dim)
            self.annealing_batch_size = batch_size
            self.next_annealing_round = 3 * (round_count + batch_size * _get_annealing_step_count(dim))

    def _explore_challenger(self, explorer: Explorer, objective: Objective) -> Batch:
        assert self.challenger is not None
        dim = self.challenger.dim
        is_annealing = self.annealing_batch_size > 0
        step_size = CONFIG.annealing_step_size if is_annealing else CONFIG.restart_step_size
        region, batch, *_ = explorer.explore_locally(self.challenger, objective, step_size)
        if is_annealing:
            is_finished = region.step_count >= _get_annealing_step_count(dim)
        else:
            is_dominated = self.champion.value - region.value > CONFIG.max_restart_gap * region.link_scale
            is_duplicate = self.champion.compute_squared_distances(region.mean) < 1
            is_abandoned = (
                is_dominated or is_duplicate
            ) and region.step_count >= CONFIG.min_restart_step_count
            is_finished = is_abandoned or region.step_count >= CONFIG.restart_step_count
        self.challenger = region
        if is_finished:
            self._finish_challenger()
        return batch

    def _finish_challenger(self) -> None:
        if self.challenger is not None and self.challenger.lower_bound > self.champion.lower_bound:
            round_count = min(self.challenger.round_count, self.champion.round_count)
            self.champion = replace(self.challenger, round_count=round_count)
        self.challenger = None
        self.annealing_batch_size = 0


def _get_batch_size(dim: int, growth: float) -> int:
    return max(2, int(CONFIG.batch_per_axis * dim + growth))


def _get_annealing_step_count(dim: int) -> int:
    return CONFIG.annealing_step_offset + CONFIG.annealing_steps_per_axis * dim
