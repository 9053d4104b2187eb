"""SupKernelUCB. `docs/algorithms/kernel.md` derives the radius of its levels."""

import math
from typing import Any

import numpy as np

from fastbandit._core.engines.kernel.sup_kernel_ucb import SupKernelUCBEngine
from fastbandit._policies.kernel.base import (
    MAX_DEFAULT_CANDIDATE_COUNT,
    KernelPolicy,
    check_candidate_count,
    compute_max_feature_norm,
)
from fastbandit._serialization.registry import register
from fastbandit._spaces.base import Space, check_space
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_array, check_integer

MIN_DEFAULT_CANDIDATE_COUNT = 16  # affects the actions of new policies


@register("SupKernelUCB", "policy")
class SupKernelUCB(KernelPolicy[SupKernelUCBEngine]):
    """SupKernelUCB: minimax optimal in theory, and close to uniform sampling at small horizons.

    Each level explores until all active candidates have narrow widths, computed from that level's rewards
    alone, and then eliminates those that are provably suboptimal. `predict`, `interval` and `recommend` use
    all rewards.

    Parameters
    ----------
    space : Box or Arms
        The action space. Arms must be fixed.
    kernel : Kernel, scikit-learn kernel or callable
        One of `fastbandit.kernels`, or a Python or Numba function ``k(x, z)`` of two points.
    noise : float
        The sub-Gaussian scale of the reward noise, at least 0.
    norm_bound : float
        An upper bound on the norm of the mean reward in the kernel's Hilbert space.
    horizon : int
        The number of rounds. Wrap the policy in `Doubling` if it is unknown.
    candidates : int, optional
        On a box, the size of the fixed candidate set, from 2 to 65,536. The default is the square root of
        `horizon`, clipped to the range from 16 to 512.
    delta : float, default=0.05
        The probability with which the confidence intervals may fail.
    ridge : float, optional
        The regularization. The default makes the bias term and the noise term of a level's radius equal.
    radius : {"tight", "published"} or float, default="tight"
        Whether those two terms are added in quadrature or directly. A number is a constant multiplier of the
        posterior standard deviation, which has no guarantee.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the tie-breaking.

    Raises
    ------
    TypeError
        If `space` has time-varying arms.

    See Also
    --------
    GPUCB : Has much lower regret at practical horizons.

    References
    ----------
    M. Valko, N. Korda, R. Munos, I. Flaounas and N. Cristianini, "Finite-time analysis of kernelised
    contextual bandits", arXiv:1309.6869, 2013.

    Examples
    --------
    >>> import fastbandit as fb
    >>> arms = fb.Arms([[0.0], [0.5], [1.0]])
    >>> kernel = fb.kernels.Matern(nu=1.5, length_scale=0.2)
    >>> policy = fb.SupKernelUCB(arms, kernel=kernel, noise=0.1, norm_bound=1, horizon=10_000, rng=0)
    >>> env = fb.Environment(arms, mean=[0.1, 0.7, 0.2], noise=fb.noise.Gaussian(0.1))
    >>> run = fb.simulate(policy, env, 10_000, rng=0)
    >>> policy.plausible
    array([[0.5]])
    """

    __slots__ = ()

    def __init__(
        self,
        space: Space,
        *,
        kernel: Any,
        noise: float,
        norm_bound: float,
        horizon: int,
        candidates: int | None = None,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        if check_space(space).has_varying_arms:
            raise TypeError(f"space must be a Box or fixed arms, got time-varying {space!r}; use GPUCB")
        self._set_parameters(
            kernel=kernel, noise=noise, norm_bound=norm_bound, delta=delta, ridge=ridge, radius=radius
        )
        self.horizon = check_integer("horizon", horizon)
        self.candidates = check_candidate_count(candidates, space)
        super().__init__(space, rng=rng, horizon=self.horizon)

    @property
    def level(self) -> int:
        """The level that is being explored, counted from 1."""
        return self._engine.level

    @property
    def plausible(self) -> FloatArray:
        """The coordinates of the candidates that no level has eliminated, with shape (n, dim)."""
        with self._lock:
            return np.asarray(self._engine.candidates)[np.flatnonzero(self._engine.is_active)]

    def _resolve_candidates(self, horizon: int) -> FloatArray:
        """Return the fixed arms, or the stored or default discretization of a box."""
        space = self.space
        if space._fixed_points is not None:
            return space._fixed_points

        def make_candidates() -> FloatArray:
            count = min(max(math.isqrt(horizon), MIN_DEFAULT_CANDIDATE_COUNT), MAX_DEFAULT_CANDIDATE_COUNT)
            candidates = space._make_candidates(self.candidates or count)
            assert candidates is not None  # the constructor rejects time-varying arms
            return candidates

        def check_candidates(name: str, value: Any) -> FloatArray:
            return space._to_points(check_array(name, value, None, space.dim))

        return self._derived.resolve("candidates", make_candidates, check_candidates)

    def _compute_level_radius(self, ridge: float, log_confidence_term: float) -> float:
        """Return the radius of a level's estimates, whose design is independent of its rewards."""
        if not isinstance(self.radius, str):
            return self.radius * math.sqrt(ridge)
        bias_term = self.norm_bound * math.sqrt(ridge)
        noise_term = self.noise * math.sqrt(log_confidence_term)
        return math.hypot(bias_term, noise_term) if self.radius == "tight" else bias_term + noise_term

    def _build_engine(self) -> SupKernelUCBEngine:
        horizon = self._horizon or self.horizon
        candidates = self._resolve_candidates(horizon)
        level_count = max(1, math.ceil(math.log2(horizon) / 2))
        event_count = 2 * horizon * len(candidates) * level_count  # of the two-sided union bound
        log_confidence_term = 2 * math.log(event_count / (self.delta * self._delta_fraction))
        posterior = self._build_posterior(lambda: self._compute_scaled_ridge(log_confidence_term))
        max_norm = compute_max_feature_norm(posterior, self._domain.to_kernel_inputs(candidates))
        return SupKernelUCBEngine(
            posterior,
            self._domain,
            candidates,
            has_arms=self.space.has_arms,
            tie_break_seed=self._stream.draw_seed(),
            radius=self._compute_level_radius(posterior.ridge, log_confidence_term),
            max_abs_mean=self.norm_bound * max_norm,
            horizon=horizon,
        )
