"""The terms that the regret bounds of UCB policies share. The notation is that of `radius.py`."""

import math
from typing import Any

from fastbandit._utils.validation import check_scalar


def compute_max_log_det_ratio(round_count: float, dim: int, max_norm: float, ridge: float) -> float:
    """Bound the log-determinant ratio after `round_count` feature vectors of norm at most `max_norm`."""
    return dim * math.log1p(round_count * max_norm**2 / (dim * ridge))


def compute_ucb_regret_bound(
    round_count: float, log_det_ratio: float, radius: float, max_gap: float
) -> float:
    """Bound the sum over rounds of min(2 radius width, max_gap), by the elliptical potential lemma.

    Each squared width v satisfies min(v, 1) <= log2(1 + v), and those terms sum to log_det_ratio / ln 2.
    """
    potential = log_det_ratio / math.log(2)
    return min(max_gap * round_count, 2 * radius * math.sqrt(round_count * potential) + max_gap * potential)


def check_regret_bound_arguments(radius: str | float, round_count: Any) -> float:
    """Return the argument `n` of `regret_bound` as a float, if the bound is proven for `radius`."""
    if radius != "tight":
        raise ValueError(f"regret_bound is proven for radius='tight' only, got radius={radius!r}")
    return check_scalar("n", round_count, at_least=0)
