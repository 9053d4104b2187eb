"""A simulated system that policies interact with."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.simulation.noise import NoiseSampler, ZeroNoiseSampler
from fastbandit._core.simulation.reward_models import (
    PooledArmsModel,
    RewardModel,
    SampledArmsModel,
    TabularRewardModel,
)
from fastbandit._environment.objective import CompiledMean, is_compiled, make_reward_model
from fastbandit._spaces.base import Space, check_space
from fastbandit._typing import FloatArray
from fastbandit._utils.validation import check_array, check_scalar
from fastbandit.noise import Noise

type ArmSetSampler = Callable[[np.random.Generator], ArrayLike]


class Environment:
    """An action space, the mean reward of each action, and the distribution of rewards around the means.

    Parameters
    ----------
    space : Box or Arms
        The action space.
    mean : callable or array_like of shape (arm_count,)
        A function from an action to its mean reward, or the mean reward of each fixed arm. An ``@njit``
        function is called without the interpreter, and always receives a float64 array.
    best : float, "auto" or None, default="auto"
        The largest mean reward, from which regret is measured. With "auto" it is computed on arms, and
        unknown on a box. If it is unknown or None, runs record only the reward.
    noise : fastbandit.noise.Noise or None, default=None
        The reward distribution. With None, the reward is the value of `mean`.
    offers : array_like of shape (set_count, arm_count, dim) or callable, optional
        The per-round arm sets, which time-varying arms require and no other space accepts. An array is used
        cyclically. A function takes a NumPy generator and returns features of shape (arm_count, dim).

    Attributes
    ----------
    best : float or None
        The largest mean reward; None if it is unknown or varies by round.
    measures_regret : bool
        Whether runs record regret.

    Examples
    --------
    >>> import fastbandit as fb
    >>> arms = fb.Arms([[1, 0], [0, 1]])
    >>> env = fb.Environment(arms, mean=[0.25, 0.75], noise=fb.noise.Bernoulli())
    >>> env.best
    0.75
    """

    def __init__(
        self,
        space: Space,
        *,
        mean: Callable[[Any], float] | ArrayLike,
        best: float | Literal["auto"] | None = "auto",
        noise: Noise | None = None,
        offers: ArmSetSampler | ArrayLike | None = None,
    ) -> None:
        self.space = check_space(space)
        if not isinstance(noise, Noise | None):
            raise TypeError(
                f"noise must be one of fastbandit.noise, such as Gaussian(0.1), got {noise!r:.200}"
            )
        self.noise = noise
        if not callable(mean) and not space.arm_count:
            raise TypeError(f"mean must be a function of the action, got {mean!r:.200}")
        self.mean: Any = mean if callable(mean) else check_array("mean", mean, space.arm_count)

        if (offers is None) == space.has_varying_arms:
            raise TypeError(
                "offers must be given for Arms(dim=...), and for no other space; "
                f"got offers of type {type(offers).__name__} for {space!r}"
            )
        self.offers: Any = offers
        if offers is not None and not callable(offers):
            self.offers = check_array("offers", offers, None, None, space.dim)
            self._tabulate_pool(self.offers)

        is_best_automatic = isinstance(best, str) and best == "auto"
        self.best = None if is_best_automatic or best is None else check_scalar("best", best)
        self.measures_regret = self.best is not None or (is_best_automatic and space.has_arms)
        if self.best is not None and space.has_varying_arms:
            raise TypeError(f"best is computed for each round's offers, got {best=}; omit it")
        self._arm_means = self.mean if isinstance(self.mean, np.ndarray) else None
        if is_best_automatic and (points := space._fixed_points) is not None:
            means = self._compute_means(points) if self._arm_means is None else self._arm_means
            self.best = float(means.max())
            if isinstance(mean, CompiledMean):  # a user's function may be random or have side effects
                self._arm_means = means

    def _compute_means(self, points: FloatArray) -> FloatArray:
        """Evaluate the function `mean` at each row of `points`, and validate the values."""
        model = make_reward_model(self.mean, self.space, math.nan)
        return check_array("mean", model.compute_means(points), len(points))

    def _tabulate_pool(self, pool: FloatArray) -> None:
        """Precompute the mean of each arm in `pool`, and the largest mean and norm of each arm set."""
        features = self.space._domain.to_arm_features(pool.reshape(-1, self.space.dim))
        self._pool_means = self._compute_means(features).reshape(pool.shape[:2])
        self._pool_best_means = self._pool_means.max(axis=1)
        self._pool_max_norms = np.sqrt(np.einsum("ijk,ijk->ij", pool, pool).max(axis=1))

    @property
    def _requires_gil(self) -> bool:
        """Whether each round calls a Python function of the user."""
        if self.offers is not None:
            return callable(self.offers)
        return callable(self.mean) and not is_compiled(self.mean)

    def _make_reward_model(self, arm_set_rng: np.random.Generator) -> RewardModel:
        """Return a new reward model for one run. A function `offers` draws from `arm_set_rng`."""
        best_mean = self.best or 0.0  # an unknown value is not reported, but saved state cannot hold NaN
        if self._arm_means is not None:
            return TabularRewardModel(self._arm_means, best_mean)
        if isinstance(self.offers, np.ndarray):
            return PooledArmsModel(self.offers, self._pool_means, self._pool_best_means, self._pool_max_norms)
        model = make_reward_model(self.mean, self.space, best_mean)
        if self.offers is None:
            return model
        return SampledArmsModel(self.offers, arm_set_rng, model, self.space._domain)

    def _make_noise_sampler(self) -> NoiseSampler:
        return ZeroNoiseSampler() if self.noise is None else self.noise._make_sampler()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.space!r}, best={self.best}, noise={self.noise!r})"
