"""The policy that needs no information about the function."""

from typing import Any

from fastbandit._core.engines.auto.engine import AutoEngine
from fastbandit._core.linalg.lapack import limit_blas_threads
from fastbandit._policies.auto.estimate import Estimate
from fastbandit._policies.auto.planner import Planner
from fastbandit._policies.model_based import ModelBasedPolicy, Prediction
from fastbandit._serialization.registry import register
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_integer, check_option, check_type

MAX_DIM = 100


@register("AutoBandit", "policy")
class AutoBandit(ModelBasedPolicy[AutoEngine]):
    """Maximize the mean of a noisy function on a box, with nothing to tune.

    Gaussian processes in adaptive regions of the box choose most actions, and a space-filling design checks
    them. Average regret tends to zero on every continuous function. The rate of that, and the coverage of the
    intervals, are measured and not proven.

    Parameters
    ----------
    space : Box
        It is made for up to 20 axes, and takes up to 100.
    regret : {"cumulative", "simple"}, default="cumulative"
        Whether every reward counts, or only the action that `recommend` returns in the end.
    horizon : int, optional
        The number of trials to plan for. It is a hint: the policy goes on after it, as if it had none.
    rng : int, numpy.random.Generator or None, default=None
        The source of randomness.

    Examples
    --------
    >>> import fastbandit as fb
    >>> policy = fb.AutoBandit(fb.Box([(0, 1)]), regret="simple", horizon=30, rng=0)
    >>> for _ in range(30):
    ...     trial = policy.ask()
    ...     policy.tell(trial, -((trial.x[0] - 0.3) ** 2))
    >>> policy.recommend().x.round(2)
    array([0.3])
    """

    __slots__ = ("_estimate",)
    space: Box

    def __init__(
        self, space: Box, *, regret: str = "cumulative", horizon: int | None = None, rng: Seed = None
    ) -> None:
        check_type("space", space, Box, "a Box, such as Box([(0, 1), (0, 1)])")
        check_integer("the number of axes", space.dim, at_most=MAX_DIM)
        self.regret = check_option("regret", regret, ("cumulative", "simple"))
        self.horizon = None if horizon is None else check_integer("horizon", horizon)
        with limit_blas_threads():  # loads LAPACK now, and not during some `ask`
            super().__init__(space, rng=rng)

    def _build_engine(self) -> AutoEngine:
        self._estimate: tuple[tuple[int, int], Estimate] | None = None
        return AutoEngine(self.space._domain, Planner(self.space, self.regret, self.horizon, self.rng))

    def interval(self, X: Any) -> tuple[FloatArray, FloatArray]:
        """Bound the mean reward of actions, by 2.5 posterior standard deviations on each side.

        Unlike those of other policies, these bounds carry no guarantee. They are infinite while all rewards
        are equal, since that cannot rule out a rare event.

        Parameters
        ----------
        X : array_like of shape (n, dim), dict, list of dict or DataFrame
            The actions, as for `predict`.

        Returns
        -------
        low, high : ndarray of shape (n,)
            The lower and upper bounds.
        """
        return super().interval(X)

    def _get_estimate(self) -> Estimate:
        """Return the fit of the present rewards, which successive queries share."""
        engine = self._engine
        version = (engine.reward_count, engine.plan_count)
        if self._estimate is None or self._estimate[0] != version:
            with limit_blas_threads():
                self._estimate = version, engine.planner.estimate(engine.statistics.records.copy())
        return self._estimate[1]

    def _predict_with_interval(self, points: FloatArray) -> Prediction:
        with limit_blas_threads():
            return self._get_estimate().predict(points)

    def _get_recommendation_candidates(self) -> FloatArray:
        return self._get_estimate().best_action[None]
