"""Three tracks on the 24 BBOB functions of COCO (Hansen et al., 2021), with added noise, on the unit cube.

A point's *gap* is the function's value there less its minimum. The constants of `AutoBandit` were chosen on
instances 2 to 15, and not on instance 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc
lazy from cocoex import BareProblem

FUNCTIONS = range(1, 25)
GAP_RESOLUTION = 0.1  # a tenth of the noise at the optimum, below which all gaps score the same


class Task:
    """One run on one function."""

    def __init__(self, function, dim, instance):
        self.problem = BareProblem("bbob", function, dim, instance)
        self.rng = np.random.default_rng([function, dim, instance])

    def compute_gap(self, point):
        return max(self.problem(10 * np.asarray(point, float) - 5) - self.problem.best_value(), 0.0)


class SimpleRegretTask(Task):
    """The reward is minus the gap, with noise of standard deviation 1 + gap / 10."""

    regret = "simple"

    def draw_reward(self, point):
        gap = self.compute_gap(point)
        return self.rng.normal(-gap, 1 + gap / 10)

    def compute_score(self, recommendation):
        return max(self.compute_gap(recommendation), GAP_RESOLUTION)


class CumulativeRegretTask(Task):
    """The mean reward is 1 at the optimum and 1/2 at the median gap, with noise of standard deviation 0.1."""

    regret = "cumulative"

    def __init__(self, function, dim, instance):
        super().__init__(function, dim, instance)
        self.median_gap = np.median([self.compute_gap(point) for point in qmc.Sobol(dim, rng=0).random(256)])
        self.total_regret = 0.0

    def draw_reward(self, point):
        mean = 1 / (1 + self.compute_gap(point) / self.median_gap)
        self.total_regret += 1 - mean
        return self.rng.normal(mean, 0.1)

    def compute_score(self, recommendation):
        return self.total_regret


class Track(NamedTuple):
    task_class: type[SimpleRegretTask | CumulativeRegretTask]
    get_horizon: Callable[[int], int]
    dims: tuple[int, ...]
    baseline: str  # the best of the libraries that were tried on this track


TRACKS = {
    "short": Track(SimpleRegretTask, lambda dim: 40 * dim, (2, 5, 10), "PyBADS"),
    "long": Track(SimpleRegretTask, lambda dim: 1000 * dim, (2, 5, 10, 20), "CMA-ES, 5x population"),
    "cumulative": Track(CumulativeRegretTask, lambda dim: 10_000, (2, 5, 10, 20), "CMA-ES, 5x population"),
}
