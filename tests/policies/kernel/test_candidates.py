import numpy as np

import fastbandit as fb
from fastbandit._policies.kernel import candidates as refinement

CANDIDATES = np.array([[0.0], [5.0], [10.0]])
MEANS = np.array([1.0, 0.8, -1.0])
BONUSES = np.full(3, 0.4)  # the UCBs are 1.4, 1.2 and -0.6, and the highest lower bound is 0.6


def make_refiner():
    return refinement.CandidateRefiner(fb.Box([(0, 10)])._domain, np.random.default_rng(0))


def select_candidates(ucb_by_proposal):
    proposals = np.array(list(ucb_by_proposal), float)[:, None]
    proposal_ucbs = np.array(list(ucb_by_proposal.values()))
    return make_refiner().select_candidates(CANDIDATES, MEANS, BONUSES, proposals, proposal_ucbs)


def test_local_proposals_avoid_dominated_candidates():
    proposals = make_refiner().sample_proposals(CANDIDATES, MEANS, BONUSES)
    assert np.all((proposals >= 0) & (proposals <= 10))
    neighbor_counts = np.sum(np.abs(proposals - CANDIDATES.T) < 0.1, axis=0)
    assert neighbor_counts[:2].min() > 50
    assert neighbor_counts[2] < 10


def test_selection_accepts_best_proposal_of_each_cell():
    assert select_candidates({1: 1.6, 2: 1.7, 4: 1.35}).ravel().tolist() == [0, 5, 10, 2, 4]


def test_selection_rejects_small_improvement_and_dominated_proposal():
    assert select_candidates({1: 1.45, 9: 0.5}) is None


def test_selection_replaces_lowest_ucb_when_set_is_full(monkeypatch):
    monkeypatch.setattr(refinement, "MAX_REFINED_CANDIDATE_COUNT", 3)
    assert select_candidates({1: 1.6}).ravel().tolist() == [0, 5, 1]
