"""Confidence ellipsoids, with their links, losses and tails."""
