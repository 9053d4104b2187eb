"""Fingerprints: plain JSON that identifies the experiment to which a checkpoint belongs.

The keys, names and strings are part of the file format, which `docs/reference/state/simulation.md` specifies.
Each is a literal, a public name or a name chosen by the user, so renaming private code changes none of them.
"""

import hashlib
import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fastbandit._environment.environment import Environment
from fastbandit._environment.objective import CompiledMean
from fastbandit._policies.base import Policy
from fastbandit._serialization.codec import get_object_name
from fastbandit._serialization.registry import get_registered_name
from fastbandit._spaces.axes import Axis
from fastbandit._typing import PathLike
from fastbandit._utils.parameters import ConstructorSpec, ParameterMixin

type Fingerprint = dict[str, Any]

# When saved, it matches any hash: a later Python version may find a source that an earlier one did not.
MISSING_SOURCE_HASH = hashlib.sha256().hexdigest()

# The text for a key in error messages. Any other key is shown verbatim.
KEY_DESCRIPTIONS = {
    "policy_rng": "policy's rng",
    "initial_state": "policy at the start",
    "trial_count": "trials",
    "observation_count": "observations",
    "observation_sum": "observations",
    "attributes": "",
}


def compute_run_fingerprint(
    policy: Policy, env: Environment, *, horizon: int, delay: int, history: bool, seed: int | None
) -> Fingerprint:
    """Return the fingerprint of a run that has not started."""
    policies = list(_iterate_policies(policy))
    environment = {
        "space": env.space,
        "mean": env.mean,
        "best": env.best,
        "noise": env.noise,
        "offers": env.offers,
    }
    return {
        "policy": compute_fingerprint(policy),
        "environment": compute_fingerprint(environment),
        "horizon": horizon,
        "delay": delay,
        "history": history,
        "rng": seed,
        "policy_rng": [item._stream.seed for item in policies],
        "initial_state": [_summarize_state(item) for item in policies],
    }


def _iterate_policies(value: Any) -> Iterator[Policy]:
    """Yield the policies in `value` and in their constructor arguments, in preorder."""
    if isinstance(value, Policy):
        yield value
        value = tuple(value._get_parameters().values())
    if isinstance(value, tuple):
        for item in value:
            yield from _iterate_policies(item)


def _summarize_state(policy: Policy) -> Fingerprint:
    # The constructor arguments of a user's policy are known only through its attributes.
    attributes = policy._get_user_attributes()
    return {
        "trial_count": policy._trial_count,
        "observation_count": policy._observation_count,
        "observation_sum": policy._observed_reward_sum,
        "attributes": {name: repr(value) for name, value in attributes.items() if np.isscalar(value)},
    }


def compute_fingerprint(value: Any) -> Any:
    """Return plain JSON that changes when `value` does."""
    if isinstance(value, ParameterMixin):
        value = ConstructorSpec.from_value(value)
    match value:
        case ConstructorSpec(cls, parameters):
            return {"class": get_registered_name(cls) or cls.__name__} | compute_fingerprint(parameters)
        case Axis():
            return value.get_fingerprint()
        case CompiledMean():
            items = value.get_fingerprint().items()
            return {key: item if isinstance(item, str) else compute_fingerprint(item) for key, item in items}
        case dict():
            return {str(key): compute_fingerprint(item) for key, item in value.items()}
        case list() | tuple():
            return [compute_fingerprint(item) for item in value]
        case np.ndarray():
            return f"{value.shape} {_compute_hash(np.ascontiguousarray(value, float).tobytes())}"
    # A scikit-learn kernel is callable, but its repr shows its parameters.
    if callable(value) and not hasattr(value, "get_params"):
        return _compute_function_fingerprint(value)
    return repr(value)


def _compute_function_fingerprint(value: Any) -> list[Any]:
    """Return the name, the hash of the source, and the bound arguments of a callable."""
    function = getattr(value, "py_func", getattr(value, "func", value))  # unwrap `njit` or `partial`
    # The source and the defaults of the library's functions may change between releases.
    is_library_function = str(getattr(function, "__module__", "")).startswith("fastbandit.")
    source = "" if is_library_function else _read_source(function)
    arguments = {} if is_library_function else _get_bound_scalars(value, function)
    return [
        get_object_name(function),
        _compute_hash(source.encode()),
        compute_fingerprint(arguments | getattr(value, "keywords", {})),
    ]


def _read_source(function: Any) -> str:
    """Return the source without whitespace, or an empty string if it is unavailable."""
    try:
        return "".join(inspect.getsource(function).split())
    except OSError, TypeError:  # it was defined interactively, or is not a function
        return ""


def _get_bound_scalars(value: Any, function: Any) -> dict[str, Any]:
    """Return the scalars among the positional arguments of a `partial` and the defaults of `function`."""
    positional = [
        *(value.args if isinstance(value, partial) else ()),
        *(getattr(function, "__defaults__", None) or ()),
    ]
    arguments = {f"argument {index}": item for index, item in enumerate(positional)}
    arguments |= getattr(function, "__kwdefaults__", None) or {}
    return {name: item for name, item in arguments.items() if np.isscalar(item)}


def _compute_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def check_fingerprint(path: PathLike, saved: Fingerprint, current: Fingerprint) -> None:
    """Raise `ValueError` unless the checkpoint at `path`, with fingerprint `saved`, matches `current`."""
    keys = _find_difference(saved, current)
    if keys is not None:
        location = ": ".join(filter(None, (KEY_DESCRIPTIONS.get(key, key) for key in keys)))
        raise ValueError(
            f"{path} is a checkpoint of a different experiment ({location} differs); "
            "choose another checkpoint path, or delete this one to start from the first round"
        )


def _find_difference(saved: Any, current: Any) -> list[str] | None:
    """Return the dict keys that lead to the first difference, or None if there is no difference.

    A key that only `current` has is ignored, because it is a parameter that a later release added.
    """
    if isinstance(saved, dict) and isinstance(current, dict):
        children = [([key], saved[key], current.get(key)) for key in saved]
    elif isinstance(saved, list) and isinstance(current, list) and len(saved) == len(current):
        children = [([], *pair) for pair in zip(saved, current, strict=True)]
    else:
        return None if saved in (current, MISSING_SOURCE_HASH) else []
    for prefix, saved_child, current_child in children:
        if (keys := _find_difference(saved_child, current_child)) is not None:
            return prefix + keys
    return None
