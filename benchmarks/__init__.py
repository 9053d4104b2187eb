"""Benchmarks: `asv` tracks commits, `comparisons` runs baselines, and `autobandit` measures regret growth."""
