"""Environments with known parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._environment.environment import Environment
from fastbandit._spaces.box import Box
from fastbandit._utils.validation import check_scalar
from fastbandit.noise import Gaussian, Noise

type NoiseLike = Noise | float | None


def as_noise(noise: NoiseLike) -> Noise | None:
    """Return `noise` as a distribution or None. A number is the standard deviation of Gaussian noise."""
    if noise is None or isinstance(noise, Noise):
        return noise
    return Gaussian(check_scalar("noise", noise, at_least=0))


class Problem(Environment):
    """An environment on a box, with a known maximizer.

    Parameters
    ----------
    box : Box
        The action space.
    mean : callable
        The mean reward of an action.
    argmax : array_like of shape (dim,)
        A maximizer of `mean`. Its mean reward becomes ``best``.
    noise : float, fastbandit.noise.Noise or None
        The reward noise. A float is the standard deviation of Gaussian noise.
    **facts
        The known parameters of `mean`.

    Attributes
    ----------
    argmax : ndarray of shape (dim,)
        The maximizer.
    facts : dict
        The known parameters, under the names that policies take. Every built-in problem has
        ``reward_range``, which bounds the mean reward. Some also have ``alpha`` and ``holder_constant``, or
        ``kernel`` and ``norm_bound``.

    Examples
    --------
    >>> import fastbandit as fb
    >>> problem = fb.problems.cusp()
    >>> problem.argmax, problem.best, problem.facts
    (array([0.3]), 1.0, {'reward_range': (0.0, 1.0)})
    """

    def __init__(
        self, box: Box, mean: Callable[[Any], float], argmax: ArrayLike, noise: NoiseLike, **facts: Any
    ) -> None:
        self.argmax = np.array(argmax, float)
        self.facts = facts
        super().__init__(box, mean=mean, best=mean(self.argmax), noise=as_noise(noise))
