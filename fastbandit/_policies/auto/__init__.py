"""`AutoBandit`: Bayesian optimization with local Gaussian processes. See docs/algorithms/auto.md.

All modules but `policy` and `planner` work in the unit cube. Notation: d is the number of axes, n the number
of distinct actions in a model, m the number of inducing points, and k the number of candidates.
"""
