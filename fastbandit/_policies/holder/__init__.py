"""Policies for Hölder-smooth functions."""
