"""Kernels and the Gaussian process posterior."""
