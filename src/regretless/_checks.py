"""Checks of users' settings, and the limits of size."""

import math
import numbers
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless.errors import InputError, SettingsError, TableError, suggest

Names = tuple[Hashable, ...]

MOST_ACTIONS = 10_000_000  # arms, experts or coordinates
MOST_DENSE = 4_000  # coordinates, where a method keeps a square matrix
_FLOAT = np.dtype(float)
LARGEST = 1e100  # beyond this size, sums of squared losses could overflow


def count(name: str, value: Any, least: int = 1, most: int = 2**62) -> int:
    """A whole number within limits. A float such as 1e6 counts."""
    whole = isinstance(value, numbers.Real) and math.isfinite(value) and value == int(value)  # type: ignore[call-overload]
    if not whole or isinstance(value, bool) or value < least:
        raise SettingsError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if value > most:
        raise SettingsError(f"{name} is {int(value):,}, and the limit is {most:,}")
    return int(value)


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """A finite number from `least` to `most`."""
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise SettingsError(f"{name} must be a finite number, not {value!r}")
    if not least <= float(value) <= most:
        limits = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise SettingsError(f"{name} must be {limits}, not {value!r}")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A finite number above zero."""
    if number(name, value) <= 0:
        raise SettingsError(f"{name} must be positive, not {value!r}")
    return float(value)


def interval(name: str, value: Any) -> tuple[float, float]:
    """A pair (low, high) with low < high."""
    ends = array(name, value, 1)
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise SettingsError(f"{name} must be a pair (low, high) with low < high, not {value!r}")
    return float(ends[0]), float(ends[1])


def floats(name: str, value: Any, error: type[InputError] = SettingsError) -> NDArray[np.float64]:
    """Numbers as a C-ordered array, which may be the caller's own. Text is not a number."""
    try:
        given = np.asarray(value, order="C")
        if given.dtype is _FLOAT:
            return given
        if given.dtype.kind == "O" and not any(isinstance(item, str) for item in given.flat):
            given = given.astype(float)
    except (TypeError, ValueError):
        raise error(f"{name} must be numbers in rows of equal length") from None
    if given.dtype.kind not in "fiub":
        raise error(f"{name} must be real numbers, not {given.dtype.name} values")
    return given.astype(float, copy=False)


def table(name: str, value: Any) -> tuple[NDArray[np.float64], bool]:
    """Rows of numbers, and whether they lie in memory that the caller can still change."""
    given = np.asarray(value) if hasattr(value, "__array__") else value
    values = floats(name, given, TableError)
    if values.ndim != 2 or values.size == 0:
        raise TableError(f"{name} must have a row for each round, but has shape {values.shape}")
    fresh = values.base is None and values is not given
    return values, not fresh and _can_change(values)


def _can_change(memory: Any) -> bool:
    if not isinstance(memory, np.ndarray):
        return memory is not None
    return memory.flags.writeable or _can_change(memory.base)


def array(name: str, value: Any, dimensions: int) -> NDArray[np.float64]:
    """A fresh, non-empty array of finite numbers. One number counts as a vector."""
    values = np.array(floats(name, value), ndmin=1)
    if values.ndim != dimensions or values.size == 0:
        shape = "a vector" if dimensions == 1 else "a table"
        raise SettingsError(f"{name} must be {shape} of numbers, but has shape {np.shape(value)}")
    if not np.isfinite(values).all():
        raise SettingsError(f"{name} holds a value that is not finite")
    return values


def named_count(name: str, value: Any) -> tuple[int, Names | None]:
    """How many things there are and their names, from either."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return count(f"the number of {name}", value, 1, MOST_ACTIONS), None
    if isinstance(value, set | frozenset):
        raise SettingsError(f"the {name} need a fixed order: pass a list, not a set")
    names = tuple(value.tolist() if isinstance(value, np.ndarray) else value)
    count(f"the number of {name}", len(names), 1, MOST_ACTIONS)
    try:
        commonest, times = Counter(names).most_common(1)[0]
    except TypeError:
        raise SettingsError(f"the names of {name} must be hashable, such as strings") from None
    if times > 1:
        raise SettingsError(f"{commonest!r} is among the {name} {times} times")
    return len(names), names


def vector(
    name: str, value: Any, size: int, names: Names | None, error: type[InputError] = InputError
) -> NDArray[np.float64]:
    """`size` numbers, given in order or by name. The result may be the caller's own array."""
    if type(value) is np.ndarray and value.shape == (size,) and value.dtype is _FLOAT:
        return np.ascontiguousarray(value)
    if names is not None and type(value) is dict and tuple(value) == names:
        value = list(value.values())
    elif names is not None and is_labelled(value):
        labels = list(value.keys())
        for label in set(labels).difference(names):
            raise error(f"{name} has the unknown name {label!r}; {suggest(label, names)}")
        for label in set(names).difference(labels):
            raise error(f"{name} has no entry for {label!r}")
        value = [value[label] for label in names]
    elif type(value) is not list and isinstance(value, Mapping):
        raise error(f"{name} is given by name, but there are no names: pass {size} numbers")
    values = floats(name, value, error)
    if values.shape == (size,):
        return values
    if (values.ndim, size) != (0, 1):
        given = f"length {len(values)}" if values.ndim == 1 else f"shape {values.shape}"
        raise error(f"{name} must have length {size}, but has {given}")
    return values.reshape(size)


def is_labelled(value: Any) -> bool:
    """Whether it is a mapping, or a pandas Series whose labels are more than positions."""
    return hasattr(value, "keys") and type(getattr(value, "index", None)).__name__ != "RangeIndex"
