"""The `fastbandit` command."""

from fastbandit.cli._main import main

__all__ = ["main"]
