"""Objects that can be reconstructed from their constructor parameters."""

import inspect
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

MAX_REPR_ITEMS = 6  # a longer array or tuple is abbreviated


def get_library_class(cls: type) -> type:
    """Return `cls` or its nearest ancestor in fastbandit, whose constructor signature is therefore known."""
    return next(base for base in cls.__mro__ if base.__module__.startswith("fastbandit."))


@cache
def _get_signature_parameters(cls: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(get_library_class(cls)).parameters


def get_parameter_names(cls: type) -> list[str]:
    """Return the names of the constructor parameters, except `rng`, whose effect is part of the state."""
    return [name for name in _get_signature_parameters(cls) if name != "rng"]


class ParameterMixin:
    """Provides `repr`, pickling and read-only parameters.

    A subclass stores each validated constructor argument in an attribute of the same name. One with mutable
    state also defines `_get_snapshot` and `__setstate__`.
    """

    def _get_parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in get_parameter_names(type(self))}

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = self.__dict__
        if name in attributes and name in get_parameter_names(type(self)) and value is not attributes[name]:
            raise AttributeError(f"{name} is fixed at construction; create a new {type(self).__name__}")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        cls: type = type(self)
        signature = _get_signature_parameters(cls)
        arguments = [
            f"{name}={_abbreviate_repr(value)}"
            for name, value in self._get_parameters().items()
            if isinstance(value, np.ndarray) or name not in signature or value != signature[name].default
        ]
        return f"{cls.__name__}({', '.join(arguments)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return ConstructorSpec.build, (ConstructorSpec.from_value(self),), get_snapshot(self)


def get_snapshot(value: Any) -> dict[str, Any] | None:
    """Return the mutable state of a library object, or None if it has none."""
    return value._get_snapshot() if hasattr(value, "_get_snapshot") else None


def _abbreviate_repr(value: Any) -> str:
    if isinstance(value, np.ndarray):
        shape = " x ".join(map(str, value.shape))
        return str(value.tolist()) if value.size <= MAX_REPR_ITEMS else f"<array {shape}>"
    return reprlib.repr(value) if isinstance(value, tuple) and len(value) > MAX_REPR_ITEMS else repr(value)


@dataclass(frozen=True)
class ConstructorSpec:
    """A class and its constructor arguments, without the state that an instance has acquired since."""

    cls: type
    parameters: dict[str, Any]

    @staticmethod
    def from_value(value: Any) -> Any:
        """Return the spec of `value`, recursively, or `value` itself if it cannot be reconstructed.

        An instance of a user's subclass can be reconstructed only if a snapshot restores its attributes.
        """
        cls = type(value)
        if isinstance(value, ParameterMixin) and (
            get_library_class(cls) is cls or hasattr(value, "_get_snapshot")
        ):
            parameters = value._get_parameters().items()
            return ConstructorSpec(cls, {name: ConstructorSpec.from_value(item) for name, item in parameters})
        return tuple(map(ConstructorSpec.from_value, value)) if isinstance(value, tuple) else value

    def build(self) -> Any:
        """Return a new instance in its initial state."""
        # The arguments of a user's own constructor are unknown, so only the library's constructor runs.
        instance = self.cls.__new__(self.cls)  # type: ignore[call-overload]
        arguments = {name: _build_argument(value) for name, value in self.parameters.items()}
        get_library_class(self.cls).__init__(instance, **arguments)  # type: ignore[misc]
        return instance


def _build_argument(value: Any) -> Any:
    if isinstance(value, ConstructorSpec):
        return value.build()
    return tuple(map(_build_argument, value)) if isinstance(value, tuple) else value
