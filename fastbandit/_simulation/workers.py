"""Runs the replicates of a comparison, in this process or in joblib's workers."""

import copy
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from joblib import Parallel, effective_n_jobs

from fastbandit._core.linalg.lapack import limit_blas_threads
from fastbandit._environment.environment import Environment
from fastbandit._policies.base import Policy
from fastbandit._results.run import Run
from fastbandit._simulation.comparison_checkpoint import get_run_path
from fastbandit._simulation.rng_detection import references_rng
from fastbandit._simulation.simulate import Simulation

type PolicyFactory = Callable[..., Policy]
type EnvironmentFactory = Callable[..., Environment]


@dataclass(frozen=True)
class FinishedReplicate:
    """A replicate's result. For a resumed run, `seconds` is extrapolated to the full horizon."""

    policy_name: str
    replicate: int
    run: Run
    seconds: float


@dataclass(frozen=True)
class FailedReplicate:
    """A replicate's error. It is returned instead of raised, so that joblib runs the other replicates."""

    error: Exception

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return FailedReplicate, (copy.deepcopy(self.error),)
        except Exception:  # unpickling would fail in the same way, and terminate the process pool
            return FailedReplicate, (RuntimeError("".join(traceback.format_exception(self.error))),)


@dataclass(kw_only=True)
class ReplicateRunner:
    """The parameters that all runs of a comparison share. Each worker process receives a copy."""

    env: Environment | EnvironmentFactory
    horizon: int
    delay: int
    entropy: int
    recorded_rounds: NDArray[np.int64]
    checkpoint_directory: Path | None
    checkpoint_every: float | None
    is_canceled: bool = field(default=False, init=False)  # stops worker threads, which get no SIGINT

    def make_simulation(self, make_policy: PolicyFactory, replicate: int) -> Simulation:
        """Return a new run, whose random streams depend only on `entropy` and `replicate`."""
        seeds = np.random.SeedSequence(self.entropy, spawn_key=(replicate,)).spawn(3)
        env_rng, policy_rng, reward_rng = map(np.random.default_rng, seeds)
        env = self.env if isinstance(self.env, Environment) else self.env(rng=env_rng)
        policy = make_policy(rng=policy_rng)
        if isinstance(policy, Policy) and policy._trial_count:
            raise ValueError(
                "each function in policies must return a new policy, "
                f"got a {type(policy).__name__} that has issued {policy._trial_count} trials"
            )
        return Simulation(
            policy,
            env,
            self.horizon,
            delay=self.delay,
            history=False,
            rng=reward_rng,
            recorded_rounds=self.recorded_rounds,
        )

    def run_replicate(
        self, policy_name: str, make_policy: PolicyFactory, replicate: int
    ) -> FinishedReplicate | FailedReplicate:
        """Run one replicate of one policy, from its checkpoint if it has one."""
        try:
            with limit_blas_threads():
                simulation = self.make_simulation(make_policy, replicate)
                if self.checkpoint_directory is not None:
                    path = get_run_path(self.checkpoint_directory, policy_name, replicate)
                    simulation.enable_checkpointing(path, self.checkpoint_every)
                remaining_fraction = max(self.horizon - simulation.round_count, 1) / self.horizon
                start = time.perf_counter()
                run = simulation.run(lambda: self.is_canceled, save_at_end=False)
                seconds = (time.perf_counter() - start) / remaining_fraction
                return FinishedReplicate(policy_name, replicate, run, seconds)
        except Exception as error:
            error.add_note(f"in replicate {replicate} of {policy_name!r}")
            return FailedReplicate(error)


def make_executor(runner: ReplicateRunner, policies: Mapping[str, PolicyFactory], n_jobs: int | None) -> Any:
    """Return a `joblib.Parallel` with unordered results, which prefers threads if no run needs the GIL."""
    # The count is resolved here, because `prefer="threads"` would discard that of `joblib.parallel_config`.
    worker_count = effective_n_jobs(n_jobs)
    backend = None
    if worker_count > 1 and references_rng(runner.env):
        worker_count = 1
        backend = "sequential"
        warnings.warn(
            "env references a random generator, which every worker would copy, so replicates run one at a "
            "time; draw from `noise=`, or from the `rng` of a function `make_env(rng)`",
            stacklevel=3,
        )
    needs_processes = worker_count > 1 and any(
        runner.make_simulation(make_policy, 0).requires_gil for make_policy in policies.values()
    )
    prefer = "processes" if needs_processes else "threads"
    return Parallel(worker_count, backend, prefer=prefer, return_as="generator_unordered")
