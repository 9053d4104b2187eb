"""Candidate regret bounds: for each base, a nondecreasing function of its number of pulls."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastbandit._core.engines.selection.regret_bounds import RegretBoundCache
from fastbandit._policies.base import Policy
from fastbandit._utils.validation import check_positive, check_scalar

# A function of n, a pair (scale, exponent) for scale * n ** exponent, or "own" for the base's `regret_bound`.
type RegretBound = Callable[[int], float] | tuple[float, float] | str


def check_regret_bounds(bounds: Any, bases: Sequence[Policy]) -> tuple[RegretBound, ...]:
    """Return one validated bound for each base. A single "own" applies to all."""
    if isinstance(bounds, str):
        bounds = [bounds] * len(bases)
    if not hasattr(bounds, "__len__") or len(bounds) != len(bases):
        raise ValueError(
            f"regret_bounds must be 'own' or contain one bound for each of the {len(bases)} bases, "
            f"got {bounds!r:.200}"
        )
    return tuple(
        _check_regret_bound(f"regret_bounds[{index}]", bound, base)
        for index, (bound, base) in enumerate(zip(bounds, bases, strict=True))
    )


def build_regret_bound_cache(bounds: Sequence[RegretBound], bases: Sequence[Policy]) -> RegretBoundCache:
    """Return the compiled form of validated `bounds`."""
    return RegretBoundCache([_make_function(bound, base) for bound, base in zip(bounds, bases, strict=True)])


def _check_regret_bound(name: str, bound: Any, base: Any) -> RegretBound:
    if callable(bound):
        # A base's own method is stored as "own", so that a copy of the master calls its copy of the base.
        return "own" if bound == getattr(base, "regret_bound", None) else bound
    if isinstance(bound, str) and bound == "own":
        if not hasattr(base, "regret_bound"):
            raise TypeError(
                f"{name} is 'own', but {type(base).__name__} has no regret_bound; "
                "pass a function of n or a pair (scale, exponent)"
            )
        base.regret_bound(1)  # raises if no bound is proven for the base's parameters
        return bound
    if np.shape(bound) != (2,):
        raise TypeError(f"{name} must be a function of n, a pair (scale, exponent) or 'own'; got {bound!r}")
    scale, exponent = bound
    return check_positive(name, scale), check_scalar(name, exponent, above=0, at_most=1)


def _make_function(bound: RegretBound, base: Any) -> Callable[[int], float]:
    if isinstance(bound, tuple):
        scale, exponent = bound
        return lambda pull_count: scale * pull_count**exponent
    return base.regret_bound if isinstance(bound, str) else bound
