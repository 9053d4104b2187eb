"""Imports of optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Make a failed import in the block name the `extra` that installs the missing package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed; install fastbandit's '{extra}' extra "
            f'(in a clone: pip install ".[{extra}]")',
            name=error.name,
        ) from None
