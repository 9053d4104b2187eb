"""A reference implementation of the normalization in log-barrier mirror descent."""

import numpy as np
from scipy.optimize import brentq


def normalize_inverse_weights(inverse_weights, rates):
    """Return `inverse_weights - rates * shift`, with the shift that makes the weights sum to 1."""
    max_shift = min((inverse_weights - 1) / rates)
    shift = brentq(lambda x: np.sum(1 / (inverse_weights - rates * x)) - 1, -1e-9, max_shift, xtol=1e-15)
    return inverse_weights - rates * shift
