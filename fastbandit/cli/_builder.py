"""Builds objects from the tables of an experiment file.

Each function takes `path`, the dotted location of the table in the file, for its error messages.
"""

import difflib
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from fastbandit._serialization.registry import get_components, get_policies

INJECTED_PARAMETERS = ("space", "rng")  # the runner passes these, and a file cannot


class ExperimentError(ValueError):
    """An error in an experiment file."""


@dataclass(frozen=True)
class ObjectBuilder:
    """Calls the class or function that a table's `type` names, with the table's other keys as arguments."""

    defaults: Mapping[str, Any]  # passed to each parameter of the same name that the table does not set
    facts: Mapping[str, Any]  # the values that "from problem" stands for

    def build(self, table: Any, path: str, types: Mapping[str, Callable[..., Any]]) -> Any:
        """Return the object that `table` describes, whose `type` must be a key of `types`."""
        if not isinstance(table, dict) or not isinstance(table.get("type"), str):
            raise ExperimentError(f'{path} must be a table with a key type = "..."; see `fastbandit list`')
        _check_known_name(table["type"], types, f"{path} has an unknown type")
        arguments = {
            key: self._resolve_value(value, path, key) for key, value in table.items() if key != "type"
        }
        return call_with_arguments(types[table["type"]], arguments, path, self.defaults, INJECTED_PARAMETERS)

    def _resolve_value(self, value: Any, path: str, key: str) -> Any:
        """Return `value` with its nested objects built and its special strings replaced."""
        if isinstance(value, list):
            return [self._resolve_value(item, path, key) for item in value]
        if isinstance(value, dict) and "type" in value:
            return self.build(value, f"{path}.{key}", get_policies() | get_components())
        if isinstance(value, dict):
            return {name: self._resolve_value(item, path, f"{key}.{name}") for name, item in value.items()}
        if value == "from problem":
            _check_known_name(key, self.facts, f"{path}: the problem has no known parameter")
            return self.facts[key]
        return None if key == "horizon" and value == "unknown" else value


def call_with_arguments(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    path: str,
    defaults: Mapping[str, Any],
    reserved_names: Collection[str],
) -> Any:
    """Call `function`, and raise `ExperimentError` for an unknown, missing or invalid argument.

    `defaults` fill the parameters that `arguments` does not set. It may not set `reserved_names`.
    """
    parameters = inspect.signature(function).parameters
    allowed_names = [name for name in parameters if name not in reserved_names]
    for name in arguments:
        _check_known_name(name, allowed_names, f"{path} has an unknown key")
    arguments = {name: value for name, value in defaults.items() if name in parameters} | dict(arguments)
    missing_names = [
        name
        for name, parameter in parameters.items()
        if parameter.default is parameter.empty and name not in arguments
    ]
    if missing_names:
        raise ExperimentError(f"{path} is missing {', '.join(missing_names)}")
    try:
        return function(**arguments)
    except (ValueError, TypeError) as error:
        raise ExperimentError(f"{path}: {error}") from None


def _check_known_name(name: str, known_names: Collection[str], message: str) -> None:
    """Raise `ExperimentError`, with the closest match as a hint, unless `name` is in `known_names`."""
    if name in known_names:
        return
    names_by_lowercase = {known_name.lower(): known_name for known_name in known_names}
    if matches := difflib.get_close_matches(name.lower(), names_by_lowercase, n=1):
        hint = f"did you mean {names_by_lowercase[matches[0]]!r}?"
    else:
        hint = f"expected one of: {', '.join(known_names) or 'none'}"
    raise ExperimentError(f"{message} {name!r}; {hint}")
