"""Misspecified linear UCB on a partition of the space."""
