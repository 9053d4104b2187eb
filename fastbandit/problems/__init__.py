"""Environments whose optimal mean reward is known, so that regret can be measured.

The synthetic test functions, such as `branin`, are costs to minimize in the literature. Here each is negated
and scaled to a mean reward in [0, 1], with maximum 1.
"""

from fastbandit.problems._base import Problem
from fastbandit.problems._bumps import bump, hidden_bump
from fastbandit.problems._holder import random_holder
from fastbandit.problems._linear import random_linear
from fastbandit.problems._rkhs import random_rkhs
from fastbandit.problems._synthetic import (
    ackley,
    branin,
    cusp,
    forrester,
    garland,
    hartmann3,
    hartmann6,
    himmelblau,
    rastrigin,
    two_sines,
)

__all__ = [
    "Problem",
    "ackley",
    "branin",
    "bump",
    "cusp",
    "forrester",
    "garland",
    "hartmann3",
    "hartmann6",
    "hidden_bump",
    "himmelblau",
    "random_holder",
    "random_linear",
    "random_rkhs",
    "rastrigin",
    "two_sines",
]
