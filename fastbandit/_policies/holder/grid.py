"""How UCB-Meta divides a box: the number of bins, and the candidates within each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastbandit._core.common.limits import MAX_BYTES
from fastbandit._core.engines.holder.partition import BoxTiling
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray
from fastbandit._utils.validation import check_integer, check_memory_limit
from fastbandit.theory import _compute_taylor_degree

MAX_CANDIDATES = 2**16
MAX_CORNER_DIM = 8
MAX_TERMS = 512
GRID_BUDGET = 256  # candidates in a bin, unless the degree needs more or the user asks for more
NOISE_COST = 12.0  # of exploring, relative to misspecification; measured, as docs/holder.md describes


def terms_of(dim: int, degree: int) -> int:
    return math.comb(dim + degree, degree)


def printed_bins(dim: int, alpha: float, horizon: int) -> int:
    """Bins along each axis in Algorithm 2."""
    if horizon <= 2:
        return 1
    bins = max(1, round((horizon / math.log(horizon) ** 2) ** (1 / (dim + 2 * alpha))))
    return bins if bins**dim <= horizon else bins - 1


def balanced_bins(
    dim: int, alpha: float, holder_constant: float, noise: float, spread: float, horizon: int, grid: int
) -> int:
    """Bins along each axis that balance the costs of first visits, noise and misspecification."""
    terms = terms_of(dim, _compute_taylor_degree(alpha))
    most = min(horizon / terms, MAX_BYTES / 32 / floats_per_bin(terms, grid**dim))
    top = max(1, most ** (1 / dim))
    options = np.floor(10.0 ** (np.arange(256) * (np.log10(top) / 255)))  # a quick `geomspace`
    options[-1] = math.floor(top)
    unknowns = terms * options**dim
    cost = (
        spread * unknowns
        + NOISE_COST * noise * np.sqrt(unknowns * horizon)
        + holder_constant * (2 * options) ** -alpha * horizon
    )
    return int(options[np.argmin(cost)])


def relaxes(dim: int, degree: int) -> bool:
    """Whether a bin has too many corners to try, so that they are searched through a relaxation."""
    return degree == 1 and dim > MAX_CORNER_DIM


def fewest_nodes(dim: int, degree: int) -> int:
    """Candidates along each axis: the centre for a constant, the ends for a line, and so on."""
    return 1 if relaxes(dim, degree) else degree + 1


def balanced_nodes(dim: int, degree: int, bins: int, noise: float, spread: float, horizon: int) -> int:
    """Enough candidates along each axis that missing a curved peak costs less than the noise does."""
    if degree < 2:
        return fewest_nodes(dim, degree)
    per_round = max(noise / spread, 1e-6) * math.sqrt(terms_of(dim, degree) * float(bins) ** dim / horizon)
    wanted = 1 + math.ceil(2 / (bins * math.sqrt(per_round)))
    return max(fewest_nodes(dim, degree), min(wanted, int(GRID_BUDGET ** (1 / dim) + 1e-9)))


def corner_norm(dim: int, degree: int) -> float:
    """The features are longest at a corner, where the Legendre polynomial of order k is sqrt(2k + 1)."""
    squares = one_axis = np.arange(1.0, 2 * degree + 2, 2)
    for _ in range(dim - 1):
        squares = np.convolve(squares, one_axis)[: degree + 1]
    return math.sqrt(squares.sum())


def floats_per_bin(terms: int, candidates: int) -> int:
    return terms * (terms + 1) + 3 * candidates + 24


def check_counts(bins: Any, dim: int) -> tuple[int, ...]:
    counts = tuple(bins) if np.ndim(bins) == 1 else (bins,) * dim
    if len(counts) != dim:
        raise ValueError(f"bins must be one number, or one for each of the {dim} axes; got {bins!r}")
    return tuple(check_integer("bins", count) for count in counts)


def check_size(dim: int, degree: int, nodes: int) -> None:
    if nodes**dim > MAX_CANDIDATES or terms_of(dim, degree) > MAX_TERMS:
        raise ValueError(
            f"polynomials of degree {degree} in {dim} dimensions need {nodes}^{dim} candidates and "
            f"{terms_of(dim, degree)} terms in a bin; the limits are {MAX_CANDIDATES} and {MAX_TERMS}. "
            "Lower alpha or grid, or use AutoBandit"
        )


class Layout:
    """Bins along each axis of the unit cube.

    An integer axis is cut between integers, into bins of equal length of which the last may overlap its
    neighbour, and its candidates are integers.
    """

    def __init__(self, box: Box, degree: int, bins: Sequence[int], nodes: int) -> None:
        check_size(box.dim, degree, nodes)
        self.box, self.degree = box, degree
        self.bins: list[int] = []
        self.pitch: list[float] = []
        self.half_span: list[float] = []
        self.nodes: list[FloatArray] = []
        even = np.linspace(0, 1, nodes) if nodes > 1 else np.array([0.5])
        for axis, count in zip(box._axes, bins, strict=True):
            positions, pitch, span = even, 1 / count, 1 / count
            if values := axis.value_count:
                length = -(-values // count)
                count, pitch, span = -(-values // length), length / values, (length - 1) / values
                steps = np.unique(np.round(positions * (length - 1)))
                positions = steps / (length - 1) if length > 1 else np.array([0.5])
            self.bins.append(count)
            self.pitch.append(pitch)
            self.half_span.append(span / 2)
            self.nodes.append(2 * positions - 1)
        self.count = math.prod(self.bins)
        self.terms = terms_of(box.dim, degree)
        floats = self.count * (box.dim + floats_per_bin(self.terms, math.prod(map(len, self.nodes))))
        check_memory_limit(f"bins={self.bins}", floats, "use fewer bins")

    def tiling(self, only: int | None) -> BoxTiling:
        """Of every bin, or of `only` one."""
        if only is not None:
            only = check_integer("bin_index", only, at_least=0, at_most=self.count - 1)
        return BoxTiling(
            self.box._domain, self.degree, self.bins, self.pitch, self.half_span, self.nodes, only
        )

    def grid_distance(self) -> float:
        """The farthest that an action can be from its nearest candidate, in the sup norm."""
        gaps = [np.diff(nodes).max(initial=0) for nodes in self.nodes]
        return float(np.max(np.multiply(gaps, self.half_span))) / 2

    def monomial_roots(self, tiling: BoxTiling) -> FloatArray:
        """For each bin, the matrix that turns its Legendre features into monomials on the unit cube.

        Starting from it is the same as starting from A = I with the thesis's own features.
        """
        points = np.asarray(tiling.centres)[:, None] + np.asarray(tiling.offsets)
        monomials = np.prod(points[:, :, None] ** np.asarray(tiling.powers), axis=-1)
        return np.swapaxes(np.linalg.pinv(tiling.features) @ monomials, 1, 2)
