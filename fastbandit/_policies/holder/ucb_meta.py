"""UCB-Meta: misspecified linear UCB with polynomial features in each bin of a box."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from fastbandit._confidence.radius import check_radius, check_ridge
from fastbandit._confidence.regret_bounds import check_regret_bound_arguments
from fastbandit._core.engines.doubling import DoublingEngine
from fastbandit._core.engines.holder.engine import MisspecifiedEngine
from fastbandit._policies.doubling import Epoch, EpochSchedule
from fastbandit._policies.holder.grid import (
    GridSpec,
    check_bin_counts,
    check_bin_size,
    check_stored_counts,
    compute_default_bin_count,
    compute_default_grid_size,
    compute_max_feature_norm,
    compute_monomial_transforms,
    compute_published_bin_count,
    count_bins,
    count_candidates,
    get_min_grid_size,
    uses_corner_relaxation,
)
from fastbandit._policies.holder.local_model import LocalModel, check_flag, make_local_model
from fastbandit._policies.model_based import ModelBasedPolicy, Prediction
from fastbandit._serialization.derived_values import DerivedValues
from fastbandit._serialization.registry import register
from fastbandit._spaces.box import Box, check_box
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.parameters import get_parameter_names
from fastbandit._utils.validation import (
    check_integer,
    check_interval,
    check_positive,
    check_probability,
    check_scalar,
    check_type,
)
from fastbandit.kernels import Matern
from fastbandit.theory import _compute_matern_holder_parameters, _compute_taylor_degree

MAX_ALPHA = 32  # rejects arguments, and does not affect actions
# The length of the first epoch without a horizon. Both affect actions.
DEFAULT_FIRST_EPOCH = 64
PUBLISHED_FIRST_EPOCH = 1


class HolderParameters(NamedTuple):
    """The validated parameters that `UCBMeta` and `CorralMeta` share."""

    alpha: float
    holder_constant: float
    noise: float
    reward_range: tuple[float, float]
    delta: float
    radius: str | float


def check_holder_parameters(
    *, alpha: Any, holder_constant: Any, noise: Any, reward_range: Any, delta: Any, radius: Any
) -> HolderParameters:
    """Validate the parameters of the same names of `UCBMeta`."""
    return HolderParameters(
        alpha=check_scalar("alpha", alpha, above=0, at_most=MAX_ALPHA),
        holder_constant=check_scalar("holder_constant", holder_constant, at_least=0),
        noise=check_scalar("noise", noise, at_least=0),
        reward_range=check_interval("reward_range", reward_range),
        delta=check_probability("delta", delta),
        radius=check_radius(radius),
    )


class BinnedModel(NamedTuple):
    """The constants of UCB-Meta for one horizon."""

    grid_spec: GridSpec
    local_model: LocalModel
    discretization_error: float  # a bound on the gap between the best action and the best candidate


@register("UCBMeta", "policy")
class UCBMeta(ModelBasedPolicy[MisspecifiedEngine | DoublingEngine]):
    """UCB for a Hölder-smooth mean reward on a box.

    The policy partitions the box into bins, fits a polynomial in each, and selects the action with the
    highest upper confidence bound. See :doc:`/algorithms/holder`.

    Parameters
    ----------
    space : Box
        The action space.
    alpha : float
        The Hölder exponent, in (0, 32]. The polynomials have degree ``ceil(alpha) - 1``.
    holder_constant : float
        The mean reward is within ``holder_constant * distance ** alpha`` of each of its Taylor polynomials.
        The distance is in the sup norm, with every axis mapped to [0, 1].
    noise : float
        The sub-Gaussian scale of the rewards.
    reward_range : tuple of (float, float)
        Bounds on the mean reward. A noisy reward may lie outside them.
    horizon : int, optional
        The number of rounds to tune the bins for. Without it, the bins are refined in epochs that double in
        length.
    bins : int or sequence of int, optional
        The number of bins along every axis, or along each. The default balances the approximation error
        against the noise.
    grid : int, optional
        The number of candidate actions along each axis of a bin, at least ``ceil(alpha)``. For ``alpha > 2``,
        the default balances the discretization error against the noise.
    delta : float, default=0.05
        The probability that any confidence interval fails in any round.
    ridge : float, optional
        The regularization strength in each bin. The default minimizes the radius asymptotically, and is 1
        with ``radius="published"``.
    radius : {"tight", "published"} or float, default="tight"
        The confidence radius: from the method of mixtures, as published, or a constant without a guarantee.
        "published" also selects the published bin count, epsilon, features and epochs.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the tie-breaking.

    References
    ----------
    Y. Liu, Y. Wang and A. Singh, "Smooth bandit optimization: generalization to Hölder space", AISTATS, 2021.

    Yusha Liu, "Advancing Bandit Optimization for Generalized Structures", CMU-ML-25-113, 2025, Algorithm 2.

    Examples
    --------
    >>> import fastbandit as fb
    >>> box = fb.Box([(0, 1)])
    >>> env = fb.Environment(box, mean=lambda x: 1 - (x[0] - 0.3) ** 2, noise=fb.noise.Gaussian(0.01))
    >>> policy = fb.UCBMeta(box, alpha=2, holder_constant=1, noise=0.01, reward_range=(0, 1), rng=0)
    >>> run = fb.simulate(policy, env, 5000, rng=0)
    >>> bool(abs(policy.recommend().x[0] - 0.3) < 0.1)
    True
    """

    # With a horizon, the policy has a `_model`, and `_binned_engine` is its engine. Without one, its only
    # base is a UCBMeta whose horizon is the current epoch, and its engine restarts that base.
    __slots__ = ("_binned_engine", "_epoch_models", "_model")
    space: Box
    _base_policies: tuple[UCBMeta, ...]

    def __init__(
        self,
        space: Box,
        *,
        alpha: float,
        holder_constant: float,
        noise: float,
        reward_range: tuple[float, float],
        horizon: int | None = None,
        bins: int | Sequence[int] | None = None,
        grid: int | None = None,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        check_box(space, "MisspecifiedLinUCB")
        checked = check_holder_parameters(
            alpha=alpha,
            holder_constant=holder_constant,
            noise=noise,
            reward_range=reward_range,
            delta=delta,
            radius=radius,
        )
        self.alpha, self.holder_constant, self.noise, self.reward_range, self.delta, self.radius = checked
        self.horizon = None if horizon is None else check_integer("horizon", horizon)
        self.bins = None if bins is None else check_bin_counts(bins, space.dim)
        is_relaxed = uses_corner_relaxation(space.dim, self._degree)
        if grid is None and self._is_published and is_relaxed:
            grid = 2  # the published algorithm evaluates every corner
        self.grid = None if grid is None else check_integer("grid", grid, at_least=self._degree + 1)
        min_grid_size = self.grid or get_min_grid_size(self._degree, is_relaxed=is_relaxed)
        check_bin_size(self._degree, (min_grid_size,) * space.dim)
        self.ridge = check_ridge(ridge)
        self._epoch_models: dict[Epoch, BinnedModel] = {}
        super().__init__(space, rng=rng, horizon=self.horizon)

    @classmethod
    def for_matern(
        cls, space: Box, *, kernel: Matern, norm_bound: float, noise: float, **options: Any
    ) -> Self:
        """Create the policy for a mean reward of bounded norm in the RKHS of a Matérn kernel.

        Such a function is Hölder smooth, which determines `alpha`, `holder_constant` and `reward_range`.

        Parameters
        ----------
        space : Box
            The action space.
        kernel : fastbandit.kernels.Matern
            The kernel.
        norm_bound : float
            A bound on the RKHS norm of the mean reward.
        noise : float
            The sub-Gaussian scale of the rewards.
        **options
            Other arguments of `UCBMeta`. They take precedence over the three computed ones.

        Returns
        -------
        UCBMeta
            The new policy.

        References
        ----------
        Yusha Liu, "Advancing Bandit Optimization for Generalized Structures", CMU-ML-25-113, 2025,
        Theorem 17.

        Examples
        --------
        >>> import fastbandit as fb
        >>> kernel = fb.kernels.Matern(1.5, length_scale=0.3)
        >>> policy = fb.UCBMeta.for_matern(fb.Box([(0, 1)]), kernel=kernel, norm_bound=2, noise=0.1)
        >>> policy.alpha, policy.reward_range
        (1.5, (-2.0, 2.0))
        """
        check_box(space)
        check_type("kernel", kernel, Matern, "a fastbandit.kernels.Matern")
        bound = check_positive("norm_bound", norm_bound)
        scaled_lengths = space._kernel_lengths * kernel._compute_inverse_length_scales(space.dim)
        alpha, constant = _compute_matern_holder_parameters(kernel.nu, scaled_lengths)
        implied: dict[str, Any] = {
            "alpha": alpha,
            "holder_constant": bound * constant,
            "reward_range": (-bound, bound),
        }
        return cls(space, noise=noise, **implied | options)

    @property
    def bin_counts(self) -> tuple[int, ...]:
        """The current number of bins along each axis."""
        return self._epoch_policy._model.grid_spec.bin_counts

    @property
    def epsilon(self) -> float:
        """The current bound on the difference between the mean reward and a polynomial, within a bin."""
        return self._epoch_policy._model.local_model.epsilon

    @property
    def _epoch_policy(self) -> UCBMeta:
        return self._base_policies[0] if self._base_policies else self

    @property
    def _degree(self) -> int:
        return _compute_taylor_degree(self.alpha)

    @property
    def _range_width(self) -> float:
        return self.reward_range[1] - self.reward_range[0]

    @property
    def _is_published(self) -> bool:
        return self.radius == "published"

    @property
    def _schedule(self) -> EpochSchedule:
        default_length = PUBLISHED_FIRST_EPOCH if self._is_published else DEFAULT_FIRST_EPOCH
        first_length = self._derived.resolve("first_epoch", lambda: default_length, check_integer)
        return EpochSchedule(first_length, self._delta_fraction)

    def _get_bin_index(self) -> int | None:
        """Return the only bin that the policy selects actions from, or None if it uses all bins."""
        return None

    def _resolve_bin_counts(self, horizon: int, derived: DerivedValues, is_relaxed: bool) -> tuple[int, ...]:
        dim = self.space.dim
        if self.bins:
            return self.bins
        if self._is_published:
            return (compute_published_bin_count(dim, self.alpha, horizon),) * dim

        def compute_bin_counts() -> tuple[int, ...]:
            grid_size = self.grid or get_min_grid_size(self._degree, is_relaxed=is_relaxed)
            bin_count = compute_default_bin_count(
                dim, self.alpha, self.holder_constant, self.noise, self._range_width, horizon, grid_size
            )
            return (bin_count,) * dim

        check = partial(check_stored_counts, dim=dim, count_total=partial(count_bins, self.space))
        return derived.resolve("bin_counts", compute_bin_counts, check)

    def _resolve_grid_sizes(
        self, horizon: int, derived: DerivedValues, is_relaxed: bool, bin_counts: tuple[int, ...]
    ) -> tuple[int, ...]:
        dim = self.space.dim
        min_grid_size = get_min_grid_size(self._degree, is_relaxed=is_relaxed)
        if self.grid or is_relaxed:
            return (self.grid or min_grid_size,) * dim

        def compute_grid_sizes() -> tuple[int, ...]:
            grid_size = compute_default_grid_size(
                dim, self._degree, min(bin_counts), self.noise, self._range_width, horizon
            )
            return (grid_size,) * dim

        count_total = partial(count_candidates, self.space, bin_counts)
        check = partial(check_stored_counts, dim=dim, count_total=count_total, minimum=min_grid_size)
        return derived.resolve("grid_sizes", compute_grid_sizes, check)

    def _make_model(self, horizon: int, delta_fraction: float, derived: DerivedValues) -> BinnedModel:
        dim = self.space.dim
        degree = self._degree
        can_relax = degree == 1 and self.grid is None
        is_relaxed = can_relax and derived.resolve(
            "uses_corner_relaxation", partial(uses_corner_relaxation, dim, degree), check_flag
        )
        bin_counts = self._resolve_bin_counts(horizon, derived, is_relaxed)
        grid_sizes = self._resolve_grid_sizes(horizon, derived, is_relaxed, bin_counts)
        grid_spec = GridSpec(self.space, degree, bin_counts, grid_sizes)
        taylor_distance = max(grid_spec.bin_strides if self._is_published else grid_spec.half_widths)
        epsilon = self.holder_constant * taylor_distance**self.alpha
        local_model = make_local_model(
            derived,
            noise=self.noise,
            norm_bound=self._range_width / 2 + epsilon,
            epsilon=epsilon,
            delta=self.delta * delta_fraction,
            ridge=self.ridge,
            radius=self.radius,
            feature_count=grid_spec.feature_count,
            max_feature_norm=compute_max_feature_norm(dim, degree),
            bin_count=grid_spec.total_bin_count,
            is_relaxed=is_relaxed,
        )
        return BinnedModel(grid_spec, local_model, self._compute_discretization_error(grid_spec))

    def _compute_discretization_error(self, grid_spec: GridSpec) -> float:
        """Return a bound on the gap of the best candidate, from Markov's inequality for polynomials."""
        if grid_spec.degree < 2:
            return 0.0
        distance = grid_spec.compute_covering_radius()
        polynomial_bound = self._range_width / 2 + self.holder_constant
        curvature = 2 * grid_spec.degree**4 * self.space.dim**2 * polynomial_bound
        return curvature * distance**2 + self.holder_constant * distance**self.alpha

    def _build_bases(self) -> tuple[UCBMeta, ...]:
        if self._horizon is not None:
            return ()
        parameters: dict[str, Any] = self._get_parameters() | {"horizon": self._schedule.first_length}
        base = UCBMeta(**parameters, rng=self.rng)
        self._schedule.restart_policy(base, 0)  # so that queries before the first ask use its delta
        return (base,)

    def _build_engine(self) -> MisspecifiedEngine | DoublingEngine:
        if self._horizon is None:
            return DoublingEngine(self._epoch_policy._engine, self._start_epoch, self.space.dim, 0)
        self._model = self._make_model(self._horizon, self._delta_fraction, self._derived)
        partition = self._model.grid_spec.build_partition(self._get_bin_index())
        transforms = (
            compute_monomial_transforms(partition) if self._is_published else np.eye(partition.feature_count)
        )
        self._binned_engine = self._model.local_model.build_engine(
            partition,
            self._derived,
            feature_transforms=transforms,
            reward_offset=sum(self.reward_range) / 2,
            pulls_each_bin_first=self._is_published,
            tie_break_seed=self._stream.draw_seed(),
        )
        self._derived.discard_unused()
        return self._binned_engine

    def _start_epoch(self, epoch_index: int) -> tuple[MisspecifiedEngine, int]:
        """Restart the base, warm-start it with the earlier rewards, and return its engine and horizon."""
        base = self._epoch_policy
        previous_engine = base._binned_engine
        length = self._schedule.restart_policy(base, epoch_index)
        if not self._is_published:
            base._binned_engine.warm_start(previous_engine.export_observations())
        return base._binned_engine, length

    def _predict_with_interval(self, points: FloatArray) -> Prediction:
        mean, width, half_width = self._epoch_policy._binned_engine.predict_with_interval(points)
        low, high = np.clip([mean - half_width, mean + half_width], *self.reward_range)
        return np.clip(mean, *self.reward_range), self.noise * width, low, high

    def _get_recommendation_candidates(self) -> FloatArray:
        return self._epoch_policy._binned_engine.get_recommendation_candidates()

    def regret_bound(self, n: int) -> float:
        """Bound the cumulative regret.

        With probability 1 - delta, the bound holds for all `n` simultaneously.

        Parameters
        ----------
        n : int
            The number of rounds.

        Returns
        -------
        float
            An upper bound on the regret after `n` rounds.

        Raises
        ------
        ValueError
            If `radius` is not "tight".
        """
        round_count = check_regret_bound_arguments(self.radius, n)
        if self._horizon is not None:
            return self._compute_model_regret_bound(self._model, round_count)
        total = 0.0
        for epoch in self._schedule.iterate_epochs(round_count):
            if epoch not in self._epoch_models:  # a master evaluates the bound hundreds of times
                self._epoch_models[epoch] = self._make_model(
                    epoch.length, epoch.delta_fraction, DerivedValues()
                )
            # The warm start makes the rounds of all earlier epochs count as rounds of this one.
            end = min(round_count, epoch.start + epoch.length)
            bound = self._compute_model_regret_bound(self._epoch_models[epoch], end)
            total += min(bound, self._range_width * min(epoch.length, round_count - epoch.start))
        return total

    def _compute_model_regret_bound(self, model: BinnedModel, round_count: float) -> float:
        return model.local_model.compute_regret_bound(
            round_count,
            self._range_width,
            is_warm_started=self._horizon is None,
            discretization_error=model.discretization_error,
        )


@register("SingleBinUCB", "internal_policy")
class SingleBinUCB(UCBMeta):
    """A base of `CorralMeta`: the `UCBMeta` of `parameters`, restricted to the bin `bin_index`.

    Bins are numbered in C order. The policy ignores observations in other bins.
    """

    __slots__ = ()

    def __init__(self, bin_index: int, **parameters: Any) -> None:
        self.bin_index = bin_index
        super().__init__(**parameters)

    def _get_parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("bin_index", *get_parameter_names(UCBMeta))}

    def _get_bin_index(self) -> int:
        return self.bin_index
