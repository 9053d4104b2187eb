"""Finite sets of actions with feature vectors."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.common.limits import MAX_ROUNDS, NORM_TOLERANCE
from fastbandit._core.common.state import check_state_index
from fastbandit._core.interface.domain import FixedArmsDomain, VaryingArmsDomain
from fastbandit._serialization.registry import register
from fastbandit._spaces.base import MAX_DIM, Space, check_points, check_space
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray
from fastbandit._utils.validation import check_array, check_integer, check_positive, check_scalar, check_type


@register("Arms", "space")
class Arms(Space):
    """A finite set of arms, each with a feature vector.

    ``Arms(features)`` is a fixed set. ``Arms(dim=d, max_norm=L)`` is a time-varying set: each call of `ask`
    and `recommend` then takes the features of that round's arms.

    Parameters
    ----------
    features : array_like of shape (arm_count, dim), optional
        One row for each fixed arm. It is copied.
    dim : int, optional
        The number of features, at most 10,000. It is required without `features`.
    max_norm : float, optional
        An upper bound on the Euclidean norm of each arm's features. It is required without `features`, and
        otherwise defaults to the largest norm.

    Examples
    --------
    >>> import fastbandit as fb
    >>> arms = fb.Arms([[3, 4], [0, 1]])
    >>> arms.arm_count, arms.max_norm
    (2, 5.0)
    >>> fb.Arms(dim=2, max_norm=1).has_varying_arms
    True
    """

    def __init__(
        self, features: ArrayLike | None = None, *, dim: int | None = None, max_norm: float | None = None
    ) -> None:
        self.features = None if features is None else check_array("features", features, None, None)
        if self.features is not None:
            if dim not in (None, self.features.shape[1]):
                raise ValueError(f"dim is {dim}, but features has {self.features.shape[1]} columns")
            dim = self.features.shape[1]
            largest_norm = float(np.sqrt(np.einsum("ij,ij->i", self.features, self.features).max()))
            if max_norm is None:
                max_norm = largest_norm
            else:
                max_norm = check_scalar("max_norm", max_norm, at_least=largest_norm * (1 - NORM_TOLERANCE))
        elif dim is None or max_norm is None:
            raise TypeError(
                f"Arms requires features, or both dim and max_norm for time-varying arms; "
                f"got {dim=} and {max_norm=}"
            )
        else:
            max_norm = check_positive("max_norm", max_norm)
        self.dim = check_integer("dim", dim, at_most=MAX_DIM)
        self.max_norm = max_norm
        if self.features is None:
            self._domain = VaryingArmsDomain(self.dim, self.max_norm)
        else:
            self._domain = FixedArmsDomain(self.features)

    @property
    def has_arms(self) -> bool:
        return True

    @property
    def _fixed_points(self) -> FloatArray | None:
        return self.features

    def _to_points(self, actions: Any) -> FloatArray:
        return check_points(actions, self.dim)

    def _check_saved_action(self, arm: int, point: FloatArray) -> None:
        check_state_index(arm, self.arm_count or MAX_ROUNDS, "a trial's arm index")

    def _make_candidates(self, count: int, rng: np.random.Generator | None = None) -> FloatArray | None:
        return self.features

    def _make_covering_inputs(self, count: int) -> FloatArray:
        if self.features is not None:
            return np.array(self.features[:: math.ceil(len(self.features) / count)])
        half_width = self.max_norm / math.sqrt(self.dim)  # of the cube inscribed in the ball of features
        return Box([(-half_width, half_width)] * self.dim)._make_covering_inputs(count)

    def _from_kernel_inputs(self, inputs: FloatArray) -> FloatArray:
        return inputs

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Arms):
            return False
        if self.features is not None and other.features is not None:
            return self is other or np.array_equal(self.features, other.features)
        return self.features is other.features and (self.dim, self.max_norm) == (other.dim, other.max_norm)

    def __hash__(self) -> int:
        return hash(self.dim)


def check_arms(space: Any, alternative: str) -> Arms:
    """Return `space` if it is `Arms`. `alternative` names the policy to use on a box."""
    return check_type("space", check_space(space), Arms, f"Arms (on a Box, use {alternative})")
