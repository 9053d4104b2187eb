"""Numerical derivatives, as references for analytic ones."""


def differentiate(function, z, step=1e-6):
    """Return the central difference of `function` at `z`."""
    return (function(z + step) - function(z - step)) / (2 * step)
