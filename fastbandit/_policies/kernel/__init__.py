"""Policies for functions in a reproducing kernel Hilbert space."""
