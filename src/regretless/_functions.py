"""Decides when a user's function can be compiled and still mean what it means in Python."""

import dis
import functools
import inspect
import itertools
from types import FunctionType
from typing import Any

import numpy as np

from regretless import _compile
from regretless._compile import Kind


def kind_of(given: Any) -> Kind:
    """The Numba type of something callable. It is opaque if only Python may call it."""
    function = getattr(given, "py_func", given)
    if isinstance(function, FunctionType) and not draws_globally(function):
        return _function_kind(function, _captured(function))
    return _compile.OPAQUE


@functools.lru_cache(maxsize=256)
def _function_kind(function: FunctionType, captured: tuple[object, ...]) -> Kind:
    return _compile.function_kind(function)


def _captured(function: FunctionType) -> tuple[object, ...]:
    """The outside values that Numba would freeze into a function, so that a change recompiles."""
    outside = inspect.getclosurevars(function)
    values = (*outside.globals.values(), *outside.nonlocals.values())
    return tuple(hash(v.tobytes()) if isinstance(v, np.ndarray) else repr(v) for v in values)


def draws_globally(function: FunctionType) -> bool:
    """Whether it uses `random` or `np.random`, which Numba would swap for a stream of its own."""
    steps = [(step.opname, step.argval) for step in dis.get_instructions(function)]
    return function.__name__ != "__init__" and any(
        operation == "LOAD_GLOBAL" and "random" in (name, following)
        for (operation, name), (_, following) in itertools.pairwise(steps)
    )
