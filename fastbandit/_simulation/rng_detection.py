"""Detects a random generator that a user's function references, and that a worker process would copy."""

import dis
import gc
import random
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from fastbandit._environment.objective import is_compiled


def references_rng(root: Any) -> bool:
    """Return whether a generator is reachable from `root` by closures, defaults, attributes or globals."""
    stack = [root]
    visited: dict[int, Any] = {}  # the values keep the objects alive, so that no id is reused
    while stack:
        item = stack.pop()
        if isinstance(item, np.random.Generator | np.random.RandomState | random.Random):
            return True
        if id(item) in visited or isinstance(item, type | ModuleType) or is_compiled(item):
            continue
        visited[id(item)] = item
        if not isinstance(item, FunctionType):
            stack += [type(item).__call__, *filter(gc.is_tracked, gc.get_referents(item))]
        elif not str(item.__module__).startswith("fastbandit."):  # library functions use only their `rng`
            stack += [item.__closure__, item.__defaults__, item.__kwdefaults__]
            stack += map(item.__globals__.get, _iterate_global_names(item.__code__))
    return False


def _iterate_global_names(code: CodeType) -> Iterator[str]:
    """Yield the names of the globals that `code` and its nested functions read."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _iterate_global_names(instruction.argval)
