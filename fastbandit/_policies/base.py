"""The base classes of user-defined and of built-in policies."""

import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.common.limits import MAX_ROUNDS
from fastbandit._core.common.lock import ReentrantLock
from fastbandit._core.common.rng import RandomStream
from fastbandit._core.common.state import check_state, check_state_index
from fastbandit._core.interface.ask_tell import CompiledPolicy
from fastbandit._core.interface.engine import Engine
from fastbandit._core.interface.python_engine import LateBoundMethod, PythonEngine
from fastbandit._core.interface.trial import Trial, rebuild_trial
from fastbandit._serialization.archive import write_archive
from fastbandit._serialization.derived_values import DerivedValues
from fastbandit._spaces.base import Space, check_space
from fastbandit._typing import Action, FloatArray, PathLike, Seed
from fastbandit._utils.parameters import ParameterMixin, get_library_class, get_parameter_names
from fastbandit._utils.validation import check_integer, check_scalar

# The methods that a policy written in Python defines, and the public call that leads to each.
PYTHON_HOOKS = {"choose": "ask", "learn": "tell or observe", "forget": "cancel", "restart": "Doubling"}


@dataclass(frozen=True, eq=False)
class Recommendation:
    """The action that a policy estimates to be best.

    Attributes
    ----------
    x : ndarray of shape (dim,) or dict
        The action.
    value : float
        Its estimated mean reward.
    low, high : float, default=-inf, inf
        A confidence interval for that mean.
    arm : int or None, default=None
        Its arm index; None on a box.
    """

    x: Action
    value: float
    low: float = -np.inf
    high: float = np.inf
    arm: int | None = None


class Policy(CompiledPolicy, ParameterMixin):
    """Chooses actions and learns from their rewards, which it maximizes.

    To write a policy in Python, call ``super().__init__(space, rng=rng)``, define `choose` and `learn`, and
    draw random numbers from ``self.rng``. `forget`, `recommend` and `restart` are optional.

    Parameters
    ----------
    space : Box or Arms
        The action space.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the policy's own generator.

    Attributes
    ----------
    space : Box or Arms
        The action space.
    rng : numpy.random.Generator
        The policy's own generator, whose state is saved with the policy.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> class LeastPlayed(fb.Policy):
    ...     def __init__(self, arms, rng=None):
    ...         super().__init__(arms, rng=rng)
    ...         self.counts = np.zeros(arms.arm_count)
    ...
    ...     def choose(self, features):
    ...         return np.argmin(self.counts)
    ...
    ...     def learn(self, x, reward, arm):
    ...         if arm is not None:
    ...             self.counts[arm] += 1
    >>> policy = LeastPlayed(fb.Arms(np.eye(3)))
    >>> policy.tell(policy.ask(), 1.0)
    >>> policy.ask().arm
    1
    """

    def __init__(self, space: Space, *, rng: Seed = None) -> None:
        self._init_base_state(space, rng)
        self._engine = PythonEngine(
            self._domain,
            choose=LateBoundMethod(self, "choose"),
            learn=LateBoundMethod(self, "learn"),
            forget=LateBoundMethod(self, "forget"),
            policy_name=type(self).__name__,
        )

    def _init_base_state(self, space: Space, rng: Seed) -> None:
        self.space = check_space(space)
        self._domain = self.space._domain
        self._stream = RandomStream(rng)
        self.rng: np.random.Generator = self._stream.generator
        self._lock = ReentrantLock()
        self._pending_trials = {}
        self._instance_id = uuid.uuid4().hex
        self._base_policies = ()

    def choose(self, features: FloatArray | None) -> Any:
        """Select the next action. `ask` calls this method of a policy written in Python.

        Parameters
        ----------
        features : ndarray of shape (arm_count, dim) or None
            The features of the available arms; None on a box.

        Returns
        -------
        int, array_like of shape (dim,) or dict
            A row index of `features`, or an action of the box.
        """
        raise NotImplementedError(f"{type(self).__name__} must define choose(self, features)")

    def learn(self, x: Action, reward: float, arm: int | None) -> None:
        """Update with a reward. `tell` and `observe` call this method of a policy written in Python.

        Parameters
        ----------
        x : ndarray of shape (dim,) or dict
            The action. It need not be the latest one, or one that the policy chose.
        reward : float
            Its finite reward.
        arm : int or None
            Its arm index; None on a box, and for observed features that match no fixed arm.
        """
        raise NotImplementedError(f"{type(self).__name__} must define learn(self, x, reward, arm)")

    def forget(self, x: Action, arm: int | None) -> None:
        """Handle a trial that gets no reward. `cancel` calls this method of a policy written in Python.

        Parameters
        ----------
        x : ndarray of shape (dim,) or dict
            The action of the canceled trial.
        arm : int or None
            Its arm index; None on a box.
        """

    def restart(self, horizon: int) -> None:
        """Reset to the initial state. `Doubling` calls this method of a policy written in Python.

        Parameters
        ----------
        horizon : int
            The number of rounds in the next epoch.
        """
        raise NotImplementedError(f"{type(self).__name__} must define restart(self, horizon)")

    def recommend(self, features: ArrayLike | None = None) -> Recommendation:
        """Return the action that is estimated to be best, without changing any state.

        Parameters
        ----------
        features : array_like of shape (arm_count, dim), optional
            The arms to choose from. It is required on time-varying arms, and not accepted elsewhere.

        Returns
        -------
        Recommendation
            The action, with its estimated mean reward.

        Raises
        ------
        NotImplementedError
            If the policy makes no recommendations.
        """
        raise NotImplementedError(f"{type(self).__name__} does not define recommend(self, features=None)")

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been neither told nor canceled, oldest first."""
        with self._lock:
            return list(self._pending_trials.values())

    def save(self, path: PathLike) -> None:
        """Write the policy, with its pending trials, to one `.npz` file that `fastbandit.load` reads.

        Parameters
        ----------
        path : str or os.PathLike
            The file to write. The write is atomic: after a crash, it holds the old content or the new.

        Raises
        ------
        TypeError
            If an attribute of a user-defined policy has a type that cannot be saved.
        """
        write_archive(path, "policy", self)

    def _attach_bases(self, bases: tuple[Policy, ...]) -> None:
        """Become the only caller of `bases`, and share this policy's lock with them."""
        self._base_policies = bases
        for base in bases:
            base._has_parent = True
        self._set_lock(self._lock)

    def _set_lock(self, lock: ReentrantLock) -> None:
        self._lock = lock
        for base in self._base_policies:
            base._set_lock(lock)

    def _can_restart(self) -> bool:
        return type(self).restart is not Policy.restart

    def _restart(self, horizon: int, delta_fraction: float) -> None:
        """Reset for `horizon` rounds, with `delta_fraction` of the failure probability `delta`."""
        self.restart(horizon)

    def _check_record(self, arm: int, record: FloatArray) -> None:
        """Raise `ValueError` unless the engine can safely take this saved point and trial metadata."""
        dim = self.space.dim
        check_state(
            record.shape == (dim + self._engine.metadata_size,), "a trial's record has the wrong length"
        )
        check_state(np.isfinite(record), "a trial's record is not finite")
        self.space._check_saved_action(arm, record[:dim])
        self._engine.check_trial_metadata(record[dim:])

    def _get_user_attributes(self) -> dict[str, Any]:
        """Return the attributes that a user-defined subclass has added."""
        cls = type(self)
        if get_library_class(cls) is cls:
            return {}
        parameter_names = get_parameter_names(cls)
        return {
            name: value
            for name, value in vars(self).items()
            if name not in parameter_names and value is not self._stream.generator
        }

    def _get_snapshot(self) -> dict[str, Any]:
        """Return all state that has changed since construction, under its keys in saved files."""
        with self._lock:
            trials = list(self._pending_trials.values())
            arms = [-1 if trial.arm is None else trial.arm for trial in trials]
            record_length = self.space.dim + self._engine.metadata_size
            return {
                "bases": [base._get_snapshot() for base in self._base_policies],
                "attributes": self._get_user_attributes(),
                "engine": self._engine.get_state(),
                "random_stream": self._stream.get_state(),
                "trial_count": self._trial_count,
                "observation_count": self._observation_count,
                "observation_sum": self._observed_reward_sum,
                "pending_ids": [trial.id for trial in trials],
                "pending_arms": np.array(arms, np.int64),
                "pending_records": np.array([trial._record for trial in trials]).reshape(-1, record_length),
            }

    def __setstate__(self, snapshot: dict[str, Any]) -> None:
        for base, base_snapshot in zip(self._base_policies, snapshot["bases"], strict=True):
            base.__setstate__(base_snapshot)
        vars(self).update(snapshot["attributes"])
        self._restore_engine(snapshot["engine"])
        self._stream.set_state(snapshot["random_stream"])  # last, because building an engine draws from it
        check_state_index(snapshot["trial_count"], MAX_ROUNDS, "trial_count")
        self._trial_count = snapshot["trial_count"]
        self._observation_count = snapshot["observation_count"]
        self._observed_reward_sum = snapshot["observation_sum"]
        self._restore_pending_trials(snapshot)

    def _restore_engine(self, state: dict[str, Any]) -> None:
        self._engine.set_state(state)

    def _restore_pending_trials(self, snapshot: dict[str, Any]) -> None:
        self._pending_trials = {}
        records = np.array(snapshot["pending_records"], np.float64, order="C")
        for trial_id, arm, record in zip(
            snapshot["pending_ids"], snapshot["pending_arms"], records, strict=True
        ):
            instance_id, suffix = trial_id.split("-")
            trial_number = int(suffix)
            check_state_index(trial_number, self._trial_count, "a pending trial's number")
            self._check_record(arm, record)
            self._pending_trials[trial_number] = rebuild_trial(
                instance_id, trial_number, arm, record, self._domain
            )


class CompiledEnginePolicy[EngineT: Engine](Policy, ABC):
    """A built-in policy, whose algorithm is a compiled engine.

    A subclass validates and stores its arguments, and then calls this constructor. `_build_bases` and
    `_build_engine` run at construction, at each restart and on loading. They may depend only on the
    parameters, `_horizon`, `_delta_fraction` and values from `_derived.resolve`. Private attributes belong in
    `__slots__`, which separates them from the attributes of a user's subclass.
    """

    __slots__ = ("_delta_fraction", "_derived", "_horizon")
    _engine: EngineT

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in PYTHON_HOOKS:
            if getattr(cls, name) is not getattr(CompiledEnginePolicy, name):
                raise TypeError(
                    f"{cls.__name__} overrides {name}, which the compiled engine of "
                    f"{get_library_class(cls).__name__} never calls; subclass fastbandit.Policy instead, "
                    "and keep the built-in policy in an attribute"
                )

    def __init__(self, space: Space, *, rng: Seed, horizon: int | None = None) -> None:
        self._init_base_state(space, rng)
        self._horizon = horizon  # inside `Doubling`, the length of the current epoch
        self._delta_fraction = 1.0  # inside `Doubling`, the current epoch's fraction of `delta`
        self._derived = DerivedValues()
        self._base_policies = self._build_bases()
        self._engine = self._build_engine()
        self._attach_bases(self._base_policies)  # last, so that an invalid argument leaves the bases reusable

    def _build_bases(self) -> tuple[Policy, ...]:
        """Return the policies that this one calls."""
        return ()

    @abstractmethod
    def _build_engine(self) -> EngineT:
        """Return an engine in its initial state, around the current engines of the bases."""

    def choose(self, features: FloatArray | None) -> NoReturn:
        self._reject_hook("choose")

    def learn(self, x: Action, reward: float, arm: int | None) -> NoReturn:
        self._reject_hook("learn")

    def forget(self, x: Action, arm: int | None) -> NoReturn:
        self._reject_hook("forget")

    def restart(self, horizon: int) -> NoReturn:
        self._reject_hook("restart")

    def _reject_hook(self, name: str) -> NoReturn:
        raise TypeError(
            f"{name} is a hook of policies written in Python, but {type(self).__name__} has a compiled "
            f"engine; use {PYTHON_HOOKS[name]}"
        )

    def _can_restart(self) -> bool:
        return all(base._can_restart() for base in self._base_policies)

    def _restart(self, horizon: int, delta_fraction: float) -> None:
        self._derived.clear()
        self._set_horizon(horizon, delta_fraction)
        for base in self._base_policies:
            base._restart(horizon, delta_fraction)
        self._engine = self._build_engine()

    def _set_horizon(self, horizon: int | None, delta_fraction: float) -> None:
        """Rebuild all but the engine, after a change of the horizon, the fraction or the derived values."""
        if self._horizon is not None:
            self._horizon = horizon
        self._delta_fraction = delta_fraction
        self._attach_bases(self._build_bases())

    def _get_snapshot(self) -> dict[str, Any]:
        with self._lock:
            return super()._get_snapshot() | {
                "horizon": self._horizon,
                "delta_fraction": self._delta_fraction,
                "derived": self._derived.get_state(),
            }

    def __setstate__(self, snapshot: dict[str, Any]) -> None:
        if (
            snapshot["horizon"] != self._horizon
            or snapshot["delta_fraction"] != self._delta_fraction
            or not self._derived.includes(snapshot["derived"])
        ):
            horizon = None if self._horizon is None else check_integer("horizon", snapshot["horizon"])
            delta_fraction = check_scalar("delta_fraction", snapshot["delta_fraction"], above=0, at_most=1)
            self._derived.set_state(snapshot["derived"])
            self._set_horizon(horizon, delta_fraction)
        super().__setstate__(snapshot)

    def _restore_engine(self, state: dict[str, Any]) -> None:
        self._engine = self._build_engine()  # restoring the bases has replaced their engines
        super()._restore_engine(state)
