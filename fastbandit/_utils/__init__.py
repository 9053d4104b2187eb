"""Argument validation and other helpers that depend on no policy or space."""
