"""An Optuna sampler backed by `fastbandit.AutoBandit`. This module requires the ``optuna`` extra."""

import math
import threading
from typing import Any, NamedTuple

import numpy as np

from fastbandit._core.common.limits import MAX_MAGNITUDE
from fastbandit._policies.auto.policy import AutoBandit
from fastbandit._spaces.axes import Axis, Integer, Real
from fastbandit._spaces.box import Box
from fastbandit._utils.optional_imports import require_extra

with require_extra("optuna"):
    from optuna.distributions import CategoricalDistribution, IntDistribution
    from optuna.samplers import BaseSampler, TPESampler
    from optuna.search_space import IntersectionSearchSpace
    from optuna.study import Study, StudyDirection
    from optuna.trial import TrialState

__all__ = ["BanditSampler"]

type SearchSpace = dict[str, Any]  # Optuna's distribution for each parameter name


def _to_axis(distribution: Any) -> Axis:
    """Return the axis of a numeric distribution. With a step on a linear scale, it counts the steps."""
    if distribution.log and distribution.step:  # each integer covers the interval that rounds to it
        return Real(distribution.low - 0.5, distribution.high + 0.5, log=True)
    if distribution.step:
        return Integer(0, round((distribution.high - distribution.low) / distribution.step))
    return Real(distribution.low, distribution.high, distribution.log)


def _to_parameter(distribution: Any, coordinate: float) -> float:
    """Return the parameter value for a coordinate on the distribution's axis."""
    value = coordinate
    if distribution.step:
        value = round(coordinate) if distribution.log else distribution.low + distribution.step * coordinate
    value = min(max(value, distribution.low), distribution.high)
    return int(value) if isinstance(distribution, IntDistribution) else float(value)


def _to_coordinate(distribution: Any, value: float) -> float:
    """Return the coordinate on the distribution's axis for a parameter value."""
    has_linear_step = distribution.step and not distribution.log
    return round((value - distribution.low) / distribution.step) if has_linear_step else value


def _select_numeric_parameters(search_space: SearchSpace) -> SearchSpace:
    """Return the distributions that are numeric and have more than one value."""
    return {
        name: distribution
        for name, distribution in search_space.items()
        if not isinstance(distribution, CategoricalDistribution) and not distribution.single()
    }


def _get_all_trials(study: Any) -> list[Any]:
    """Return the trials by number. Under `HyperbandPruner`, `study.get_trials` returns only one bracket."""
    return Study.get_trials(study, deepcopy=False)


def _check_single_objective(study: Any) -> None:
    if len(study.directions) > 1:
        raise ValueError(
            f"BanditSampler optimizes one objective, but the study has {len(study.directions)} directions; "
            "combine the objectives into one, or use another sampler"
        )


class _Proposal(NamedTuple):
    """A pending trial of the policy, and the parameter values that Optuna was given for it."""

    trial_id: str
    parameters: dict[str, float]


class _StudyAdapter:
    """A policy on one numeric search space, which is synchronized with a study's finished trials."""

    def __init__(self, search_space: SearchSpace, rng: np.random.Generator) -> None:
        self.search_space = dict(search_space)
        box = Box({name: _to_axis(distribution) for name, distribution in search_space.items()})
        self.policy = AutoBandit(box, rng=rng)
        self._proposals: dict[int, _Proposal] = {}  # by Optuna's trial number
        self._trial_count = 0  # of the study, at the last synchronization
        self._unfinished_numbers: list[int] = []  # among those trials
        self._min_reward = math.inf
        self._max_reward = -math.inf
        self._successful_points: set[tuple[float, ...]] = set()

    def propose_parameters(self, trial_number: int) -> dict[str, float]:
        """Ask the policy for the parameter values of Optuna's trial `trial_number`."""
        trial = self.policy.ask()
        self._proposals[trial_number] = _Proposal(trial.id, self._to_parameters(trial.x))
        return dict(self._proposals[trial_number].parameters)

    def recommend_parameters(self) -> dict[str, float]:
        """Return the parameter values of the policy's recommendation."""
        return self._to_parameters(self.policy.recommend().x)

    def sync_trials(self, study: Any) -> None:
        """Pass each trial that has finished since the last call to the policy."""
        trials = _get_all_trials(study)
        sign = 1 if study.direction == StudyDirection.MAXIMIZE else -1
        numbers = [*self._unfinished_numbers, *range(self._trial_count, len(trials))]
        self._trial_count = len(trials)
        self._unfinished_numbers = [number for number in numbers if not trials[number].state.is_finished()]
        for number in numbers:
            if trials[number].state.is_finished():
                self._record_trial(trials[number], sign)

    def _to_parameters(self, action: dict[str, float]) -> dict[str, float]:
        return {
            name: _to_parameter(distribution, action[name])
            for name, distribution in self.search_space.items()
        }

    def _record_trial(self, trial: Any, sign: int) -> None:
        # A trial may have been enqueued, run by another process, or stopped before it had every parameter.
        parameters = {
            name: trial.params[name]
            for name, distribution in self.search_space.items()
            if trial.distributions.get(name) == distribution
            and distribution.low <= trial.params[name] <= distribution.high
        }
        has_all_parameters = len(parameters) == len(self.search_space)
        reward = self._assign_reward(trial, tuple(parameters.values()), sign) if has_all_parameters else None
        if (proposal := self._proposals.pop(trial.number, None)) is not None:
            if reward is not None and parameters == proposal.parameters:
                self.policy.tell(proposal.trial_id, reward)
                return
            self.policy.cancel(proposal.trial_id)
        if reward is not None:
            action = {
                name: _to_coordinate(self.search_space[name], value) for name, value in parameters.items()
            }
            self.policy.observe(action, reward)

    def _assign_reward(self, trial: Any, point: tuple[float, ...], sign: int) -> float | None:
        """Return the reward of a finished trial, or None to ignore it, and update the range of rewards.

        A failed or pruned trial gets the lowest reward so far, because the policy would otherwise repeat it.
        A value beyond `MAX_MAGNITUDE` is clipped to the range of the rewards so far.
        """
        is_complete = trial.state == TrialState.COMPLETE
        if is_complete and abs(trial.value) <= MAX_MAGNITUDE:
            reward = sign * trial.value
            self._min_reward = min(self._min_reward, reward)
            self._max_reward = max(self._max_reward, reward)
            self._successful_points.add(point)
            return reward
        if point in self._successful_points or not self._successful_points:
            return None  # the failure is transient, or there is no reward to substitute yet
        return self._max_reward if is_complete and sign * trial.value > 0 else self._min_reward


class BanditSampler(BaseSampler):
    """Sample a study's numeric parameters with `fastbandit.AutoBandit`.

    It suits noisy objectives and many trials. The sampler learns only from the study's stored trials, so a
    study can be resumed, or shared between processes. A failed or pruned trial counts as the worst value so
    far, unless the same parameter values have succeeded before. Multi-objective studies are rejected.

    Parameters
    ----------
    seed : int, optional
        Seeds the policy and the default `fallback`.
    fallback : optuna.samplers.BaseSampler, optional
        Samples categorical and conditional parameters, and all parameters of the first trial. The default is
        Optuna's ``TPESampler``.

    Examples
    --------
    >>> import optuna
    >>> from fastbandit.integrations.optuna import BanditSampler
    >>> sampler = BanditSampler(seed=0)
    >>> study = optuna.create_study(sampler=sampler, direction="minimize")
    >>> study.optimize(lambda trial: (trial.suggest_int("depth", 1, 8) - 3) ** 2, n_trials=40)
    >>> sampler.recommend(study)
    {'depth': 3}
    """

    def __init__(self, *, seed: int | None = None, fallback: Any = None) -> None:
        self._rng = np.random.default_rng(seed)
        self._fallback = TPESampler(seed=seed) if fallback is None else fallback
        self._lock = threading.RLock()
        self._study_identity: tuple[Any, ...] | None = None
        self._intersection_space = IntersectionSearchSpace()
        self._adapter: _StudyAdapter | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.RLock())

    def _bind_study(self, study: Any) -> None:
        """Reset the sampler if `study` is not the study of the previous call."""
        _check_single_objective(study)
        # The name is not enough, because it can be reused in another storage or after a deletion.
        identity = study.study_name, *(trial.datetime_start for trial in _get_all_trials(study)[:1])
        if identity != self._study_identity:
            self._study_identity = identity
            self._intersection_space = IntersectionSearchSpace()
            self._adapter = None

    def _sync_adapter(self, study: Any, search_space: SearchSpace) -> _StudyAdapter:
        """Return an adapter for `search_space` that has seen all finished trials of `study`."""
        if self._adapter is None or self._adapter.search_space != search_space:
            self._adapter = _StudyAdapter(search_space, self._rng)
        self._adapter.sync_trials(study)
        return self._adapter

    def infer_relative_search_space(self, study: Any, trial: Any) -> SearchSpace:
        """Return the numeric parameters that all completed trials share. Optuna calls this method."""
        with self._lock:
            self._bind_study(study)
            return _select_numeric_parameters(self._intersection_space.calculate(study))

    def sample_relative(self, study: Any, trial: Any, search_space: SearchSpace) -> dict[str, Any]:
        """Sample the numeric parameters of `search_space` jointly. Optuna calls this method."""
        numeric_space = _select_numeric_parameters(search_space)
        parameters = {}
        with self._lock:
            self._bind_study(study)
            if numeric_space:
                parameters = self._sync_adapter(study, numeric_space).propose_parameters(trial.number)
        return parameters | {
            name: self.sample_independent(study, trial, name, distribution)
            for name, distribution in search_space.items()
            if name not in numeric_space
        }

    def sample_independent(self, study: Any, trial: Any, param_name: str, param_distribution: Any) -> Any:
        """Sample one parameter with the fallback sampler. Optuna calls this method."""
        _check_single_objective(study)
        return self._fallback.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Any, trial: Any) -> None:
        """Notify the fallback sampler that a trial starts. Optuna calls this method."""
        self._fallback.before_trial(study, trial)

    def after_trial(self, study: Any, trial: Any, state: Any, values: Any) -> None:
        """Notify the fallback sampler that a trial has finished. Optuna calls this method."""
        self._fallback.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        """Reseed the fallback sampler and any later policy. Optuna calls this method."""
        # Optuna's threads share this sampler and its policy, so the present policy keeps its random stream.
        self._rng = np.random.default_rng()
        self._fallback.reseed_rng()

    def recommend(self, study: Any) -> dict[str, float]:
        """Return the best values of the numeric parameters according to the model.

        Under noise, ``study.best_params`` is only the trial with the best observed value.

        Parameters
        ----------
        study : optuna.study.Study
            The study. Its trials may have come from any sampler.

        Returns
        -------
        dict
            A value for each numeric parameter that all completed trials share.

        Raises
        ------
        ValueError
            If there is no such parameter, or the study has several objectives.
        """
        with self._lock:
            search_space = self.infer_relative_search_space(study, None)
            if not search_space:
                raise ValueError(
                    f"study {study.study_name!r} has no completed trial with numeric parameters; "
                    "call study.optimize first"
                )
            return self._sync_adapter(study, search_space).recommend_parameters()
