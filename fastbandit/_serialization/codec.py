"""Converts between Python values and a JSON tree whose arrays are stored separately.

Decoding calls only the constructors of registered classes and of the classes that the user passes to `load`.
"""

import dataclasses
import inspect
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbandit._serialization.migrations import upgrade_snapshot
from fastbandit._serialization.registry import get_class, get_registered_name
from fastbandit._utils.numba_wrapper import is_numba_function
from fastbandit._utils.parameters import ConstructorSpec, ParameterMixin, get_snapshot

COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
BUILTINS = {"int": int, "float": float, "list": list, "dict": dict, "set": set}  # factories of a defaultdict
BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
MT19937_STATE_LENGTH = 624
PHILOX_BUFFER_LENGTH = 4


class MissingObjectError(TypeError):
    """The file refers to a user-defined function or class that was not passed to `load`."""


def get_object_name(value: Any) -> str:
    """Return the name under which a file refers to a user-defined object."""
    return getattr(value, "__name__", type(value).__name__)


def match_objects(names: list[str], objects: Iterable[Any]) -> list[Any]:
    """Return, for each of a file's `names`, the first unused one of `objects` that has that name."""
    unused = list(objects)
    matched = []
    for name in names:
        index = next((i for i, candidate in enumerate(unused) if get_object_name(candidate) == name), None)
        if index is None:
            raise MissingObjectError(
                f"the file refers to the user-defined {name!r}; pass objects=[{', '.join(names)}] to load"
            )
        matched.append(unused.pop(index))
    return matched


class Encoder:
    """Encodes values, and collects their arrays and the user-defined objects that they refer to."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self._chunks: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._lengths: dict[str, int] = defaultdict(int)

    def concatenate_arrays(self) -> dict[str, NDArray[Any]]:
        """Return, for each dtype name, the concatenation of all encoded arrays of that dtype."""
        return {name: np.concatenate(chunks) for name, chunks in self._chunks.items()}

    def encode(self, value: Any, path: str = "", *, is_argument: bool = False) -> Any:
        """Return the JSON tree of `value`, which error messages locate by `path`.

        A constructor argument may be any object, because the user passes it to `load` again. State may
        hold only data, functions and classes, because the changes to any other object would be lost.
        """

        def encode_item(item: Any, key: Any = None) -> Any:
            return self.encode(item, path if key is None else f"{path}/{key}", is_argument=is_argument)

        cls = type(value)
        if value is None or cls in (bool, int, str):
            return value
        if cls is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if cls is list:
            return [encode_item(item) for item in value]
        if cls in COLLECTIONS.values():
            return {cls.__name__: [encode_item(item) for item in value]}
        if cls is dict and all(type(key) is str for key in value):
            return {"fields": {key: encode_item(item, key) for key, item in value.items()}}
        if cls is dict:
            return {"items": [[encode_item(key), encode_item(item, key)] for key, item in value.items()]}
        if cls is defaultdict:
            return {"defaultdict": [encode_item(value.default_factory), encode_item(dict(value))]}
        if cls is deque:
            return {"deque": [encode_item(list(value)), value.maxlen]}
        if (cls is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufc":
            return {"array" if cls is np.ndarray else "scalar": self._store_array(np.asarray(value))}
        if cls is np.random.Generator and value.bit_generator.state["bit_generator"] in BIT_GENERATORS:
            return {"generator": encode_item(value.bit_generator.state)}
        if cls is ConstructorSpec:
            class_node = get_registered_name(value.cls) or self._encode_reference(value.cls)
            return {"constructor": [class_node, self.encode(value.parameters, path, is_argument=True)]}
        if spec := _get_constructor_spec(value):
            return {"instance": [encode_item(spec), encode_item(get_snapshot(value))]}
        if is_argument or _is_function_or_class(value):
            return self._encode_reference(value)
        raise TypeError(
            f"the {cls.__name__} in attribute {path.rpartition('attributes/')[2]!r} cannot be saved; keep "
            "a policy's state in numbers, strings, arrays, NumPy generators and built-in containers"
        )

    def _store_array(self, array: NDArray[Any]) -> list[Any]:
        name = _get_dtype_name(array.dtype)
        offset = self._lengths[name]
        self._chunks[name].append(array.astype(name, copy=False).ravel())
        self._lengths[name] += array.size
        return [name, offset, list(array.shape)]

    def _encode_reference(self, value: Any) -> dict[str, Any]:
        if any(value is builtin for builtin in BUILTINS.values()):
            return {"builtin": value.__name__}
        if not any(value is known for known in self.objects):
            self.objects.append(value)
        return {"object": next(index for index, known in enumerate(self.objects) if known is value)}


@cache
def _get_dtype_name(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy recomputes it on each access, which is slow


def _get_constructor_spec(value: Any) -> ConstructorSpec | None:
    if isinstance(value, ParameterMixin):
        spec = ConstructorSpec.from_value(value)
        return spec if isinstance(spec, ConstructorSpec) else None
    if get_registered_name(type(value)):  # an immutable record, such as an axis
        return ConstructorSpec(type(value), value._get_parameters())
    return None


def _is_function_or_class(value: Any) -> bool:
    return (
        inspect.isclass(value)
        or inspect.isfunction(value)
        or inspect.isbuiltin(value)
        or isinstance(value, np.ufunc)
        or is_numba_function(value)
    )


@dataclasses.dataclass(frozen=True)
class Decoder:
    """Decodes a JSON tree in the current encoding, whose snapshots have format `version`."""

    arrays: Mapping[str, NDArray[Any]]
    objects: list[Any]
    version: int

    def decode(self, node: Any) -> Any:
        """Return the value that `node` encodes."""
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        [(tag, body)] = node.items()
        match tag:
            case "float":
                return float(body)
            case "tuple" | "set" | "frozenset":
                return COLLECTIONS[tag](self.decode(body))
            case "fields":
                return {key: self.decode(item) for key, item in body.items()}
            case "items":
                return dict(self.decode(body))
            case "defaultdict":
                return defaultdict(*self.decode(body))
            case "deque":
                return deque(*self.decode(body))
            case "array":
                return self._read_array(*body)
            case "scalar":
                return self._read_array(*body)[()]
            case "generator":
                return _build_generator(self.decode(body))
            case "builtin":
                return BUILTINS[body]
            case "object":
                return self.objects[body]
            case "constructor":
                cls, parameters = self.decode(body)
                return ConstructorSpec(get_class(cls) if isinstance(cls, str) else cls, parameters)
            case "instance":
                spec, snapshot = self.decode(body)
                instance = spec.build()
                if snapshot is not None:
                    instance.__setstate__(upgrade_snapshot(snapshot, self.version))
                return instance
        raise ValueError(f"unknown tag {tag!r}")

    def _read_array(self, name: str, offset: int, shape: list[int]) -> NDArray[Any]:
        return self.arrays[name][offset : offset + math.prod(shape)].reshape(shape).copy()


def _build_generator(state: dict[str, Any]) -> np.random.Generator:
    if state["bit_generator"] not in BIT_GENERATORS:
        raise ValueError(f"unknown bit generator {state['bit_generator']!r}")
    # NumPy reads from these indices without validating them.
    state_index = state["state"].get("pos", 0)
    buffer_index = state.get("buffer_pos", 0)
    if not (0 <= state_index <= MT19937_STATE_LENGTH and 0 <= buffer_index <= PHILOX_BUFFER_LENGTH):
        raise ValueError(f"a generator's pos={state_index} or buffer_pos={buffer_index} is out of range")
    bit_generator = getattr(np.random, state["bit_generator"])()
    bit_generator.state = state
    return np.random.Generator(bit_generator)
