"""The interface of action spaces.

An *action* is what the user sees: an array, or a dict on a box with named axes. A *point* is the float64
vector of its `dim` coordinates. *Kernel inputs* are points with the logarithm taken on each log axis.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from fastbandit._core.common.conversion import as_float_array
from fastbandit._core.interface.domain import Domain
from fastbandit._typing import FloatArray
from fastbandit._utils.parameters import ParameterMixin
from fastbandit._utils.validation import check_array

MAX_DIM = 10_000


class Space(ParameterMixin, ABC):
    """The set from which a policy chooses its actions.

    Attributes
    ----------
    dim : int
        The number of coordinates of an action.
    names : tuple of str or None
        The names of the coordinates if actions are dicts, and otherwise None.
    """

    dim: int
    names: tuple[str, ...] | None = None
    _domain: Domain  # the compiled counterpart

    @property
    @abstractmethod
    def has_arms(self) -> bool:
        """Whether each trial has an arm index."""

    @property
    def has_varying_arms(self) -> bool:
        """Whether `ask` and `recommend` take the features of that round's arms."""
        return self.has_arms and self._fixed_points is None

    @property
    def arm_count(self) -> int:
        """The number of fixed arms; 0 on a box and on time-varying arms."""
        return 0 if self._fixed_points is None else len(self._fixed_points)

    @property
    @abstractmethod
    def _fixed_points(self) -> FloatArray | None:
        """The points of all fixed arms, with shape (arm_count, dim), or None if there are no fixed arms."""

    @abstractmethod
    def _to_points(self, actions: Any) -> FloatArray:
        """Validate one or more of the user's actions, and return their points with shape (n, dim)."""

    @abstractmethod
    def _check_saved_action(self, arm: int, point: FloatArray) -> None:
        """Raise `ValueError` unless an engine can safely take this arm index (-1 for none) and point."""

    @abstractmethod
    def _make_candidates(self, count: int, rng: np.random.Generator | None = None) -> FloatArray | None:
        """Return a finite set of points to choose from, or None if each round supplies its own.

        A continuous space is discretized with about `count` points, at a random offset if `rng` is given.
        """

    @abstractmethod
    def _make_covering_inputs(self, count: int) -> FloatArray:
        """Return at most `count` kernel inputs that represent uniform sampling from the space."""

    @abstractmethod
    def _from_kernel_inputs(self, inputs: FloatArray) -> FloatArray:
        """Return the points that correspond to kernel inputs."""


def check_space(space: Any) -> Space:
    """Return `space` if it is a space."""
    if not isinstance(space, Space):
        raise TypeError(
            f"space must be a Box or Arms, got {type(space).__name__}; "
            "wrap bounds in Box(...), or features in Arms(...)"
        )
    return space


def check_points(points: Any, dim: int) -> FloatArray:
    """Return `points` with shape (n, dim). A flat array is one point, or n points if `dim` is 1."""
    values = as_float_array(points, "X")
    if values.ndim < 2 and (dim == 1 or values.size == dim):
        values = values.reshape(-1, dim)
    return values if values.shape == (0, dim) else check_array("X", values, None, dim)
