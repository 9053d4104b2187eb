"""Maximization of a noisy function in one call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fastbandit._environment.environment import Environment
from fastbandit._policies.auto.policy import AutoBandit
from fastbandit._policies.base import Policy, Recommendation
from fastbandit._results.run import Run
from fastbandit._simulation.simulate import Simulation
from fastbandit._spaces.box import Box
from fastbandit._typing import Action, PathLike, Seed
from fastbandit._utils.progress import track_progress
from fastbandit._utils.validation import check_integer


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    """The result of `maximize`.

    Attributes
    ----------
    x : ndarray of shape (dim,) or dict
        The action that is estimated to be best.
    value : float
        Its estimated mean reward.
    low, high : float
        A confidence interval for that mean.
    policy : Policy
        The policy in its final state. Pass it to `maximize` to continue.
    run : Run
        The cumulative reward of the evaluations, and their history if it was requested.
    """

    x: Action
    value: float
    low: float
    high: float
    policy: Policy
    run: Run

    @property
    def rounds(self) -> int:
        """The number of evaluations of the function."""
        return int(self.run.rounds[-1])

    def __repr__(self) -> str:
        estimate = f"value={self.value:.6g}, low={self.low:.6g}, high={self.high:.6g}"
        return f"Optimum(x={self.x!r}, {estimate}, rounds={self.rounds})"


@dataclass(eq=False)
class Progress:
    """The argument of a callback of `maximize`. It describes the run only during that call.

    Attributes
    ----------
    policy : Policy
        The policy in its current state.
    rounds : int
        The number of evaluations so far.
    total_reward : float
        The sum of their values.
    """

    policy: Policy
    rounds: int
    total_reward: float

    @cached_property
    def best(self) -> Recommendation:
        """The current recommendation. It takes milliseconds, so it is computed on first access."""
        return self.policy.recommend()


def maximize(
    function: Callable[[Any], float],
    bounds: Any,
    *,
    horizon: int,
    regret: str | None = None,
    callback: Callable[[Progress], bool | None] | None = None,
    callback_every: int = 1,
    policy: Policy | None = None,
    history: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    progress: bool = True,
    rng: Seed = None,
) -> Optimum:
    """Estimate the maximizer of a noisy function's mean.

    Parameters
    ----------
    function : callable
        Takes an action and returns a number. An ``@njit`` function is called without the interpreter, and
        always receives a float64 array.
    bounds : Box, sequence of (low, high) pairs or dict of axes
        The search space. With a dict of axes, each action is a dict.
    horizon : int
        The number of evaluations.
    regret : {"cumulative", "simple"}, optional
        Whether the value of every evaluation counts, which is the default, or only that of the recommended
        action. It configures the new policy, and cannot be combined with `policy`.
    callback : callable, optional
        Called with a `Progress` after every `callback_every` rounds, and after the last round. It stops the
        run by returning True or raising `StopIteration`.
    callback_every : int, default=1
        The number of rounds between calls of `callback`.
    policy : Policy, optional
        The policy to advance, such as that of an earlier result. The default is a new `AutoBandit`.
    history : bool, default=False
        Whether to record every action and reward, in ``run.history``.
    checkpoint : str or os.PathLike, optional
        A file from which the same call resumes after the process is terminated.
    checkpoint_every : float, optional
        The number of seconds between saves. The default is 10, or more if saving is slow.
    progress : bool, default=True
        Whether to show a progress bar for a long run in a terminal.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the new policy, and cannot be combined with `policy`. It does not seed `function`.

    Returns
    -------
    Optimum
        The recommended action, with its estimated mean reward and a confidence interval.

    Raises
    ------
    ValueError
        If `function` returns a number that is not finite, or `checkpoint` belongs to another experiment.
    TypeError
        If `policy` does not define `recommend`.

    Notes
    -----
    Any exception that stops the run, including `KeyboardInterrupt`, has the attributes ``policy`` and
    ``run``, which hold the completed evaluations.

    Examples
    --------
    >>> import numpy as np
    >>> import fastbandit as fb
    >>> rng = np.random.default_rng(0)
    >>> def measure_reward(x):
    ...     return 1 - (x[0] - 0.3) ** 2 + rng.normal(0, 0.01)
    >>> result = fb.maximize(measure_reward, [(0, 1)], horizon=500, rng=0)
    >>> result.x.round(1)
    array([0.3])
    """
    if not callable(function):
        raise TypeError(f"function must be a function of the action, got {function!r:.200}")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function or None, got {callback!r:.200}")
    if policy is not None and rng is not None:
        raise TypeError(f"rng={rng!r} seeds a new policy, but policy was also given; omit one of them")
    if policy is not None and regret is not None:
        raise TypeError(f"regret={regret!r} is for a new policy, but policy was also given; omit one of them")
    callback_every = check_integer("callback_every", callback_every)
    box = bounds if isinstance(bounds, Box) else Box(bounds)
    if policy is None:
        policy = AutoBandit(box, regret="cumulative" if regret is None else regret, horizon=horizon, rng=rng)
    env = Environment(box, mean=function)
    # The environment draws no random numbers, but its seed is part of the checkpoint's fingerprint.
    simulation = Simulation(policy, env, horizon, delay=0, history=history, rng=0)
    if type(policy).recommend is Policy.recommend:  # raise before the first evaluation, not after the last
        raise TypeError(f"policy must define recommend, and {type(policy).__name__} does not; use simulate")
    simulation.enable_checkpointing(checkpoint, checkpoint_every)

    with track_progress(simulation.horizon, " rounds", progress) as report_progress:

        def should_stop() -> bool:
            round_count = simulation.round_count
            report_progress(round_count)
            if callback is None or (round_count % callback_every and round_count < simulation.horizon):
                return False
            try:
                return bool(callback(Progress(policy, round_count, simulation.total_reward)))
            except StopIteration:
                return True

        try:
            run = simulation.run(should_stop, callback_every=None if callback is None else callback_every)
            best = policy.recommend()
        except BaseException as error:
            error.policy = policy  # type: ignore[attr-defined]
            vars(error).setdefault("run", simulation.get_result())
            raise
    return Optimum(best.x, best.value, best.low, best.high, policy, run)
