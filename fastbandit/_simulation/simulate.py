"""A run of one policy in one environment."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbandit._core.common.rng import RandomStream
from fastbandit._core.simulation.loop import SimulationLoop
from fastbandit._environment.environment import Environment
from fastbandit._policies.base import Policy
from fastbandit._results.run import History, Run
from fastbandit._simulation.fingerprint import Fingerprint, compute_run_fingerprint
from fastbandit._simulation.run_checkpoint import RunCheckpoint
from fastbandit._typing import PathLike, Seed
from fastbandit._utils.progress import track_progress
from fastbandit._utils.validation import check_integer, check_memory_limit, check_type

RECORDED_ROUNDS_PER_DECADE = 25  # the resolution of the results; it affects no action
RECORD_HEADER_LENGTH = 2  # a round's arm and reward, which precede its action in a record


@lru_cache(maxsize=16)
def get_recorded_rounds(horizon: int) -> NDArray[np.int64]:
    """Return the log-spaced rounds whose totals a new run records. Only the last depends on `horizon`."""
    steps = np.arange(math.ceil(RECORDED_ROUNDS_PER_DECADE * math.log10(horizon)))
    log_spaced = np.round(10 ** (steps / RECORDED_ROUNDS_PER_DECADE)).astype(np.int64)
    rounds = np.unique(np.append(log_spaced, horizon))
    rounds.flags.writeable = False
    return rounds


class Simulation:
    """A run in progress. The parameters are those of `simulate`; `recorded_rounds` must end at `horizon`."""

    def __init__(
        self,
        policy: Policy,
        env: Environment,
        horizon: int,
        *,
        delay: int,
        history: bool,
        rng: Seed,
        recorded_rounds: NDArray[np.int64] | None = None,
    ) -> None:
        self.policy = check_type("policy", policy, Policy, "a policy")
        self.env = check_type("env", env, Environment, "an Environment")
        policy._check_no_parent()
        if policy.space != env.space:
            raise ValueError(
                f"the policy plays on {policy.space!r}, but env has {env.space!r}; build both on one space"
            )
        self.horizon = check_integer("horizon", horizon)
        self._has_history = bool(history)
        self._delay = min(check_integer("delay", delay, at_least=0), self.horizon)
        self._check_memory()

        self._noise_stream = RandomStream(rng)
        # Sampled arm sets have their own stream, so that they do not depend on the policy's actions.
        self._arm_set_stream = (
            RandomStream(self._noise_stream.generator) if callable(env.offers) else self._noise_stream
        )
        self._checkpoint: RunCheckpoint | None = None
        self._loop = SimulationLoop(
            policy,
            env._make_reward_model(self._arm_set_stream.generator),
            env._make_noise_sampler(),
            self._noise_stream,
            get_recorded_rounds(self.horizon) if recorded_rounds is None else recorded_rounds,
            self._delay,
            self._has_history,
        )

    def _check_memory(self) -> None:
        record_length = RECORD_HEADER_LENGTH + self.env.space.dim
        pending_length = self._delay * (record_length + self.policy._engine.metadata_size)
        check_memory_limit(f"delay={self._delay}", pending_length, "use a shorter delay")
        if self._has_history:
            description = f"the history of {self.horizon} rounds"
            check_memory_limit(description, self.horizon * record_length, "pass history=False")

    @property
    def round_count(self) -> int:
        """The number of completed rounds."""
        return self._loop.round_count

    @property
    def total_reward(self) -> float:
        """The sum of the rewards of the completed rounds."""
        return self._loop.total_reward

    @property
    def requires_gil(self) -> bool:
        """Whether the environment or the policy calls Python in each round."""
        return self.env._requires_gil or self.policy._engine.requires_gil

    def compute_fingerprint(self) -> Fingerprint:
        """Return what identifies the experiment. Call it before the first round."""
        return compute_run_fingerprint(
            self.policy,
            self.env,
            horizon=self.horizon,
            delay=self._delay,
            history=self._has_history,
            seed=self._noise_stream.seed,
        )

    def get_state(self) -> dict[str, Any]:
        """Return the content of a checkpoint."""
        return {
            "type": "simulation",
            "loop": self._loop.get_state(),
            "arm_set_stream": self._arm_set_stream.get_state(),
            "policy": self.policy._get_snapshot(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the result of `get_state`. After an error, restore a valid state before running."""
        self.policy.__setstate__(state["policy"])  # first, because the loop uses the engine that this builds
        self._loop.set_state(state["loop"])
        self._arm_set_stream.set_state(state["arm_set_stream"])
        for record in self._loop.pending_records:
            point_and_metadata = np.append(record["action"], record["trial_metadata"])
            self.policy._check_record(int(record["arm"]), point_and_metadata)

    def enable_checkpointing(self, path: PathLike | None, interval_seconds: float | None) -> None:
        """Resume from the file at `path` if it exists, and save to it during `run`. None does neither."""
        if path is None:
            return
        with self.policy._lock:
            checkpoint = RunCheckpoint(
                path,
                interval_seconds,
                fingerprint=self.compute_fingerprint(),
                policy_id=self.policy._instance_id,
                get_state=self.get_state,
                set_state=self.set_state,
            )
            checkpoint.resume()
            self._checkpoint = checkpoint

    def run(
        self,
        callback: Callable[[], bool | None],
        *,
        callback_every: int | None = None,
        save_at_end: bool = True,
    ) -> Run:
        """Run to the horizon, or until `callback` returns True.

        `callback` is called about 20 times per second, and at each multiple of `callback_every` rounds. An
        exception gets the result of the completed rounds as its `run` attribute.
        """
        loop = self._loop
        step = callback_every or self.horizon
        with self.policy._lock:
            try:
                while loop.round_count < self.horizon:
                    loop.advance((loop.round_count // step + 1) * step)
                    if callback():
                        break
                    if self._checkpoint:
                        self._checkpoint.save_if_due()
                if self._checkpoint and save_at_end:
                    self._checkpoint.save()
            except BaseException as error:
                error.run = self.get_result()  # type: ignore[attr-defined]
                raise
            finally:
                loop.resolve_pending_rounds()
        return self.get_result()

    def get_result(self) -> Run:
        """Return the totals at the recorded rounds so far, and at the last completed round."""
        loop = self._loop
        totals = loop.totals[: np.searchsorted(loop.totals["round"], loop.round_count)]
        return Run(
            rounds=np.append(totals["round"], loop.round_count),
            regret=np.append(totals["regret"], loop.total_regret) if self.env.measures_regret else None,
            reward=np.append(totals["reward"], loop.total_reward),
            history=self._get_history() if self._has_history else None,
        )

    def _get_history(self) -> History:
        records = self._loop.history
        space = self.env.space
        arms = records["arm"].copy() if space.has_arms else None
        return History(x=records["action"], arm=arms, reward=records["reward"], names=space.names)


def simulate(
    policy: Policy,
    env: Environment,
    horizon: int,
    *,
    delay: int = 0,
    history: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    progress: bool = True,
    rng: Seed = None,
) -> Run:
    """Run a policy in an environment for `horizon` further rounds.

    Parameters
    ----------
    policy : Policy
        The policy, which is updated in place.
    env : Environment
        The source of rewards. Its space must equal that of `policy`.
    horizon : int
        The number of rounds.
    delay : int, default=0
        The number of further actions that are chosen before a reward is delivered. Rewards that are pending
        after the last round are delivered then.
    history : bool, default=False
        Whether to record every action and reward. Otherwise memory use does not grow with `horizon`.
    checkpoint : str or os.PathLike, optional
        A file from which the same call resumes after the process is terminated, with the same result.
    checkpoint_every : float, optional
        The number of seconds between saves. The default is 10, or more if saving is slow.
    progress : bool, default=True
        Whether to show a progress bar for a long run in a terminal.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the noise and the per-round arm sets.

    Returns
    -------
    Run
        The cumulative regret and reward at log-spaced rounds.

    Raises
    ------
    ValueError
        If the spaces differ, a mean reward is invalid for the noise distribution, or `checkpoint` is corrupt
        or belongs to another experiment.

    Notes
    -----
    Any exception that stops the run, including `KeyboardInterrupt`, has the attribute ``run``, which holds
    the completed rounds. The policy keeps what it has learned, and remains usable.

    Examples
    --------
    >>> import fastbandit as fb
    >>> arms = fb.Arms([[1, 0], [0, 1]])
    >>> env = fb.Environment(arms, mean=[0.25, 0.75], noise=fb.noise.Gaussian(0.1))
    >>> policy = fb.LinUCB(arms, noise=0.1, norm_bound=1, rng=0)
    >>> run = fb.simulate(policy, env, 10_000, rng=1)
    >>> int(run.rounds[-1]), bool(run.regret[-1] < 5)
    (10000, True)
    """
    simulation = Simulation(policy, env, horizon, delay=delay, history=history, rng=rng)
    simulation.enable_checkpointing(checkpoint, checkpoint_every)
    with track_progress(simulation.horizon, " rounds", progress) as report_progress:
        return simulation.run(lambda: report_progress(simulation.round_count))
