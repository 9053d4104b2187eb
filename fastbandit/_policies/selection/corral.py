"""Corral: log-barrier mirror descent over smoothed bases. See `docs/algorithms/selection.md`."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from fastbandit._core.engines.selection.corral import CorralEngine
from fastbandit._policies.base import Policy
from fastbandit._policies.selection.base import Master, UserBasesMaster, check_bases
from fastbandit._policies.selection.regret_bounds import (
    RegretBound,
    build_regret_bound_cache,
    check_regret_bounds,
)
from fastbandit._serialization.registry import register
from fastbandit._typing import Seed
from fastbandit._utils.validation import check_integer, check_interval, check_scalar

CLIP_MARGIN = 2.0  # multiples of `noise` by which the reward range is widened; affects actions
MIN_LEARNING_RATE = 1e-30
MAX_LEARNING_RATE = 1e6


@register("Corral", "policy")
class Corral(UserBasesMaster[CorralEngine]):
    """Log-barrier mirror descent over base policies, each smoothed by replaying its past actions.

    Pulls come in pairs. In the first, a sampled base selects an action and learns from its reward. In the
    second, one of that base's past actions is replayed, and the reward updates the master's weights.

    Parameters
    ----------
    bases : iterable of Policy
        Distinct policies on one `Box` or one set of fixed arms. The master becomes their only caller.
    horizon : int
        The number of pulls to plan for. Both pulls of a pair count.
    reward_range : (float, float)
        Bounds on the mean reward. The bases receive unmodified rewards, but the reward of a replay is
        clipped to this range, widened on each side by twice `noise`.
    noise : float, default=0.0
        The sub-Gaussian scale of the rewards.
    learning_rate : float, optional
        The initial learning rate. The default, ``sqrt(len(bases) / (horizon // 2))``, suits bases whose
        regret grows as a square root.
    regret_bounds : sequence or "own", optional
        A candidate regret bound for each base, as for `RBBE`. The bound per pull is added to the base's
        loss. By default nothing is added.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the sampling of bases and replays.

    Raises
    ------
    ValueError
        If the bases have time-varying arms, on which an action cannot be replayed.

    References
    ----------
    A. Agarwal, H. Luo, B. Neyshabur and R. E. Schapire, "Corralling a band of bandit algorithms", COLT 2017.

    A. Pacchiano et al., "Model selection in contextual stochastic bandit problems", NeurIPS 2020.

    Examples
    --------
    >>> import fastbandit as fb
    >>> space = fb.Box([(0, 1)])
    >>> bases = [fb.Constant(space, x=[0.2]), fb.Constant(space, x=[0.9])]
    >>> master = fb.Corral(bases, horizon=2000, reward_range=(0, 1), rng=0)
    >>> for _ in range(2000):
    ...     trial = master.ask()
    ...     master.tell(trial, trial.x[0])
    >>> int(master.weights.argmax())
    1
    """

    __slots__ = ()

    def __init__(
        self,
        bases: Iterable[Policy],
        *,
        horizon: int,
        reward_range: tuple[float, float],
        noise: float = 0.0,
        learning_rate: float | None = None,
        regret_bounds: Sequence[RegretBound] | str | None = None,
        rng: Seed = None,
    ) -> None:
        self._bases = check_bases(bases)
        space = self._bases[0].space
        if space.has_varying_arms:
            raise ValueError(
                f"bases must not have time-varying arms, because Corral replays past actions; got {space!r}. "
                "Use RegretBalancing"
            )
        self.horizon = check_integer("horizon", horizon)
        self.reward_range = check_interval("reward_range", reward_range)
        self.noise = check_scalar("noise", noise, at_least=0)
        self.learning_rate = check_learning_rate(learning_rate)
        self.regret_bounds = (
            None if regret_bounds is None else check_regret_bounds(regret_bounds, self._bases)
        )
        super().__init__(space, rng=rng, horizon=self.horizon)

    @property
    def clipped(self) -> int:
        """The number of replays whose reward was clipped."""
        return self._engine.clipped_count

    def _build_engine(self) -> CorralEngine:
        return build_corral_engine(
            self,
            reward_range=self.reward_range,
            noise=self.noise,
            learning_rate=self.learning_rate,
            compute_default_rate=lambda pair_count: math.sqrt(len(self._bases) / pair_count),
            regret_bounds=self.regret_bounds,
        )


_check_rate = partial(check_scalar, above=0, at_least=MIN_LEARNING_RATE, at_most=MAX_LEARNING_RATE)


def check_learning_rate(learning_rate: Any) -> float | None:
    """Return the optional constructor argument as a float."""
    return None if learning_rate is None else _check_rate("learning_rate", learning_rate)


def count_pull_pairs(master: Master[Any]) -> int:
    """Return T, the number of master rounds in the current horizon. It is at least 2, so that ln T > 0."""
    return max(2, (master._horizon or 0) // 2)


def build_corral_engine(
    master: Master[Any],
    *,
    reward_range: tuple[float, float],
    noise: float,
    learning_rate: float | None,
    compute_default_rate: Callable[[int], float],
    regret_bounds: Sequence[RegretBound] | None = None,
) -> CorralEngine:
    """Return a Corral engine over the bases of `master`, and store its derived values in `master`.

    If `learning_rate` is None, `compute_default_rate` derives it from the number of pairs of pulls.
    """
    pair_count = count_pull_pairs(master)
    if learning_rate is None:
        learning_rate = master._derived.resolve(
            "learning_rate", lambda: compute_default_rate(pair_count), _check_rate
        )
    margin = master._derived.resolve("clip_margin", lambda: CLIP_MARGIN, partial(check_scalar, at_least=0))
    low, high = reward_range
    return CorralEngine(
        master._get_base_engines(),
        master.space.dim,
        master.space.arm_count,
        master._stream,
        pair_count=pair_count,
        learning_rate=learning_rate,
        min_reward=low - margin * noise,
        max_reward=high + margin * noise,
        regret_bounds=None
        if regret_bounds is None
        else build_regret_bound_cache(regret_bounds, master.bases),
    )
