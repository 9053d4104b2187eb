"""Simulated systems that policies interact with."""
