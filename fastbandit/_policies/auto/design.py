"""The space-filling design, and the fallback that it supports. Neither depends on a surrogate.

Together they give the guarantee of sublinear regret in docs/algorithms/auto.md.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbandit._policies.auto.config import CONFIG
from fastbandit._typing import FloatArray
from fastbandit._utils.low_discrepancy import compute_hybrid_generator, make_kronecker_points


def get_initial_design_size(dim: int) -> int:
    return 1 + CONFIG.initial_design_offset + 2 * dim


def get_design_size(round_count: int, dim: int) -> int:
    """Return the number of design points that are due after `round_count` rounds."""
    root = round_count ** (1 / 3)
    late_count = min(CONFIG.late_design_rate * round_count, CONFIG.max_design_rate * root)
    return get_initial_design_size(dim) + int(CONFIG.early_design_rate * root / dim + late_count)


def make_design_points(shift: FloatArray, start: int, stop: int) -> FloatArray:
    """Return points `start` to `stop` of the design: the center of the cube, then a Kronecker sequence."""
    generator = compute_hybrid_generator(len(shift))
    points = make_kronecker_points(generator, max(stop - start, 0), shift=shift, start=start)
    if start == 0:
        points[:1] = 0.5
    return points


class Fallback(NamedTuple):
    """The dyadic cell of the design with the highest lower confidence bound."""

    lower_bound: float
    members: NDArray[np.bool_]  # which design points are in the cell
    reward_floor: float  # rewards are clipped here before they are compared with the bound


def find_fallback(points: FloatArray, rewards: FloatArray, round_count: int) -> Fallback | None:
    """Return None while the design is too small to give a bound."""
    count, dim = points.shape
    if count < CONFIG.min_fallback_design_size:
        return None
    offset = rewards.mean()
    centered = rewards - offset
    cells = np.zeros(count, np.intp)
    lower_bound = -math.inf
    members = np.zeros(count, bool)
    for level in range(int(math.log2(count))):
        halves = np.minimum(points[:, level % dim], 1 - 1e-16) * 2 ** (level // dim + 1)
        cells = 2 * cells + halves.astype(np.intp) % 2
        sizes = np.bincount(cells)[cells]
        means = np.bincount(cells, centered)[cells] / sizes
        # The cell's own variance keeps one outlier from raising its bound.
        variances = np.maximum(np.bincount(cells, centered**2)[cells] / sizes - means**2, centered.var())
        bounds = offset + means - math.log(count) * np.sqrt(variances / sizes)
        bounds[sizes < CONFIG.min_fallback_cell_size] = -math.inf
        if bounds.max() > lower_bound:
            lower_bound = float(bounds.max())
            members = cells == cells[bounds.argmax()]
    return Fallback(lower_bound, members, lower_bound - float(rewards.std()) * math.log(round_count))
