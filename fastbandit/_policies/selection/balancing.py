"""Masters that equalize the regrets of their bases. See `docs/algorithms/selection.md`."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from fastbandit._core.engines.selection.balancing import RBBEEngine, RegretBalancingEngine
from fastbandit._policies.base import Policy
from fastbandit._policies.selection.base import Master, UserBasesMaster, check_bases
from fastbandit._policies.selection.regret_bounds import (
    RegretBound,
    build_regret_bound_cache,
    check_regret_bounds,
)
from fastbandit._serialization.registry import register
from fastbandit._typing import Seed
from fastbandit._utils.validation import check_option, check_positive, check_probability, check_scalar

# The default `min_coefficient` if `noise` is 0, because a potential of 0 could never grow. Affects actions.
NOISELESS_MIN_COEFFICIENT = 1e-9


@register("RBBE", "policy")
class RBBE(UserBasesMaster[RBBEEngine]):
    """Regret bound balancing and elimination.

    It selects the base with the lowest candidate regret bound, and eliminates any base whose rewards
    contradict its bound.

    Parameters
    ----------
    bases : iterable of Policy
        Distinct policies on one space. The master becomes their only caller.
    noise : float
        The sub-Gaussian scale of the rewards.
    regret_bounds : sequence or "own"
        A candidate regret bound for each base: a nondecreasing function of that base's number of pulls
        ``n``, a pair ``(scale, exponent)`` for ``scale * n ** exponent``, or "own" for the base's
        ``regret_bound``. A single "own" applies to all bases.
    delta : float, default=0.05
        The probability of ever eliminating a base whose bound holds.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the breaking of ties.

    References
    ----------
    A. Pacchiano, C. Dann, C. Gentile and P. Bartlett, "Regret bound balancing and elimination for model
    selection in bandits and RL", arXiv:2012.13045, 2020.

    Examples
    --------
    >>> import fastbandit as fb
    >>> space = fb.Box([(0, 1)])
    >>> bases = [fb.Constant(space, x=[0.2]), fb.Constant(space, x=[0.9])]
    >>> master = fb.RBBE(bases, noise=0.1, regret_bounds=[(1, 0.5), (1, 0.5)], rng=0)
    >>> for _ in range(100):
    ...     trial = master.ask()
    ...     master.tell(trial, trial.x[0])
    >>> list(master.eliminated)
    [0]
    """

    __slots__ = ()

    def __init__(
        self,
        bases: Iterable[Policy],
        *,
        noise: float,
        regret_bounds: Sequence[RegretBound] | str,
        delta: float = 0.05,
        rng: Seed = None,
    ) -> None:
        self._bases = check_bases(bases)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.regret_bounds = check_regret_bounds(regret_bounds, self._bases)
        self.delta = check_probability("delta", delta)
        super().__init__(self._bases[0].space, rng=rng)

    def _build_engine(self) -> RBBEEngine:
        return build_rbbe_engine(self, noise=self.noise, delta=self.delta, regret_bounds=self.regret_bounds)


@register("RegretBalancing", "policy")
class RegretBalancing(UserBasesMaster[RegretBalancingEngine]):
    """Data-driven regret balancing, which needs no candidate regret bounds.

    It estimates the regret of each base from the rewards, and selects the base with the lowest estimate.

    Parameters
    ----------
    bases : iterable of Policy
        Distinct policies on one space. The master becomes their only caller.
    noise : float
        The sub-Gaussian scale of the rewards.
    rule : {"estimate", "double"}, default="estimate"
        Whether a base's regret coefficient is estimated directly (ED2RB), or doubled when the rewards
        contradict it (D3RB).
    min_coefficient : float, optional
        The regret of a base after ``n`` pulls is taken to be at least ``min_coefficient * sqrt(n)``.
        The default is `noise`.
    delta : float, default=0.05
        The failure probability of the confidence bounds on the bases' average rewards.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the breaking of ties.

    References
    ----------
    A. Pacchiano, C. Dann and C. Gentile, "Data-driven online model selection with regret guarantees",
    arXiv:2306.02869, 2023.

    Examples
    --------
    >>> import fastbandit as fb
    >>> space = fb.Box([(0, 1)])
    >>> bases = [fb.Constant(space, x=[0.2]), fb.Constant(space, x=[0.9])]
    >>> master = fb.RegretBalancing(bases, noise=0.1, rng=0)
    >>> for _ in range(1000):
    ...     trial = master.ask()
    ...     master.tell(trial, trial.x[0])
    >>> master.recommend().x
    array([0.9])
    """

    __slots__ = ()

    def __init__(
        self,
        bases: Iterable[Policy],
        *,
        noise: float,
        rule: str = "estimate",
        min_coefficient: float | None = None,
        delta: float = 0.05,
        rng: Seed = None,
    ) -> None:
        self._bases = check_bases(bases)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.rule = check_option("rule", rule, ("estimate", "double"))
        self.min_coefficient = min_coefficient and check_positive("min_coefficient", min_coefficient)
        self.delta = check_probability("delta", delta)
        super().__init__(self._bases[0].space, rng=rng)

    def _build_engine(self) -> RegretBalancingEngine:
        return build_regret_balancing_engine(
            self,
            noise=self.noise,
            delta=self.delta,
            min_coefficient=self.min_coefficient,
            doubles_coefficients=self.rule == "double",
        )


def build_rbbe_engine(
    master: Master[Any], *, noise: float, delta: float, regret_bounds: Sequence[RegretBound]
) -> RBBEEngine:
    """Return an RBBE engine over the bases of `master`."""
    return RBBEEngine(
        master._get_base_engines(),
        regret_bounds=build_regret_bound_cache(regret_bounds, master.bases),
        noise=noise,
        delta=delta * master._delta_fraction,
        tie_break_seed=master._stream.draw_seed(),
    )


def build_regret_balancing_engine(
    master: Master[Any],
    *,
    noise: float,
    delta: float,
    min_coefficient: float | None = None,
    doubles_coefficients: bool = False,
) -> RegretBalancingEngine:
    """Return an ED2RB or D3RB engine over the bases of `master`, and store its derived values in `master`."""
    if not min_coefficient:
        min_coefficient = master._derived.resolve(
            "min_coefficient", lambda: noise or NOISELESS_MIN_COEFFICIENT, partial(check_scalar, above=0)
        )
    return RegretBalancingEngine(
        master._get_base_engines(),
        min_coefficient=min_coefficient,
        doubles_coefficients=doubles_coefficients,
        noise=noise,
        delta=delta * master._delta_fraction,
        tie_break_seed=master._stream.draw_seed(),
    )
