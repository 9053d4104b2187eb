"""GP-UCB. `docs/algorithms/kernel.md` derives its radius and its default ridge."""

from typing import Any, cast

import numpy as np

from fastbandit._confidence.regret_bounds import (
    check_regret_bound_arguments,
    compute_max_log_det_ratio,
    compute_ucb_regret_bound,
)
from fastbandit._core.engines.kernel.gp_ucb import GPUCBEngine
from fastbandit._core.interface.domain import BoxDomain
from fastbandit._core.linalg.lapack import limit_blas_threads
from fastbandit._policies.kernel.base import (
    MAX_DEFAULT_CANDIDATE_COUNT,
    KernelPolicy,
    check_candidate_count,
    compute_max_feature_norm,
)
from fastbandit._policies.kernel.candidates import CandidateRefiner
from fastbandit._serialization.registry import register
from fastbandit._spaces.base import Space, check_space
from fastbandit._typing import Seed
from fastbandit._utils.validation import check_scalar
from fastbandit.kernels import compile_kernel

# These affect the actions of new policies. A saved policy keeps its ridge and its candidates.
NOMINAL_HORIZON = 10**5  # for the default ridge, which depends only weakly on it
SPECTRUM_POINT_COUNT = 160  # the order of the kernel matrix whose eigenvalues approximate the kernel's
RIDGE_ITERATION_COUNT = 8
CANDIDATES_PER_ORTHANT = 16  # a box starts with this number of candidates times 2 ** dim

MAX_SWITCHING = 1e3


@register("GPUCB", "policy")
class GPUCB(KernelPolicy[GPUCBEngine]):
    """GP-UCB on an exact posterior, for a mean reward in a reproducing kernel Hilbert space (RKHS).

    Each round selects the candidate with the highest upper confidence bound. Pending trials reduce the widths
    that are used for selection, exactly as their rewards will.

    Parameters
    ----------
    space : Box or Arms
        The action space. The arms may be fixed or time-varying.
    kernel : Kernel, scikit-learn kernel or callable
        One of `fastbandit.kernels`, or a Python or Numba function ``k(x, z)`` of two points.
    noise : float
        The sub-Gaussian scale of the reward noise, at least 0.
    norm_bound : float
        An upper bound on the RKHS norm of the mean reward.
    switching : float, default=1.0
        The rare-switching factor, from 1 to 1000. An action is repeated until some width may have decreased
        by this factor, such as 1.2, so the number of posterior updates grows only with the information gain.
        With 1, every round maximizes the exact index. Time-varying arms require 1.
    candidates : int, optional
        On a box, the initial number of candidates, from 2 to 65,536. The set is refined during the run.
        The default is ``min(16 * 2**dim, 512)``.
    delta : float, default=0.05
        The probability with which the confidence intervals may fail.
    ridge : float, optional
        The regularization, which is the noise variance of the Gaussian process. The default is
        ``(noise / norm_bound)**2``, which for the tight radius is multiplied by a typical information gain.
    radius : {"tight", "published"} or float, default="tight"
        The method-of-mixtures radius, the larger published one, or a constant multiplier of the posterior
        standard deviation, which has no guarantee.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the tie-breaking, and the candidates on a box.

    See Also
    --------
    SupKernelUCB : An elimination algorithm with the minimax regret rate.

    References
    ----------
    N. Srinivas, A. Krause, S. M. Kakade and M. Seeger, "Gaussian process optimization in the bandit setting:
    no regret and experimental design", arXiv:0912.3995, 2009.

    J. Whitehouse, A. Ramdas and Z. S. Wu, "On the sublinear regret of GP-UCB", NeurIPS 36, 2023.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> kernel = fb.kernels.Matern(nu=2.5, length_scale=0.5)
    >>> policy = fb.GPUCB(fb.Box([(0, 1)]), kernel=kernel, noise=0.01, norm_bound=2, rng=0)
    >>> for _ in range(200):
    ...     trial = policy.ask()
    ...     policy.tell(trial, np.sin(4 * trial.x[0]))
    >>> print(policy.recommend().x.round(1))
    [0.4]
    """

    __slots__ = ()

    def __init__(
        self,
        space: Space,
        *,
        kernel: Any,
        noise: float,
        norm_bound: float,
        switching: float = 1.0,
        candidates: int | None = None,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        self._set_parameters(
            kernel=kernel, noise=noise, norm_bound=norm_bound, delta=delta, ridge=ridge, radius=radius
        )
        self.switching = check_scalar("switching", switching, at_least=1, at_most=MAX_SWITCHING)
        if self.switching > 1 and check_space(space).has_varying_arms:
            raise ValueError(
                f"switching must be 1 on time-varying arms, where no action can be repeated, got {switching}"
            )
        self.candidates = check_candidate_count(candidates, space)
        super().__init__(space, rng=rng)

    def regret_bound(self, n: int) -> float:
        """Bound the cumulative regret on fixed arms, for all `n` simultaneously with probability 1 - delta.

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
            If `radius` is not "tight", or the space is not a set of fixed arms.
        """
        round_count = check_regret_bound_arguments(self.radius, n)
        if not self.space.arm_count:
            raise ValueError(f"regret_bound is proven on fixed arms only, got space={self.space!r:.200}")
        posterior = self._engine.posterior
        max_norm = compute_max_feature_norm(posterior, posterior.test_points)
        log_det_ratio = compute_max_log_det_ratio(
            round_count, self.space.arm_count, max_norm, posterior.ridge
        )
        radius = self.switching * self._make_radius(posterior.ridge).evaluate(log_det_ratio)
        return compute_ucb_regret_bound(round_count, log_det_ratio, radius, 2 * self.norm_bound * max_norm)

    def _compute_default_ridge(self) -> float:
        return self._compute_scaled_ridge(self._estimate_information_gain() if self.radius == "tight" else 1)

    def _estimate_information_gain(self) -> int:
        """Return the information gain of uniform sampling for `NOMINAL_HORIZON` rounds.

        The tight radius is near its minimum when ridge * (norm_bound / noise) ** 2 equals this gain. The gain
        depends on the ridge in turn, so it is found by fixed-point iteration.
        """
        inputs = self.space._make_covering_inputs(SPECTRUM_POINT_COUNT)
        kernel = compile_kernel(self.kernel, self.space.dim)
        with limit_blas_threads():
            eigenvalues = np.linalg.eigvalsh(kernel.matrix(inputs, inputs))
        scaled_eigenvalues = np.maximum(eigenvalues, 0) * NOMINAL_HORIZON / len(inputs)
        information_gain = 1
        for _ in range(RIDGE_ITERATION_COUNT):
            ridge = self._compute_scaled_ridge(information_gain)
            information_gain = max(1, round(np.log1p(scaled_eigenvalues / ridge).sum() / 2))
        return information_gain

    def _build_engine(self) -> GPUCBEngine:
        space = self.space
        posterior = self._build_posterior(self._compute_default_ridge)
        default_count = min(CANDIDATES_PER_ORTHANT * 2**space.dim, MAX_DEFAULT_CANDIDATE_COUNT)
        candidates = space._make_candidates(self.candidates or default_count, self.rng)
        return GPUCBEngine(
            posterior,
            self._domain,
            candidates,
            has_arms=space.has_arms,
            tie_break_seed=self._stream.draw_seed(),
            radius=self._make_radius(posterior.ridge)._asdict(),
            switching=self.switching,
            refiner=None if space.has_arms else CandidateRefiner(cast(BoxDomain, self._domain), self.rng),
        )
