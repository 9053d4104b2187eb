"""Values that a default rule derives from the constructor parameters, such as a ridge or a bin count."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastbandit._core.common.state import check_state


class DerivedValues:
    """Stores each derived value, so that a saved file does not depend on the default rule that loads it.

    A value is a number, a string, a tuple of numbers or an array, and is never modified in place.
    """

    __slots__ = ("_unchecked_keys", "_values")

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._unchecked_keys: set[str] = set()

    def resolve[T](self, key: str, compute: Callable[[], T], check: Callable[[str, Any], T]) -> T:
        """Return the value stored under the literal `key`, or else store and return `compute()`.

        A value from a file is replaced on first use by `check(key, value)`, which raises if it is invalid.
        The functions of `_utils.validation` have that signature.
        """
        if key not in self._values:
            self._values[key] = compute()
        elif key in self._unchecked_keys:
            self._values[key] = check(key, self._values[key])
            self._unchecked_keys.remove(key)
        return self._values[key]

    def clear(self) -> None:
        """Discard all values, so that the default rules apply again."""
        self.set_state({})

    def includes(self, state: dict[str, Any]) -> bool:
        """Return whether each value of `state` is already stored, in which case nothing need be rebuilt."""
        return all(
            key in self._values
            and key not in self._unchecked_keys
            and type(value) is type(self._values[key])
            and np.array_equal(value, self._values[key])
            for key, value in state.items()
        )

    def get_state(self) -> dict[str, Any]:
        """Return the values by key."""
        return dict(self._values)

    def set_state(self, state: dict[str, Any]) -> None:
        """Replace all values. The owner must then rebuild everything that depends on them."""
        check_state(isinstance(state, dict), "the derived values are not a dict")
        self._values = dict(state)
        self._unchecked_keys = set(state)
