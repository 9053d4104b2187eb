"""A comparison of several policies over replicates with common random numbers."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
lazy from joblib import delayed

from fastbandit._core.common.rng import RandomStream
from fastbandit._environment.environment import Environment
from fastbandit._results.comparison import Comparison
from fastbandit._simulation.comparison_checkpoint import ComparisonCheckpoint
from fastbandit._simulation.simulate import get_recorded_rounds
from fastbandit._simulation.workers import (
    EnvironmentFactory,
    FailedReplicate,
    FinishedReplicate,
    PolicyFactory,
    ReplicateRunner,
    make_executor,
)
from fastbandit._typing import PathLike, Seed
from fastbandit._utils.progress import track_progress
from fastbandit._utils.validation import check_integer, check_memory_limit

MIN_N_JOBS = -1024  # joblib counts a negative `n_jobs` down from the number of cores


def compare(
    policies: Mapping[str, PolicyFactory],
    env: Environment | EnvironmentFactory,
    horizon: int,
    *,
    replicates: int = 8,
    delay: int = 0,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    progress: bool = True,
    rng: Seed = None,
) -> Comparison:
    """Simulate each of several policies `replicates` times.

    Within a replicate, all policies get the same environment and the same random streams.

    Parameters
    ----------
    policies : dict of str to callable
        For each name, a function ``make_policy(rng=...)`` that returns a new policy.
    env : Environment or callable
        The environment, or a function ``make_env(rng=...)`` that returns that of a replicate.
    horizon : int
        The number of rounds in each run.
    replicates : int, default=8
        The number of runs of each policy.
    delay : int, default=0
        The number of further actions that are chosen before a reward is delivered.
    n_jobs : int, optional
        The number of workers; -1 is one per core. The default is 1, or that of `joblib.parallel_config`.
    checkpoint : str or os.PathLike, optional
        A directory from which the same call resumes after the process is terminated. The later call may add
        policies or replicates.
    checkpoint_every : float, optional
        The number of seconds between saves. The default is 10, or more if saving is slow.
    progress : bool, default=True
        Whether to show a progress bar for a long comparison in a terminal.
    rng : int, numpy.random.Generator or None, default=None
        Seeds all random streams. With None, a resumed comparison uses the seed of its checkpoint.

    Returns
    -------
    Comparison
        The cumulative regret and reward of each run at log-spaced rounds, and its duration.

    Raises
    ------
    ValueError
        If `checkpoint` is corrupt or belongs to another experiment.

    Warns
    -----
    UserWarning
        If there are several workers and `env` references its own random generator. Each worker would repeat
        the same numbers, so the replicates run sequentially in this process.

    Notes
    -----
    If all random numbers come from the given streams, the results do not depend on `n_jobs`, on joblib's
    backend, or on the other policies.

    If a replicate fails, the others still run, and the first error is then raised. Its attribute ``table`` is
    a `Comparison` of the finished runs. A `KeyboardInterrupt` has the same attribute.

    Examples
    --------
    >>> from functools import partial
    >>> import fastbandit as fb
    >>> arms = fb.Arms([[1, 0], [0, 1]])
    >>> env = fb.Environment(arms, mean=[0.25, 0.75], noise=fb.noise.Gaussian(0.1))
    >>> policies = {
    ...     "LinUCB": partial(fb.LinUCB, arms, noise=0.1, norm_bound=1),
    ...     "uniform": partial(fb.Uniform, arms),
    ... }
    >>> comparison = fb.compare(policies, env, 1000, replicates=4, rng=0)
    >>> comparison.regret["LinUCB"][:, -1] < comparison.regret["uniform"][:, -1]
    array([ True,  True,  True,  True])
    """
    _check_factories(policies, env)
    horizon = check_integer("horizon", horizon)
    replicates = check_integer("replicates", replicates)
    recorded_rounds = get_recorded_rounds(horizon)
    result_length = 2 * len(policies) * replicates * len(recorded_rounds)  # regret and reward
    check_memory_limit(f"replicates={replicates}", result_length, "use fewer replicates")
    if n_jobs is not None and check_integer("n_jobs", n_jobs, at_least=MIN_N_JOBS) == 0:
        raise ValueError("n_jobs must not be 0; use 1 for no parallelism, or -1 for one worker per core")
    runner = ReplicateRunner(
        env=env,
        horizon=horizon,
        delay=check_integer("delay", delay, at_least=0),
        entropy=RandomStream(rng).draw_seed(),
        recorded_rounds=recorded_rounds,
        checkpoint_directory=None if checkpoint is None else Path(checkpoint).resolve(),
        checkpoint_every=checkpoint_every,
    )
    comparison_checkpoint = _open_checkpoint(runner, policies, is_seeded=rng is not None)
    comparison = Comparison._create_empty(list(policies), runner.recorded_rounds, replicates)
    if comparison_checkpoint:
        comparison_checkpoint.restore_runs(comparison)
        comparison_checkpoint.save()  # the entropy must be on disk before any run that depends on it

    executor = make_executor(runner, policies, n_jobs)
    jobs = [
        delayed(runner.run_replicate)(name, make_policy, replicate)
        for replicate in range(replicates)
        for name, make_policy in policies.items()
        if np.isnan(comparison.seconds[name][replicate])
    ]
    try:
        with closing(executor(jobs)) as results:  # after an error, closing stops the dispatch of further jobs
            _record_results(results, len(jobs), comparison, comparison_checkpoint, progress)
    except BaseException as error:
        runner.is_canceled = True
        error.table = comparison  # type: ignore[attr-defined]
        raise
    finally:
        if comparison_checkpoint:
            comparison_checkpoint.save()
    return comparison


def _check_factories(policies: Any, env: Any) -> None:
    if not isinstance(policies, Mapping) or not policies:
        raise TypeError(
            f"policies must be a dict of names and functions make_policy(rng=...), got {policies!r}"
        )
    for name, make_policy in policies.items():
        if not isinstance(name, str) or not callable(make_policy):
            raise TypeError(
                f"policies must map a string to a function that makes a new policy, got {name!r}: "
                f"{make_policy!r:.200}; write, for example, {{'name': lambda rng: UCBMeta(..., rng=rng)}}"
            )
    if not isinstance(env, Environment) and not callable(env):
        raise TypeError(f"env must be an Environment or a function make_env(rng=...), got {env!r}")


def _open_checkpoint(
    runner: ReplicateRunner, policies: Mapping[str, PolicyFactory], *, is_seeded: bool
) -> ComparisonCheckpoint | None:
    """Validate the checkpoint, if one was requested, and give `runner` its entropy and recorded rounds."""
    if runner.checkpoint_directory is None:
        return None
    checkpoint = ComparisonCheckpoint(
        runner.checkpoint_directory,
        runner.checkpoint_every,
        entropy=runner.entropy,
        recorded_rounds=runner.recorded_rounds,
    )
    if is_seeded:
        checkpoint.check_entropy(runner.entropy)
    runner.entropy = checkpoint.entropy
    checkpoint.add_policies(
        {name: runner.make_simulation(factory, 0).compute_fingerprint() for name, factory in policies.items()}
    )
    runner.recorded_rounds = checkpoint.recorded_rounds  # only now is their horizon known to be the same
    return checkpoint


def _record_results(
    results: Iterable[FinishedReplicate | FailedReplicate],
    result_count: int,
    comparison: Comparison,
    checkpoint: ComparisonCheckpoint | None,
    progress: bool,
) -> None:
    """Record each finished replicate as it arrives, and then raise the first error if any has failed."""
    errors = []
    with track_progress(result_count, " runs", progress) as report_progress:
        for completed_count, result in enumerate(results, 1):
            match result:
                case FailedReplicate(error):
                    errors.append(error)
                case FinishedReplicate(name, replicate, run, seconds):
                    comparison._record_run(name, replicate, run, seconds)
                    if checkpoint:
                        checkpoint.record_run(name, replicate, run, seconds)
            report_progress(completed_count)
    if errors:
        raise errors[0]
