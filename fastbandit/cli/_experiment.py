"""Experiment files: a problem and some policies, in TOML. `docs/user_guide/cli.md` gives the format."""

import pkgutil
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from fastbandit import problems
from fastbandit._environment.environment import Environment
from fastbandit._policies.base import Policy
from fastbandit._results.comparison import Comparison
from fastbandit._serialization.registry import get_policies
from fastbandit._simulation.compare import compare
from fastbandit._spaces.box import Box
from fastbandit._typing import Seed
from fastbandit._utils.validation import check_integer, check_type
from fastbandit.cli._builder import ExperimentError, ObjectBuilder, call_with_arguments
from fastbandit.cli._migration import migrate_experiment
from fastbandit.problems._base import NoiseLike, as_noise

MAX_FILE_BYTES = 2**24


def make_custom_problem(
    *, function: str, bounds: Any, best: float | None = None, noise: NoiseLike = None
) -> Environment:
    """Use your own function, given as "module:name", from the directory of the experiment file."""
    try:
        mean = pkgutil.resolve_name(check_type("function", function, str, 'a string like "module:name"'))
    except (ImportError, AttributeError) as error:
        raise ValueError(f"function {function!r} was not found: {error}") from None
    return Environment(Box(bounds), mean=mean, best=best, noise=as_noise(noise))


def get_problem_types() -> dict[str, Callable[..., Any]]:
    """Return the problem factories by their `type` in experiment files."""
    built_in_types = {name: getattr(problems, name) for name in problems.__all__ if name != "Problem"}
    return built_in_types | {"custom": make_custom_problem}


@dataclass(frozen=True)
class Experiment:
    """An experiment file. Each field but `directory`, which holds the file, is a top-level key."""

    directory: Path
    problem: dict[str, Any]
    policies: dict[str, dict[str, Any]]
    horizon: int
    replicates: int = 8
    delay: int = 0
    seed: int = 0

    @staticmethod
    def read(path: Path) -> Experiment:
        """Parse the file and validate its top level. The tables are validated when they are built."""
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ExperimentError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise ExperimentError("the file is not valid UTF-8; save it as UTF-8") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ExperimentError(f"the file is not valid TOML: {error}") from None
        defaults = {"directory": path.resolve().parent}
        return call_with_arguments(
            Experiment, migrate_experiment(document), "the top level", defaults, reserved_names=defaults
        )

    def __post_init__(self) -> None:
        for name, minimum in {"horizon": 1, "replicates": 1, "delay": 0, "seed": 0}.items():
            object.__setattr__(self, name, check_integer(name, getattr(self, name), at_least=minimum))
        if not isinstance(self.policies, dict) or not self.policies:
            raise ValueError("policies must have at least one table, such as [policies.baseline]")

    @cached_property
    def _env(self) -> Environment:
        if str(self.directory) not in sys.path:
            sys.path.append(str(self.directory))
        builder = ObjectBuilder(defaults={"rng": self.seed}, facts={})
        return builder.build(self.problem, "problem", get_problem_types())

    def __getstate__(self) -> dict[str, Any]:
        # A worker process builds its own environment, which puts the user's module on its `sys.path`.
        return {name: value for name, value in vars(self).items() if name != "_env"}

    def make_env(self, rng: Seed) -> Environment:
        """Return the problem. It is sampled from `seed` and not from `rng`, so all replicates share it."""
        return self._env

    def make_policy(self, name: str, rng: Seed) -> Policy:
        """Return a new instance of the policy `name`."""
        space = self._env.space
        builder = ObjectBuilder(
            defaults={"space": space, "dim": space.dim, "horizon": self.horizon, "rng": rng},
            facts=getattr(self._env, "facts", {}),
        )
        return builder.build(self.policies[name], f"policies.{name}", get_policies())

    def run(self, **options: Any) -> Comparison:
        """Run the experiment. `options` are passed to `compare`."""
        factories = {name: partial(self.make_policy, name) for name in self.policies}
        for make_policy in factories.values():
            make_policy(rng=0)  # reports an error in the file before any run starts
        options |= {"replicates": self.replicates, "delay": self.delay, "rng": self.seed}
        return compare(factories, self.make_env, self.horizon, **options)
