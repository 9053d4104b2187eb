"""Products of intervals."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastbandit._core.common.state import check_state
from fastbandit._core.interface.domain import BoxDomain
from fastbandit._serialization.registry import register
from fastbandit._spaces.axes import Axis, check_axis
from fastbandit._spaces.base import MAX_DIM, Space, check_points, check_space
from fastbandit._typing import Action, FloatArray, Seed
from fastbandit._utils.low_discrepancy import compute_golden_ratio_generator, make_kronecker_points
from fastbandit._utils.validation import check_type


@register("Box", "space")
class Box(Space):
    """A product of real and integer intervals.

    Parameters
    ----------
    axes : iterable or dict of (low, high), Real or Integer
        From 1 to 10,000 axes. With an iterable, actions are float64 arrays. With a dict, whose keys must be
        strings, actions are dicts with the same keys.

    Attributes
    ----------
    dim : int
        The number of axes.
    names : tuple of str or None
        The keys of `axes` if it is a dict.

    Examples
    --------
    >>> import fastbandit as fb
    >>> box = fb.Box({"rate": fb.Real(1e-4, 1, log=True), "depth": fb.Integer(1, 8)})
    >>> box.names
    ('rate', 'depth')
    >>> 1 <= box.sample(rng=0)["depth"] <= 8
    True
    """

    _domain: BoxDomain

    def __init__(self, axes: Iterable[Any] | Mapping[str, Any]) -> None:
        if isinstance(axes, str) or not isinstance(axes, Iterable):
            raise TypeError(f"axes must be a list of (low, high) pairs or a dict of them, got {axes!r}")
        self.names = tuple(axes) if isinstance(axes, Mapping) else None
        if not all(isinstance(name, str) for name in self.names or ()):
            raise TypeError(f"axis names must be strings, got {self.names}")
        rows: Any = np.asarray(axes) if hasattr(axes, "__array__") else axes
        labeled_axes = axes.items() if isinstance(axes, Mapping) else enumerate(rows)
        self._axes = tuple(check_axis(f"axis {label!r}", axis) for label, axis in labeled_axes)
        self.dim = len(self._axes)
        if not 1 <= self.dim <= MAX_DIM:
            raise ValueError(f"axes must have from 1 to {MAX_DIM} entries, got {self.dim}")
        self._is_log = np.array([axis.is_log for axis in self._axes])
        self._is_discrete = np.array([axis.is_discrete for axis in self._axes])
        self._domain = BoxDomain([(axis.low, axis.high, axis._kind) for axis in self._axes], self.names)

    @property
    def axes(self) -> tuple[Axis, ...] | dict[str, Axis]:
        """The validated axes: a dict if they have names, and otherwise a tuple."""
        return self._axes if self.names is None else dict(zip(self.names, self._axes, strict=True))

    @property
    def bounds(self) -> FloatArray:
        """The (low, high) of each axis, with shape (dim, 2)."""
        return np.array([(axis.low, axis.high) for axis in self._axes], float)

    @property
    def has_arms(self) -> bool:
        return False

    def sample(self, rng: Seed = None) -> Action:
        """Draw an action uniformly, on the logarithmic scale for a log axis.

        Parameters
        ----------
        rng : int, numpy.random.Generator or None, default=None
            The source of randomness.

        Returns
        -------
        ndarray of shape (dim,) or dict
            The action.
        """
        unit_points = np.random.default_rng(rng).random((1, self.dim))
        return self._domain.to_action(self._domain.from_unit_cube(unit_points)[0])

    @property
    def _fixed_points(self) -> None:
        return None

    @property
    def _kernel_lengths(self) -> FloatArray:
        """The length of each axis in kernel inputs. A discrete axis has length 1 per value."""
        low, high = self._domain.to_kernel_inputs(np.ascontiguousarray(self.bounds.T))
        return high - low + self._is_discrete

    def _to_points(self, actions: Any) -> FloatArray:
        if self.names and hasattr(actions, "keys"):  # one action, a dict of columns, or a data frame
            if set(actions.keys()) != set(self.names):
                raise ValueError(f"X must have the keys {list(self.names)}, got {list(actions.keys())}")
            actions = np.column_stack([actions[name] for name in self.names])
        elif isinstance(actions, list | tuple) and actions and hasattr(actions[0], "keys"):
            actions = [self._domain.to_point(action) for action in actions]
        points = np.array(check_points(actions, self.dim))
        low, high = self.bounds.T
        is_outside = (points < low) | (points > high) | (self._is_discrete & (points != np.floor(points)))
        for row in np.flatnonzero(is_outside.any(axis=1)):
            points[row] = self._domain.to_point(points[row])  # clips a float32 rounding error, or raises
        return points

    def _check_saved_action(self, arm: int, point: FloatArray) -> None:
        check_state(arm == -1, f"a trial on a box has arm index {arm}")
        self._domain.to_point(point)

    def _make_candidates(self, count: int, rng: np.random.Generator | None = None) -> FloatArray:
        """Return a regular grid in one dimension, and otherwise a Kronecker sequence, without duplicates."""
        shift = 0.5 if rng is None else rng.random(self.dim)
        if self.dim == 1:
            unit_points: FloatArray = np.linspace(0, 1, count)[:, None]
        else:
            unit_points = make_kronecker_points(compute_golden_ratio_generator(self.dim), count, shift=shift)
        return np.unique(self._domain.from_unit_cube(unit_points), axis=0)

    def _make_covering_inputs(self, count: int) -> FloatArray:
        return self._domain.to_kernel_inputs(self._make_candidates(count))

    def _from_kernel_inputs(self, inputs: FloatArray) -> FloatArray:
        return np.clip(np.exp(inputs, where=self._is_log, out=inputs.copy()), *self.bounds.T)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Box) and (self.names, self._axes) == (other.names, other._axes)

    def __hash__(self) -> int:
        return hash(self._axes)


def check_box(space: Any, alternative: str | None = None) -> Box:
    """Return `space` if it is a `Box`. `alternative` names the policy to use on arms."""
    hint = f" (on Arms, use {alternative})" if alternative else ""
    return check_type("space", check_space(space), Box, f"a Box{hint}")
