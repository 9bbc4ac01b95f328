"""How compiled code sees a part: a run of 8-byte words, with its fields in order.

A number is one word. An inner part is the address of its words. An array is the address of its
data, then its shape; a tuple of parts is an array of addresses. A function is a word left unused.
"""

import ctypes
import functools
import struct
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from regretless._jit import functions, kinds
from regretless._jit.kinds import Kind, PartKind
from regretless._jit.parts import Part, fields, holds_parts

# A shape is a quickly hashed stand-in for a field's Numba type, or None if it has none.
Shape = Any
_FORMATS = {float: "d", int: "q", bool: "?7x"}
_UNSEEN = {str, list, dict, type(None)}


class Layout:
    """Where the fields lie, for every part of one class with fields of the same types."""

    def __init__(self, owner: type, shapes: tuple[tuple[str, Shape], ...], version: object) -> None:
        self.owner, self.shapes = owner, dict(shapes)
        self.kind = PartKind(owner, {name: _kind(shape) for name, shape in shapes}, version)
        starts = self.kind.starts
        formats = ["q"] * self.kind.words
        self.numbers: dict[str, tuple[struct.Struct, int]] = {}  # the format and offset of each
        for name, shape in shapes:
            if shape in _FORMATS:
                formats[starts[name]] = _FORMATS[shape]
                self.numbers[name] = struct.Struct(_FORMATS[shape]), 8 * starts[name]
        self.format = struct.Struct("".join(formats) + "8x")
        self.pointers = [start for name, start in starts.items() if name not in self.numbers]
        self.failure: str | None = None  # why Numba could not compile it
        if any(map(functions.draws_globally, functions.own_methods(owner))):
            self.failure = f"{owner.__name__} uses a global random generator"

    def why_interpreted(self) -> str | None:
        """What has stopped Numba from compiling this layout, or one inside it."""
        inner = (shape[1] if isinstance(shape, tuple) else shape for shape in self.shapes.values())
        reasons = (layout.why_interpreted() for layout in inner if isinstance(layout, Layout))
        return self.failure or next(filter(None, reasons), None)


def _kind(shape: Shape) -> Kind:
    if shape is None or isinstance(shape, Layout):
        return shape and shape.kind
    if shape in _FORMATS:
        return kinds.argument_kind(shape())
    if shape[0] == "parts":
        return kinds.sequence_kind(shape[1].kind)
    return shape[1] if shape[0] == "function" else kinds.array_kind(*shape)


_shared_layout = functools.cache(Layout)


@functools.cache
def _layout(owner: type, names: tuple[str, ...], shapes: tuple[Shape, ...], version: Any) -> Layout:
    """Fields that compiled code cannot see do not count, unless they hide a member of the class."""
    fields = zip(names, shapes, strict=True)
    seen = [
        (name, shape) for name, shape in fields if shape or getattr(owner, name, None) is not None
    ]
    return _shared_layout(owner, tuple(seen), version)


def address_of(array: NDArray[Any]) -> int:
    """`array.ctypes.data`, ten times sooner. NumPy's ABI puts it right after the object header."""
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


class Memory(Protocol):
    """Gives addresses to what a part points at."""

    def place_array(self, array: NDArray[Any]) -> int:
        """The address of an array's data."""

    def place_part(self, part: Part) -> tuple[Layout, int]:
        """A part's layout, and the address of its words."""

    def place_addresses(self, addresses: Sequence[int]) -> int:
        """The address of a list of addresses."""


def lay_out(part: Part, memory: Memory) -> tuple[Layout, bytes]:
    """A part's layout and its words."""
    state, shapes = fields(part), []
    words: list[Any] = []
    for value in state.values():
        shape: Shape = type(value)
        if shape is float or shape is bool or (shape is int and abs(value) < 2**63):
            words.append(value)
        else:
            shape = None if shape in _UNSEEN else _write(value, words, memory)
        shapes.append(shape)
    owner: type = type(part)
    version = None if part.trusted else functions.frozen_in(owner)
    layout = _layout(owner, tuple(state), tuple(shapes), version)
    return layout, layout.format.pack(*words)


def _write(value: Any, words: list[Any], memory: Memory) -> Shape:
    """Add the words of anything but a plain number, and give its shape."""
    if type(value) is np.ndarray:
        code, shape = value.dtype.char, value.shape
        if not (shape and code in "dfhlLqQ?" and value.flags.c_contiguous and value.dtype.isnative):
            return None
        words.append(memory.place_array(value))
        words += shape
        return code, len(shape)
    if isinstance(value, Part):
        layout, address = memory.place_part(value)
        words.append(address)
        return layout
    if isinstance(value, np.generic) and type(number := value.item()) in _FORMATS:
        words.append(number)
        return type(number)
    if hasattr(value, "lay_out_members"):
        layout, rows = value.lay_out_members()
        words += memory.place_array(rows), len(rows)
        return "parts", layout
    if holds_parts(value) and all(isinstance(member, Part) for member in value):
        layouts, addresses = zip(*map(memory.place_part, value), strict=True)
        if len(set(layouts)) > 1:
            return None
        words += memory.place_addresses(addresses), len(value)
        return "parts", layouts[0]
    if callable(value):
        words.append(0)
        return "function", functions.kind_of(value)
    return None
