"""Settings as JSON and state as plain numbers. Reading either runs nothing that the store holds."""

import json
import struct
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

import regretless
from regretless._checks import is_labelled
from regretless._parts import Part, fields, walk
from regretless.errors import SettingsError, StoreError
from regretless.learners.shell import Learner

_MEANINGS = "0.1.0"  # the last release that changed what a learner's field means


def encode(value: Any, nested: bool = False) -> Any:
    """A value as JSON can hold it. A tuple inside a list stays one, since it may be a name."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.random.Generator | np.random.SeedSequence):
        return None  # the stream that it gave is kept beside the settings
    if isinstance(value, Part):
        settings = {name: encode(item) for name, item in value.settings.items()}
        return {"class": type(value).__name__, "settings": settings}
    if isinstance(value, Mapping) or is_labelled(value):
        return {"pairs": [[encode(key, True), encode(item)] for key, item in value.items()]}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        items = [encode(item, True) for item in value]
        return {"tuple": items} if nested and isinstance(value, tuple) else items
    raise SettingsError(
        f"{value!r} cannot be stored: use numbers, text, lists, and Decay for a rate"
    )


def decode(value: Any, own: Mapping[str, type] | None = None) -> Any:
    """The reverse. Only the package's own parts are built, and the classes in `own`."""
    if isinstance(value, list):
        return [decode(item, own) for item in value]
    if not isinstance(value, dict):
        return value
    if "tuple" in value:
        return tuple(decode(value["tuple"], own))
    if "pairs" in value:
        return dict(decode(value["pairs"], own))
    name = value["class"]
    kind = (own or {}).get(name) or (getattr(regretless, name) if name in dir(regretless) else None)
    if not (isinstance(kind, type) and issubclass(kind, Part)):
        raise StoreError(f"{name} is not one of this release's classes: pass one as default=")
    return kind(**{key: decode(item, own) for key, item in value["settings"].items()})


def differences(stored: Any, given: Any, path: str = "") -> list[str]:
    """Where two encoded settings differ."""
    if stored == given:
        return []
    if all(isinstance(one, dict) and "class" in one for one in (stored, given)):
        if stored["class"] != given["class"]:
            return [f"{path or 'the learner'} is {stored['class']}, not {given['class']}"]
        old, new, lines = stored["settings"], given["settings"], []
        for key in filter(new.__contains__, old):
            lines += differences(old[key], new[key], f"{path}.{key}".lstrip("."))
        return lines
    return [f"{path} is {json.dumps(stored)[:300]}, not {json.dumps(given)[:300]}"]


def _state(learner: Learner) -> list[tuple[Part, str, Any]]:
    """Every number and writable array in a learner."""
    return [
        (part, name, value)
        for part in walk(learner)
        for name, value in sorted(fields(part).items())
        if isinstance(value, int | float)
        or (isinstance(value, np.ndarray) and value.flags.writeable)
    ]


def _layout(state: list[tuple[Part, str, Any]]) -> list[Any]:
    shapes = [[type(part).__name__, name, list(np.shape(value))] for part, name, value in state]
    return [_MEANINGS, zlib.crc32(json.dumps(shapes).encode())]


def take_snapshot(learner: Learner, **extra: Any) -> bytes:
    """A learner's state: the length of a JSON header, the header, then the arrays; compressed."""
    state = _state(learner)
    numbers = [value for _, _, value in state if not isinstance(value, np.ndarray)]
    header = json.dumps({"layout": _layout(state), "numbers": numbers, **extra}).encode()
    arrays = (value.tobytes() for _, _, value in state if isinstance(value, np.ndarray))
    return zlib.compress(b"".join([struct.pack("<Q", len(header)), header, *arrays]), 1)


def open_snapshot(snapshot: bytes) -> tuple[dict[str, Any], bytes] | None:
    """Its header and its arrays, unless it is damaged."""
    try:
        raw = zlib.decompress(snapshot)
        end = 8 + struct.unpack_from("<Q", raw)[0]
        return json.loads(raw[8:end]), raw[end:]
    except (zlib.error, struct.error, ValueError):
        return None


def restore(learner: Learner, header: dict[str, Any], arrays: bytes) -> bool:
    """Put a snapshot into a fresh learner. False if its fields were others."""
    state = _state(learner)
    if header["layout"] != _layout(state):
        return False
    numbers, offset = iter(header["numbers"]), 0
    for part, name, value in state:
        if isinstance(value, np.ndarray):
            value[...] = np.frombuffer(arrays, value.dtype, value.size, offset).reshape(value.shape)
            offset += value.nbytes
        else:
            setattr(part, name, next(numbers))
    return True
