"""Adapters for other libraries: `fastbandit.integrations.optuna` and `fastbandit.integrations.scipy`."""

import importlib
from types import ModuleType

# A `lazy import` would make `help` and `inspect.getmembers` fail where an extra is not installed.
_LAZY_SUBMODULES = ("optuna", "scipy")


def __getattr__(name: str) -> ModuleType:
    if name not in _LAZY_SUBMODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
