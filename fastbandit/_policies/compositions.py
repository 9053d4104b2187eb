"""Masters that build their own bases, with the grids and learning rates of Liu (2025).

Notation: d is the dimension, N the horizon in pulls, and T = N // 2 the number of Corral's pairs of pulls.
See `docs/algorithms/selection.md`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastbandit._confidence.radius import check_radius
from fastbandit._core.engines.selection.base import MasterEngine
from fastbandit._core.engines.selection.corral import CorralEngine
from fastbandit._policies.base import Policy
from fastbandit._policies.doubling import Doubling
from fastbandit._policies.holder.grid import (
    check_bin_counts,
    compute_default_bin_count,
    compute_published_bin_count,
    count_features,
)
from fastbandit._policies.holder.ucb_meta import SingleBinUCB, UCBMeta, check_holder_parameters
from fastbandit._policies.kernel.gp_ucb import GPUCB
from fastbandit._policies.kernel.sup_kernel_ucb import SupKernelUCB
from fastbandit._policies.selection.balancing import build_rbbe_engine, build_regret_balancing_engine
from fastbandit._policies.selection.base import Master
from fastbandit._policies.selection.corral import build_corral_engine, check_learning_rate, count_pull_pairs
from fastbandit._serialization.registry import register
from fastbandit._spaces.box import Box, check_box
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import (
    check_array,
    check_integer,
    check_interval,
    check_option,
    check_positive,
    check_probability,
    check_scalar,
)
from fastbandit.kernels import LengthScale, Matern
from fastbandit.theory import _compute_matern_holder_parameters, _compute_taylor_degree, minimax_exponent

MAX_CORRALLED_BINS = 4096  # also caps the default number of bins, and so affects actions
MAX_SMOOTHNESS = 32  # the limit on alpha and nu

# Heuristic parameters of AdaptiveMatern. All affect actions.
GP_UCB_SWITCHING = 1.2
SUP_KERNEL_FIRST_EPOCH = 64
REGRET_BOUND_FACTOR = 2.0  # times the norm bound, it is the largest possible regret of one round


@register("CorralMeta", "policy")
class CorralMeta(Master[CorralEngine]):
    """Corral over the bins of a box, with misspecified linear UCB on local polynomials in each bin.

    It makes the assumptions of `UCBMeta`, but selects the bin by mirror descent instead of by its UCB index.

    Parameters
    ----------
    space : Box
        The action space.
    alpha, holder_constant : float
        The mean reward is within ``holder_constant * distance ** alpha`` of each of its Taylor polynomials.
        Distance is in the sup norm, with every axis mapped to [0, 1].
    noise : float
        The sub-Gaussian scale of the rewards.
    reward_range : (float, float)
        Bounds on the mean reward.
    horizon : int
        The number of pulls to plan for.
    bins : int or sequence of int, optional
        The number of bins along every axis, or along each; at most 4,096 in all. The default balances the
        approximation error against the master's regret.
    learning_rate : float, optional
        Corral's initial learning rate. The default is ``sqrt(bin_count / (horizon // 2))``, divided by the
        number of polynomial features.
    delta : float, default=0.05
        The failure probability of the confidence bounds.
    radius : {"tight", "published"} or float, default="tight"
        As for `UCBMeta`. "published" also selects the published number of bins.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the master and its bases.

    References
    ----------
    Y. Liu, "Advancing Bandit Optimization for Generalized Structures", CMU-ML-25-113, 2025, Theorem 6.

    Examples
    --------
    >>> import fastbandit as fb
    >>> policy = fb.CorralMeta(
    ...     fb.Box([(0, 1), (0, 1)]), alpha=2, holder_constant=4, noise=0.1, reward_range=(0, 1),
    ...     horizon=1000, bins=3, rng=0,
    ... )
    >>> policy.tell(policy.ask(), 0.5)
    >>> policy.weights.shape
    (9,)
    """

    __slots__ = ()
    space: Box

    def __init__(
        self,
        space: Box,
        *,
        alpha: float,
        holder_constant: float,
        noise: float,
        reward_range: tuple[float, float],
        horizon: int,
        bins: int | Sequence[int] | None = None,
        learning_rate: float | None = None,
        delta: float = 0.05,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        check_box(space)
        self.alpha, self.holder_constant, self.noise, self.reward_range, self.delta, self.radius = (
            check_holder_parameters(
                alpha=alpha,
                holder_constant=holder_constant,
                noise=noise,
                reward_range=reward_range,
                delta=delta,
                radius=radius,
            )
        )
        self.horizon = check_integer("horizon", horizon)
        self.bins = None if bins is None else check_bin_counts(bins, space.dim)
        self.learning_rate = check_learning_rate(learning_rate)
        super().__init__(space, rng=rng, horizon=self.horizon)

    def _compute_default_bin_count(self) -> int:
        """Return the number of bins along each axis."""
        dim = self.space.dim
        if self.radius == "published":
            return compute_published_bin_count(dim, self.alpha, self._horizon or self.horizon)
        low, high = self.reward_range
        range_width = high - low
        # Each bin adds as much to Corral's regret as it would to UCB-Meta's with noise of the whole range.
        noise = max(self.noise, range_width)
        bin_count = compute_default_bin_count(
            dim, self.alpha, self.holder_constant, noise, range_width, count_pull_pairs(self), 1
        )
        return min(bin_count, int(MAX_CORRALLED_BINS ** (1 / dim)))

    def _build_bases(self) -> tuple[Policy, ...]:
        bins = self.bins or self._derived.resolve("bins", self._compute_default_bin_count, check_integer)
        parameters = self._get_parameters() | {"horizon": self._horizon, "bins": bins, "rng": self.rng}
        del parameters["learning_rate"]
        first_base = SingleBinUCB(0, **parameters)
        base_count = math.prod(first_base.bin_counts)  # an integer axis can have fewer bins than requested
        if base_count > MAX_CORRALLED_BINS:
            raise ValueError(
                f"bins={bins} gives {base_count} bases, but the limit is {MAX_CORRALLED_BINS}; "
                "reduce bins, or use UCBMeta"
            )
        return first_base, *(SingleBinUCB(bin_index, **parameters) for bin_index in range(1, base_count))

    def _build_engine(self) -> CorralEngine:
        feature_count = count_features(self.space.dim, _compute_taylor_degree(self.alpha))
        return build_corral_engine(
            self,
            reward_range=self.reward_range,
            noise=self.noise,
            learning_rate=self.learning_rate,
            compute_default_rate=lambda pair_count: math.sqrt(len(self.bases) / pair_count) / feature_count,
        )


@register("AdaptiveHolder", "policy")
class AdaptiveHolder(Master[CorralEngine]):
    """Corral over `UCBMeta` at several Hölder exponents, for a function of unknown smoothness.

    There are ``floor(ln(horizon))`` exponents, evenly spaced up to `max_alpha`. The default learning rate
    is tuned to be minimax optimal at `max_alpha`, and gives sublinear regret at every lower exponent.

    Parameters
    ----------
    space : Box
        The action space.
    holder_constant : float
        As for `UCBMeta`. It must hold at the exponent of the grid that fits the function.
    noise : float
        The sub-Gaussian scale of the rewards.
    reward_range : (float, float)
        Bounds on the mean reward.
    horizon : int
        The number of pulls to plan for.
    max_alpha : float, default=2.0
        The largest exponent, at most 32.
    learning_rate : float, optional
        Corral's initial learning rate. The default is
        ``(horizon // 2) ** -minimax_exponent(max_alpha, dim) / dim``.
    delta : float, default=0.05
        The failure probability of each base's confidence bounds.
    radius : {"tight", "published"} or float, default="tight"
        As for `UCBMeta`.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the master and its bases.

    References
    ----------
    Y. Liu, "Advancing Bandit Optimization for Generalized Structures", CMU-ML-25-113, 2025, Theorem 8.

    Examples
    --------
    >>> import fastbandit as fb
    >>> policy = fb.AdaptiveHolder(
    ...     fb.Box([(0, 1)]), holder_constant=4, noise=0.1, reward_range=(0, 1), horizon=100, rng=0
    ... )
    >>> [base.alpha for base in policy.bases]
    [0.5, 1.0, 1.5, 2.0]
    """

    __slots__ = ()
    space: Box

    def __init__(
        self,
        space: Box,
        *,
        holder_constant: float,
        noise: float,
        reward_range: tuple[float, float],
        horizon: int,
        max_alpha: float = 2.0,
        learning_rate: float | None = None,
        delta: float = 0.05,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        self.holder_constant = check_scalar("holder_constant", holder_constant, at_least=0)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.reward_range = check_interval("reward_range", reward_range)
        self.horizon = check_integer("horizon", horizon)
        self.max_alpha = check_scalar("max_alpha", max_alpha, above=0, at_most=MAX_SMOOTHNESS)
        self.learning_rate = check_learning_rate(learning_rate)
        self.delta = check_probability("delta", delta)
        self.radius = check_radius(radius)
        super().__init__(check_box(space), rng=rng, horizon=self.horizon)

    def _compute_default_alphas(self) -> FloatArray:
        base_count = max(1, math.floor(math.log(self._horizon or self.horizon)))
        return self.max_alpha * (np.arange(1, base_count + 1) / base_count)

    def _build_bases(self) -> tuple[Policy, ...]:
        alphas = self._derived.resolve("alphas", self._compute_default_alphas, _check_vector)
        return tuple(
            UCBMeta(
                self.space,
                alpha=alpha,
                holder_constant=self.holder_constant,
                noise=self.noise,
                reward_range=self.reward_range,
                delta=self.delta,
                radius=self.radius,
                rng=self.rng,
            )
            for alpha in alphas
        )

    def _build_engine(self) -> CorralEngine:
        dim = self.space.dim
        exponent = minimax_exponent(self.max_alpha, dim)
        return build_corral_engine(
            self,
            reward_range=self.reward_range,
            noise=self.noise,
            learning_rate=self.learning_rate,
            compute_default_rate=lambda pair_count: pair_count**-exponent / dim,
        )


@register("AdaptiveMatern", "policy")
class AdaptiveMatern(Master[MasterEngine]):
    """A master over one base for each candidate Matérn space, for a function of unknown smoothness.

    Parameters
    ----------
    space : Box
        The action space.
    nus : sequence of float
        The smoothness of each candidate kernel, at most 32.
    norm_bounds : float or sequence of float
        One bound for all candidates, or one for each. Under at least one candidate kernel, the RKHS norm of
        the mean reward must be at most its bound.
    length_scale : float or sequence of float
        The length scale of the kernels, for every axis or for each.
    noise : float
        The sub-Gaussian scale of the rewards.
    horizon : int
        The number of pulls to plan for.
    master : {"corral", "rbbe", "balancing"}, default="corral"
        The algorithm of `Corral`, `RBBE` or `RegretBalancing`.
    base : {"ucb_meta", "sup_kernel", "gp_ucb"}, default="ucb_meta"
        `UCBMeta.for_matern`, `SupKernelUCB` inside `Doubling`, or `GPUCB` with ``switching=1.2``.
    target_nu : float, optional
        The smoothness at which Corral's default learning rate is minimax optimal. The default is
        ``max(nus)``.
    learning_rate : float, optional
        Corral's initial learning rate. The default is
        ``(horizon // 2) ** -minimax_exponent(target_nu, dim)``.
    bound_scale : float, default=1.0
        RBBE's candidate regret bounds are ``bound_scale * 2 * norm_bound * n ** minimax_exponent(nu, dim)``.
    delta : float, default=0.05
        The failure probability of the confidence bounds of the master and of each base.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the master and its bases.

    References
    ----------
    Y. Liu, "Advancing Bandit Optimization for Generalized Structures", CMU-ML-25-113, 2025, Theorems 18
    and 21.

    Examples
    --------
    >>> import fastbandit as fb
    >>> policy = fb.AdaptiveMatern(
    ...     fb.Box([(0, 1)]), nus=[0.5, 2.5], norm_bounds=1, length_scale=0.2, noise=0.1, horizon=1000,
    ...     master="balancing", base="gp_ucb", rng=0,
    ... )
    >>> [base.kernel.nu for base in policy.bases]
    [0.5, 2.5]
    """

    __slots__ = ()
    space: Box

    def __init__(
        self,
        space: Box,
        *,
        nus: Sequence[float],
        norm_bounds: float | Sequence[float],
        length_scale: LengthScale,
        noise: float,
        horizon: int,
        master: str = "corral",
        base: str = "ucb_meta",
        target_nu: float | None = None,
        learning_rate: float | None = None,
        bound_scale: float = 1.0,
        delta: float = 0.05,
        rng: Seed = None,
    ) -> None:
        self.nus = tuple(
            check_scalar("nus", nu, above=0, at_most=MAX_SMOOTHNESS) for nu in _check_vector("nus", nus)
        )
        bounds = [norm_bounds] * len(self.nus) if np.ndim(norm_bounds) == 0 else norm_bounds
        self.norm_bounds = tuple(
            check_positive("norm_bounds", bound)
            for bound in check_array("norm_bounds", bounds, len(self.nus))
        )
        self.length_scale = Matern(length_scale=length_scale).length_scale
        self.noise = check_scalar("noise", noise, at_least=0)
        self.horizon = check_integer("horizon", horizon)
        self.master = check_option("master", master, ("corral", "rbbe", "balancing"))
        self.base = check_option("base", base, ("ucb_meta", "sup_kernel", "gp_ucb"))
        self.target_nu = None if target_nu is None else check_positive("target_nu", target_nu)
        self.learning_rate = check_learning_rate(learning_rate)
        self.bound_scale = check_positive("bound_scale", bound_scale)
        self.delta = check_probability("delta", delta)
        super().__init__(check_box(space), rng=rng, horizon=self.horizon)

    def _build_bases(self) -> tuple[Policy, ...]:
        return tuple(map(self._build_base, range(len(self.nus))))

    def _build_base(self, index: int) -> Policy:
        norm_bound = self.norm_bounds[index]
        parameters: dict[str, Any] = {
            "kernel": Matern(self.nus[index], self.length_scale),
            "norm_bound": norm_bound,
            "noise": self.noise,
            "delta": self.delta,
            "rng": self.rng,
        }
        if self.base == "gp_ucb":
            switching = self._derived.resolve("switching", lambda: GP_UCB_SWITCHING, check_positive)
            return GPUCB(self.space, switching=switching, **parameters)
        if self.base == "sup_kernel":
            first_epoch = self._derived.resolve("first_epoch", lambda: SUP_KERNEL_FIRST_EPOCH, check_integer)
            policy = SupKernelUCB(self.space, horizon=1, **parameters)
            return Doubling(policy, first_epoch=first_epoch, rng=self.rng)
        alpha, unit_constant = self._derived.resolve(
            "holder_embeddings",
            self._compute_holder_embeddings,
            lambda name, value: check_array(name, value, len(self.nus), 2),
        )[index]
        return UCBMeta.for_matern(
            self.space, alpha=alpha, holder_constant=norm_bound * unit_constant, **parameters
        )

    def _compute_holder_embeddings(self) -> FloatArray:
        """Return the Hölder exponent and constant of each kernel's unit ball, of shape (len(nus), 2)."""
        lengths = self.space._kernel_lengths
        scaled_lengths = lengths * Matern(length_scale=self.length_scale)._compute_inverse_length_scales(
            self.space.dim
        )
        return np.array([_compute_matern_holder_parameters(nu, scaled_lengths) for nu in self.nus])

    def _build_engine(self) -> MasterEngine:
        dim = self.space.dim
        if self.master == "balancing":
            return build_regret_balancing_engine(self, noise=self.noise, delta=self.delta)
        if self.master == "rbbe":
            factor = self._derived.resolve("regret_bound_factor", lambda: REGRET_BOUND_FACTOR, check_positive)
            regret_bounds = [
                (factor * self.bound_scale * norm_bound, minimax_exponent(nu, dim))
                for nu, norm_bound in zip(self.nus, self.norm_bounds, strict=True)
            ]
            return build_rbbe_engine(self, noise=self.noise, delta=self.delta, regret_bounds=regret_bounds)
        max_abs_reward = max(self.norm_bounds)
        exponent = minimax_exponent(self.target_nu or max(self.nus), dim)
        return build_corral_engine(
            self,
            reward_range=(-max_abs_reward, max_abs_reward),
            noise=self.noise,
            learning_rate=self.learning_rate,
            compute_default_rate=lambda pair_count: pair_count**-exponent,
        )


def _check_vector(name: str, value: Any) -> FloatArray:
    return check_array(name, value, None)
