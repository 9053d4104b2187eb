"""Refinement of the finite candidate set over which GP-UCB maximizes its index on a box.

Shapes: `candidates` is (n, dim) and `proposals` is (PROPOSAL_COUNT, dim), both in the box's coordinates.
`means` and `bonuses` are (n,), and a candidate's confidence bounds are mean - bonus and mean + bonus.
"""

import math

import numpy as np

from fastbandit._core.interface.domain import BoxDomain
from fastbandit._typing import FloatArray

# All of these affect actions.
MIN_REFINEMENT_ROUND = 16
REFINEMENT_GROWTH = 1.5  # the ratio between the round counts of successive refinements
PROPOSAL_COUNT = 512
LOG10_STEP_RANGE = (-4, -0.5)  # of local proposals, in the unit cube
MAX_NEW_CANDIDATE_COUNT = 48  # per refinement
MAX_REFINED_CANDIDATE_COUNT = 1024  # a larger initial set keeps its size
MIN_BONUS_FRACTION = 0.25  # of the nearest candidate's bonus, by which a proposal's UCB must be higher
UCB_RELATIVE_TOLERANCE = 1e-9  # rejects a proposal whose UCB is higher only through rounding


class CandidateRefiner:
    """Proposes points, and adds those whose upper confidence bound (UCB) the candidates underestimate.

    Each distinct point that is played enlarges the posterior permanently, so the set grows only where the
    data can distinguish a point from its nearest candidate.
    """

    def __init__(self, domain: BoxDomain, rng: np.random.Generator) -> None:
        self._domain = domain
        self._rng = rng

    def compute_next_round(self, round_count: int) -> int:
        """Return the round of the refinement that follows one at `round_count`."""
        return max(MIN_REFINEMENT_ROUND, math.ceil(REFINEMENT_GROWTH * round_count))

    def sample_proposals(self, candidates: FloatArray, means: FloatArray, bonuses: FloatArray) -> FloatArray:
        """Sample half of the proposals uniformly, and half at all scales around undominated candidates."""
        rng = self._rng
        shape = (PROPOSAL_COUNT // 2, self._domain.dim)
        is_undominated = means + bonuses >= np.max(means - bonuses)
        centers = self._domain.to_unit_cube(candidates)[is_undominated]
        steps = 10 ** rng.uniform(*LOG10_STEP_RANGE, (shape[0], 1)) * rng.normal(size=shape)
        global_points = rng.random(shape)
        local_points = np.clip(rng.choice(centers, shape[0]) + steps, 0, 1)
        return self._domain.from_unit_cube(np.vstack([global_points, local_points]))

    def select_candidates(
        self,
        candidates: FloatArray,
        means: FloatArray,
        bonuses: FloatArray,
        proposals: FloatArray,
        proposal_ucbs: FloatArray,
    ) -> FloatArray | None:
        """Return the new candidate set, or None if no proposal is accepted.

        At most one proposal is accepted in each candidate's Voronoi cell. If the set is full, the accepted
        proposals replace the candidates with the lowest UCBs.
        """
        ucbs = means + bonuses
        nearest = self._find_nearest_candidates(candidates, proposals)
        tolerances = UCB_RELATIVE_TOLERANCE * np.abs(proposal_ucbs)
        thresholds = (ucbs + MIN_BONUS_FRACTION * bonuses)[nearest] + tolerances
        eligible = np.flatnonzero(proposal_ucbs > np.maximum(np.max(means - bonuses), thresholds))
        if not len(eligible):
            return None
        eligible = eligible[np.argsort(-proposal_ucbs[eligible], kind="stable")]
        _, first_in_cell = np.unique(nearest[eligible], return_index=True)
        accepted = eligible[np.sort(first_in_cell)[:MAX_NEW_CANDIDATE_COUNT]]
        retained_count = max(MAX_REFINED_CANDIDATE_COUNT, len(candidates)) - len(accepted)
        retained = np.argsort(-ucbs, kind="stable")[:retained_count]
        return np.vstack([candidates[retained], proposals[accepted]])

    def _find_nearest_candidates(self, candidates: FloatArray, proposals: FloatArray) -> np.ndarray:
        """Return the index of each proposal's nearest candidate, by Euclidean distance in the unit cube."""
        unit_candidates = self._domain.to_unit_cube(candidates)
        unit_proposals = self._domain.to_unit_cube(proposals)
        return np.argmin((unit_candidates**2).sum(axis=1) - 2 * unit_proposals @ unit_candidates.T, axis=1)
