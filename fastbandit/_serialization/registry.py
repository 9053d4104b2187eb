"""The classes that saved files and experiment files may name.

Each class registers a literal name where it is defined, so renaming or moving the class does not affect
files. Importing any submodule first imports `fastbandit`, which completes the registry.
"""

from collections.abc import Callable
from typing import Literal

type Category = Literal[
    "policy", "internal_policy", "space", "axis", "confidence", "noise", "kernel", "loss", "link", "tail"
]

_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}
_CATEGORIES: dict[str, Category] = {}


def register[ClassT: type](name: str, category: Category) -> Callable[[ClassT], ClassT]:
    """Return a class decorator that registers `name`. A released name can change only with a migration."""

    def register_class(cls: ClassT) -> ClassT:
        _CLASSES[name] = cls
        _NAMES[cls] = name
        _CATEGORIES[name] = category
        return cls

    return register_class


def get_class(name: str) -> type:
    """Return the class that is registered as `name`."""
    return _CLASSES[name]


def get_registered_name(cls: type) -> str | None:
    """Return the name of exactly this class, or None. A subclass does not inherit the registration."""
    return _NAMES.get(cls)


def get_classes(*categories: Category) -> dict[str, type]:
    """Return the classes by name, in the order of `categories` and alphabetically within each."""
    names = sorted(_CLASSES, key=str.lower)
    return {
        name: _CLASSES[name] for category in categories for name in names if _CATEGORIES[name] == category
    }


def get_policies() -> dict[str, type]:
    """Return the public policies by name."""
    return get_classes("policy")


def get_components() -> dict[str, type]:
    """Return the classes, other than policies and spaces, that can be arguments of a policy or a problem."""
    return get_classes("axis", "confidence", "noise", "kernel", "loss", "link", "tail")
