"""UCB policies on arms with a generalized linear model. `docs/algorithms/parametric.md` derives them."""

from typing import Any

from fastbandit import tails
from fastbandit._confidence.radius import Radius
from fastbandit._confidence.regret_bounds import (
    check_regret_bound_arguments,
    compute_max_log_det_ratio,
    compute_ucb_regret_bound,
)
from fastbandit._confidence.sequence import ConfidenceSequence
from fastbandit._core.common.limits import NORM_TOLERANCE
from fastbandit._core.common.lock import ReentrantLock
from fastbandit._core.engines.linear.base import LinearUCBEngine
from fastbandit._core.engines.linear.fixed_arms import FixedArmsEngine
from fastbandit._core.engines.linear.varying_arms import VaryingArmsEngine
from fastbandit._policies.model_based import ModelBasedPolicy, Prediction
from fastbandit._serialization.registry import register
from fastbandit._spaces.arms import Arms, check_arms
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_integer, check_option, check_scalar, check_type

BOX_ALTERNATIVES = "UCBMeta or GPUCB"  # the policies that the error for a `Box` suggests


@register("MEstimatorUCB", "policy")
class MEstimatorUCB(ModelBasedPolicy[LinearUCBEngine]):
    """Select the arm with the highest upper confidence bound under any `ConfidenceSequence`.

    `LinUCB`, `GLMUCB` and `RobustUCB` are special cases of this construction [1]_.

    Parameters
    ----------
    space : Arms
        Fixed or time-varying arms.
    confidence : ConfidenceSequence
        The sets, with any observations that they already hold. The policy takes ownership and updates them;
        afterwards, add observations through the policy's `observe`.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the tie-breaking.

    Raises
    ------
    ValueError
        If `confidence` belongs to another policy, or its `dim` or `max_norm` does not fit `space`.

    References
    ----------
    .. [1] Yusha Liu, "Advancing Bandit Optimization for Generalized Structures: Algorithms and Theory",
       CMU-ML-25-113, 2025, chapter 4.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> tail = fb.tails.FiniteVariance(0.1)
    >>> sequence = fb.ConfidenceSequence(2, loss="catoni_wide", tail=tail, norm_bound=1)
    >>> policy = fb.MEstimatorUCB(fb.Arms(np.eye(2)), confidence=sequence, rng=0)
    >>> for _ in range(200):
    ...     trial = policy.ask()
    ...     policy.tell(trial, trial.x @ [0.2, 0.7])
    >>> policy.recommend().arm
    1
    """

    __slots__ = ("_confidence",)
    space: Arms

    def __init__(self, space: Arms, *, confidence: ConfidenceSequence, rng: Seed = None) -> None:
        check_type("confidence", confidence, ConfidenceSequence, "a ConfidenceSequence")
        if confidence._has_parent:
            raise ValueError("confidence already belongs to a policy; make a new ConfidenceSequence")
        if confidence.dim != check_arms(space, BOX_ALTERNATIVES).dim:
            raise ValueError(f"confidence has dim={confidence.dim}, but the arms have {space.dim} features")
        if confidence.max_norm is not None and confidence.max_norm < space.max_norm * (1 - NORM_TOLERANCE):
            raise ValueError(
                f"confidence has max_norm={confidence.max_norm}, but the arms have max_norm={space.max_norm}"
            )
        self._confidence = confidence
        super().__init__(space, rng=rng, horizon=confidence.horizon)
        confidence._has_parent = True
        self._derived = confidence._derived  # the policy's snapshot holds the sequence's derived values

    def _init_from_options(self, space: Arms, rng: Seed, **options: Any) -> None:
        """Initialize with a new sequence that stores no history, and copy its validated parameters."""
        arms = check_arms(space, BOX_ALTERNATIVES)
        confidence = ConfidenceSequence(arms.dim, max_norm=arms.max_norm, history=0, **options)
        self.norm_bound = confidence.norm_bound
        self.delta = confidence.delta
        self.ridge = confidence.ridge
        self.radius = confidence.radius
        MEstimatorUCB.__init__(self, arms, confidence=confidence, rng=rng)

    @property
    def confidence(self) -> ConfidenceSequence:
        """The `ConfidenceSequence`, which gives the estimate and the ellipsoid."""
        return self._confidence

    def _set_lock(self, lock: ReentrantLock) -> None:
        super()._set_lock(lock)
        self._confidence._lock = lock

    def _set_horizon(self, horizon: int | None, delta_fraction: float) -> None:
        super()._set_horizon(horizon, delta_fraction)
        self._confidence._reset(self._horizon, delta_fraction)

    def _build_engine(self) -> LinearUCBEngine:
        ellipsoid = self._confidence._ellipsoid
        tie_break_seed = self._stream.draw_seed()
        if self.space.features is None:  # time-varying arms
            return VaryingArmsEngine(ellipsoid, tie_break_seed)
        return FixedArmsEngine(ellipsoid, self.space.features, tie_break_seed)

    def _predict_with_interval(self, points: FloatArray) -> Prediction:
        return self._confidence._predict_with_interval(points)


@register("LinUCB", "policy")
class LinUCB(MEstimatorUCB):
    """UCB for a linear mean reward with sub-Gaussian noise.

    Parameters
    ----------
    space : Arms
        Fixed or time-varying arms.
    noise : float
        The sub-Gaussian scale of the noise.
    norm_bound : float
        A bound on the Euclidean norm of the parameter.
    delta : float, default=0.05
        The probability that any confidence set excludes the parameter.
    ridge : float, optional
        The regularization. The default is ``dim * (noise / norm_bound)**2``, or 1 for the published radius.
    radius : {"tight", "published"} or float, default="tight"
        The factor of an arm's width in its index: the method-of-mixtures radius, that of [1]_, or a constant.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the tie-breaking.

    References
    ----------
    .. [1] Y. Abbasi-Yadkori, D. Pál and C. Szepesvári, "Improved algorithms for linear stochastic bandits",
       Advances in Neural Information Processing Systems, 2011.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> policy = fb.LinUCB(fb.Arms(np.eye(3)), noise=0.1, norm_bound=1, rng=0)
    >>> rng = np.random.default_rng(0)
    >>> for _ in range(200):
    ...     trial = policy.ask()
    ...     policy.tell(trial, trial.x @ [0.1, 0.7, 0.3] + rng.normal(0, 0.1))
    >>> policy.recommend().arm
    1
    """

    __slots__ = ()

    def __init__(
        self,
        space: Arms,
        *,
        noise: float,
        norm_bound: float,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        self.noise = check_scalar("noise", noise, at_least=0)
        self._init_from_options(
            space,
            rng,
            tail=tails.SubGaussian(self.noise),
            norm_bound=norm_bound,
            delta=delta,
            ridge=ridge,
            radius=radius,
        )

    def regret_bound(self, n: int) -> float:
        """Bound the cumulative regret. With probability 1 - delta, the bound holds for all `n` at once.

        Parameters
        ----------
        n : int
            The number of rounds.

        Returns
        -------
        float
            The bound after `n` rounds.

        Raises
        ------
        ValueError
            If `radius` is not "tight".
        """
        round_count = check_regret_bound_arguments(self.radius, n)
        ridge = self._confidence._ridge
        delta = self.delta * self._delta_fraction
        log_det_ratio = compute_max_log_det_ratio(round_count, self.space.dim, self.space.max_norm, ridge)
        radius = Radius.from_option("tight", self.noise, self.norm_bound, ridge, delta).evaluate(
            log_det_ratio
        )
        max_gap = 2 * self.norm_bound * self.space.max_norm
        return compute_ucb_regret_bound(round_count, log_det_ratio, radius, max_gap)


@register("GLMUCB", "policy")
class GLMUCB(MEstimatorUCB):
    """UCB for logistic or Poisson rewards, in one pass and constant memory.

    Parameters
    ----------
    space : Arms
        Fixed or time-varying arms.
    family : {"logistic", "poisson"}
        Whether rewards lie in [0, 1] or are counts.
    norm_bound : float
        A bound on the Euclidean norm of the parameter.
    delta : float, default=0.05
        The probability that any confidence set excludes the parameter.
    ridge : float, optional
        The regularization. The default is ``dim / norm_bound**2``, or 1 for the published radius.
    radius : {"tight", "published"} or float, default="tight"
        The factor of an arm's width in its index. "published" is the bound of [1]_ around the exact
        estimate, and stores every reward.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the tie-breaking.

    References
    ----------
    .. [1] Yusha Liu, "Advancing Bandit Optimization for Generalized Structures: Algorithms and Theory",
       CMU-ML-25-113, 2025, section 4.5.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> policy = fb.GLMUCB(fb.Arms(np.eye(2)), family="logistic", norm_bound=2, rng=0)
    >>> rng = np.random.default_rng(0)
    >>> for _ in range(500):
    ...     trial = policy.ask()
    ...     policy.tell(trial, rng.binomial(1, [0.3, 0.8][trial.arm]))
    >>> policy.recommend().arm
    1
    """

    __slots__ = ()

    def __init__(
        self,
        space: Arms,
        *,
        family: str,
        norm_bound: float,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        self.family = check_option("family", family, ("logistic", "poisson"))
        self._init_from_options(
            space,
            rng,
            link=self.family,
            tail=tails.Canonical(),
            norm_bound=norm_bound,
            delta=delta,
            ridge=ridge,
            radius=radius,
        )


@register("RobustUCB", "policy")
class RobustUCB(MEstimatorUCB):
    """UCB for a linear mean reward whose noise may be skewed and heavy-tailed.

    Each residual is clipped at a threshold that grows as the confidence set shrinks, in one pass and
    constant memory.

    Parameters
    ----------
    space : Arms
        Fixed or time-varying arms.
    noise : float
        A bound on the standard deviation of the noise.
    norm_bound : float
        A bound on the Euclidean norm of the parameter.
    horizon : int, optional
        The number of rounds. Only the published radius requires it.
    delta : float, default=0.05
        The probability that any confidence set excludes the parameter.
    ridge : float, optional
        The regularization. The default is ``dim * (noise / norm_bound)**2``, or ``dim / norm_bound**2`` for
        the published radius.
    radius : {"tight", "published"} or float, default="tight"
        The factor of an arm's width in its index. "published" is Heavy-OFUL [1]_, and stores every reward.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the tie-breaking.

    References
    ----------
    .. [1] J. Huang, H. Zhong, L. Wang and L. Yang, "Tackling heavy-tailed rewards in reinforcement learning
       with function approximation", Advances in Neural Information Processing Systems, 2023.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> policy = fb.RobustUCB(fb.Arms(np.eye(2)), noise=0.2, norm_bound=1, rng=0)
    >>> for _ in range(500):
    ...     trial = policy.ask()
    ...     policy.tell(trial, trial.x @ [0.2, 0.7])
    >>> policy.observe([0, 1], -1e6)  # one outlier does not change the recommendation
    >>> policy.recommend().arm
    1
    """

    __slots__ = ()

    def __init__(
        self,
        space: Arms,
        *,
        noise: float,
        norm_bound: float,
        horizon: int | None = None,
        delta: float = 0.05,
        ridge: float | None = None,
        radius: str | float = "tight",
        rng: Seed = None,
    ) -> None:
        self.noise = check_scalar("noise", noise, at_least=0)
        self.horizon = None if horizon is None else check_integer("horizon", horizon)
        self._init_from_options(
            space,
            rng,
            loss="huber",
            tail=tails.FiniteVariance(self.noise),
            horizon=self.horizon,
            norm_bound=norm_bound,
            delta=delta,
            ridge=ridge,
            radius=radius,
        )
