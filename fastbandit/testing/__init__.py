"""Conformance checks for built-in and user-defined policies."""

from fastbandit.testing._checks import check_policy

__all__ = ["check_policy"]
