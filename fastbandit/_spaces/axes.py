"""The axes of a `Box`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from fastbandit._core.interface.domain import AxisKind
from fastbandit._serialization.registry import register
from fastbandit._utils.validation import check_integer, check_interval

MAX_INTEGER_BOUND = 10**12  # the mapping to the unit interval and back stays exact


class Axis(ABC):
    """One dimension of a `Box`, whose coordinate is a float from `low` to `high`.

    Other modules use only this interface, and never test for a subclass.
    """

    low: float
    high: float

    @property
    @abstractmethod
    def is_log(self) -> bool:
        """Whether policies work on the logarithm of the coordinate."""

    @property
    @abstractmethod
    def value_count(self) -> int | None:
        """The number of distinct values, or None if the axis is continuous."""

    @property
    def is_discrete(self) -> bool:
        """Whether the axis has finitely many values."""
        return self.value_count is not None

    @property
    @abstractmethod
    def _kind(self) -> AxisKind:
        """How the compiled domain maps the axis to the unit interval."""

    @abstractmethod
    def get_fingerprint(self) -> str:
        """Return the string that identifies the axis in a checkpoint. It is part of the file format."""

    @abstractmethod
    def _validate(self, name: str) -> Axis:
        """Return a copy with fields of canonical types, or raise an error that calls the axis `name`."""

    @abstractmethod
    def _get_parameters(self) -> dict[str, Any]:
        """Return the constructor arguments under their keys in saved files."""


@register("Real", "axis")
@dataclass(frozen=True)
class Real(Axis):
    """A continuous axis of a `Box`.

    Parameters
    ----------
    low, high : float
        The inclusive bounds, with ``low < high``.
    log : bool, default=False
        Whether policies work on the logarithm of the value. It requires ``low > 0``.
    """

    low: float
    high: float
    log: bool = False

    @property
    def is_log(self) -> bool:
        return self.log

    @property
    def value_count(self) -> None:
        return None

    @property
    def _kind(self) -> AxisKind:
        return AxisKind.LOG_REAL if self.log else AxisKind.REAL

    def get_fingerprint(self) -> str:
        return f"Real(low={self.low!r}, high={self.high!r}, log={self.log!r})"

    def _validate(self, name: str) -> Real:
        low, high = check_interval(name, (self.low, self.high))
        if self.log and low <= 0:
            raise ValueError(f"{name} has log=True, so low must be above 0; got low={low}")
        return Real(low, high, bool(self.log))

    def _get_parameters(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high, "log": self.log}


@register("Integer", "axis")
@dataclass(frozen=True)
class Integer(Axis):
    """An integer axis of a `Box`.

    Parameters
    ----------
    low, high : int
        The inclusive bounds, with ``low < high`` and absolute values of at most 10**12.
    """

    low: int
    high: int

    @property
    def is_log(self) -> bool:
        return False

    @property
    def value_count(self) -> int:
        return self.high - self.low + 1

    @property
    def _kind(self) -> AxisKind:
        return AxisKind.INTEGER

    def get_fingerprint(self) -> str:
        return f"Integer(low={self.low!r}, high={self.high!r})"

    def _validate(self, name: str) -> Integer:
        low, high = (
            check_integer(name, bound, at_least=-MAX_INTEGER_BOUND, at_most=MAX_INTEGER_BOUND)
            for bound in (self.low, self.high)
        )
        check_interval(name, (low, high))
        return Integer(low, high)

    def _get_parameters(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high}


def check_axis(name: str, axis: Any) -> Axis:
    """Return a validated axis. A pair (low, high) stands for `Real`."""
    return axis._validate(name) if isinstance(axis, Axis) else Real(*check_interval(name, axis))
