"""Confidence sequences for M-estimators, built from a loss, a link and a tail condition."""
