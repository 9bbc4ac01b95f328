"""Parts: plain Python objects whose methods can also run compiled, on the same state.

A part's fields are the attributes that hold numbers, arrays, other parts, lists of parts or
functions. Its first compiled call links it: its numbers move into a record that Python and
compiled code share, beside the addresses of its arrays and inner parts. Code that Numba cannot
compile runs interpreted, from the same source.
"""

from __future__ import annotations

import copy
import functools
import inspect
import reprlib
import struct
import threading
from collections.abc import Callable, Iterator, MappingView, Sequence
from types import FunctionType, MethodType
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from regretless import _compile
from regretless._compile import Kind, PartKind
from regretless._functions import draws_globally, kind_of

Array = NDArray[np.float64]
Answer = TypeVar("Answer")
Member = TypeVar("Member", bound="Part")

_FORMATS = {float: struct.Struct("d"), int: struct.Struct("q"), bool: struct.Struct("?")}
_FLEETING = Iterator, MappingView
_LINKING = threading.RLock()
_SHORT = reprlib.Repr()
_SHORT.maxother = 200


class Part:
    """The base of domains, regularizers, learners and environments."""

    __slots__ = ("__dict__", "_arguments", "_calls", "_record")
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _calls: dict[Any, Callable[..., Any]]
    _record: _Record | None

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        part = super().__new__(cls)
        part._arguments = arguments, keywords
        part._record, part._calls = None, {}
        return part

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that this object was built with, by name, defaults included."""
        arguments, keywords = self._given()
        bound = inspect.signature(type(self).__init__).bind(self, *arguments, **keywords)
        bound.apply_defaults()
        return dict(list(bound.arguments.items())[1:])

    def _given(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments. Names that came from a generator or a view are put back as a list."""
        arguments, keywords = self._arguments
        if any(isinstance(value, _FLEETING) for value in (*arguments, *keywords.values())):
            names = list(getattr(getattr(self, "domain", self), "names", None) or ())
            arguments = tuple(names if isinstance(a, _FLEETING) else a for a in arguments)
            keywords = {k: names if isinstance(v, _FLEETING) else v for k, v in keywords.items()}
            self._arguments = arguments, keywords
        return arguments, keywords

    def __repr__(self) -> str:
        arguments, keywords = self._given()
        shown = [*map(_brief, arguments), *(f"{k}={_brief(v)}" for k, v in keywords.items())]
        return f"{type(self).__name__}({', '.join(shown)})"

    def __getstate__(self) -> dict[str, Any]:
        state = fields(self)
        constants = tuple([name for name, value in state.items() if _is_constant(value)])
        return {**state, "_arguments": self._given(), "_constants": constants}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name in state.pop("_constants"):
            state[name].flags.writeable = False
        self._arguments = state.pop("_arguments")
        vars(self).update(state)

    def _unlinked(self) -> None:
        """Forget every compiled call; the record has gone."""
        self._record, self._calls = None, {}


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray) and value.size > 6:
        return f"<array of shape {value.shape}>"
    return getattr(value, "__name__", None) or _SHORT.repr(
        getattr(value, "tolist", lambda: value)()
    )


def fields(part: Part) -> dict[str, Any]:
    """The present value of each of a part's attributes."""
    linked = () if part._record is None else part._record.layout.numbers
    return vars(part) | {name: getattr(part, name) for name in linked}


def constant(values: Any) -> Array:
    """A read-only copy, which all copies of a part then share."""
    array = np.array(values, dtype=float, order="C")
    array.flags.writeable = False
    return array


def _is_constant(value: object) -> bool:
    return isinstance(value, np.ndarray) and not value.flags.writeable


def _describe(value: Any) -> tuple[Any, Any]:
    """A quickly hashed stand-in for how compiled code sees a value, and what it would point at.

    The stand-in is None if compiled code cannot see the value.
    """
    plain = type(value)
    if plain is float or plain is bool:
        return plain, None
    if plain is np.ndarray:
        usable = value.flags.c_contiguous and value.ndim and value.dtype.char in "dlLqQ?"
        return (value.dtype.char, value.ndim) if usable else None, value
    if isinstance(value, Part):
        return _link(value).layout, value._record
    if isinstance(value, np.generic):
        return _describe(value.item())
    if plain is int:
        return int if abs(value) < 2**63 else None, None
    if plain is Copies:
        return ("list", _link(value.template).layout), value.addresses()
    if plain is list and value and isinstance(value[0], Part):
        layouts = {_link(member).layout for member in value}
        addresses = np.array([_link(member).address for member in value])
        return ("list", *layouts) if len(layouts) == 1 else None, addresses
    return ("function", kind_of(value)) if callable(value) else None, None


def _kind(shape: Any) -> Kind:
    """The Numba type for a stand-in."""
    if isinstance(shape, _Layout):
        return shape.kind
    if not isinstance(shape, tuple):
        return _compile.argument_kind(shape())
    if shape[0] == "list":
        return _compile.sequence_kind(shape[1].kind)
    if shape[0] == "function":
        return shape[1]
    return _compile.argument_kind(np.empty((0,) * shape[1], shape[0]))


class _Layout:
    """Where the fields lie, for every part of one class with fields of the same types."""

    def __init__(self, owner: type, shapes: tuple[tuple[str, Any], ...]) -> None:
        self.shapes = dict(shapes)
        self.kind = PartKind(owner, {name: _kind(shape) for name, shape in sorted(shapes)})
        self.starts = self.kind.starts
        self.numbers = {
            name: (_FORMATS[shape], 8 * self.starts[name])
            for name, shape in shapes
            if shape in _FORMATS
        }
        self.failure: str | None = None  # why Numba could not compile it
        methods = [m for c in owner.__mro__ if not _compile.is_ours(c) for m in vars(c).values()]
        if any(isinstance(method, FunctionType) and draws_globally(method) for method in methods):
            self.failure = f"{owner.__name__} uses a global random generator"
        for name in self.shapes:
            if not isinstance(vars(owner).get(name), _Field):
                setattr(owner, name, _Field(name, getattr(owner, name, None)))


_layout: Callable[..., _Layout] = functools.cache(_Layout)


class _Field:
    """Keeps one attribute and the record in step, once a part is linked."""

    def __init__(self, name: str, default: object) -> None:
        self.name, self.default = name, default

    def __get__(self, part: Part | None, owner: type) -> Any:
        if part is None:
            return self.default
        if part._record is not None and self.name in part._record.layout.numbers:
            form, offset = part._record.layout.numbers[self.name]
            return form.unpack_from(part._record.words, offset)[0]
        if self.name in part.__dict__:
            return part.__dict__[self.name]
        if self.default is None:
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self.name!r}")
        return self.default

    def __set__(self, part: Part, value: object) -> None:
        record = part._record
        if record is not None and self.name in record.layout.shapes:
            held, (given, target) = record.layout.shapes[self.name], _describe(value)
            if given == held or (held, given) == (float, int):
                record.write(self.name, value, target)
            else:
                _unlink(part)
        part.__dict__[self.name] = value


class _Address(int):
    """An address that keeps its record alive."""

    record: _Record


class _Record:
    """The words that compiled code sees in place of one part."""

    def __init__(self, part: Part) -> None:
        described = [(name, value, *_describe(value)) for name, value in vars(part).items()]
        visible = [entry for entry in described if entry[2] is not None]
        self.layout = _layout(type(part), tuple([(entry[0], entry[2]) for entry in visible]))
        self.words: Any = np.zeros(self.layout.kind.words + 1, np.int64)
        self.address = _address(self.words)
        self.targets: dict[str, Any] = {}  # what each address points at
        self.members: dict[str, list[_Record]] = {}  # the records behind each list of parts
        for name, value, _, target in visible:
            self.write(name, value, target)

    def write(self, name: str, value: Any, target: Any) -> None:
        if name in self.layout.numbers:
            form, offset = self.layout.numbers[name]
            form.pack_into(self.words, offset, value)
        elif target is not None:
            self.targets[name], start = target, self.layout.starts[name]
            if isinstance(target, _Record):
                self.words[start] = target.address
            else:
                self.words[start] = _address(target)
                for axis, length in enumerate(target.shape, start + 1):
                    self.words[axis] = length
            if isinstance(value, list):
                self.members[name] = [_link(member) for member in value]


def _address(array: NDArray[Any]) -> int:
    return array.ctypes.data


def _link(part: Part) -> _Record:
    if part._record is None:
        part._record = _Record(part)
    return part._record


def _unlink(part: Part) -> None:
    vars(part).update(fields(part))
    part._unlinked()


def walk(part: Part) -> Iterator[Part]:
    """A part and every part inside it."""
    yield part
    for value in vars(part).values():
        value = [value.template] if isinstance(value, Copies) else value
        for member in value if isinstance(value, list) else [value]:
            if isinstance(member, Part):
                yield from walk(member)


def why_interpreted(part: Part) -> str | None:
    """What stopped Numba from compiling a part, if anything has so far."""
    with _LINKING:
        return next(filter(None, (_link(inner).layout.failure for inner in walk(part))), None)


def bind(
    method: Callable[..., Answer], *examples: object, nogil: bool = False
) -> Callable[..., Answer]:
    """The fastest form of a part's method, for arguments of the same types as `examples`.

    An example that is `bytes` reaches the method as a read-only vector of floats.
    """
    bound = cast(MethodType, method)
    part = cast(Part, bound.__self__)
    with _LINKING:
        record = _link(part)
        kind = record.layout.kind
        if kind.ours or why_interpreted(part) is None:
            kinds = (kind, *map(_compile.argument_kind, examples))
            try:
                entry = _compile.entry_point(bound.__func__, kinds, nogil)
            except Exception as error:
                if kind.ours:
                    raise
                record.layout.failure = str(error)
            else:
                address = _Address(record.address)
                address.record = record
                return MethodType(entry, address)
        for inner in walk(part):
            _unlink(inner)
    if not any(isinstance(example, bytes) for example in examples):
        return method
    return lambda *given: method(*(np.frombuffer(g) if isinstance(g, bytes) else g for g in given))


def call(method: Callable[..., Answer], *arguments: object) -> Answer:
    """Call a part's method compiled. Every call of one method must pass the same types."""
    bound = cast(MethodType, method)
    part = cast(Part, bound.__self__)
    fastest = part._calls.get(bound.__func__)
    if fastest is None:
        fastest = bind(method, *arguments)
        part._calls[bound.__func__] = fastest
    return cast(Answer, fastest(*arguments))


class Copies(Sequence[Member], Generic[Member]):
    """Independent copies of a part, as a field of another.

    Compiled, they are rows of one block of memory and take nanoseconds each to make.
    Interpreted, they are deep copies.
    """

    def __init__(self, template: Member, count: int) -> None:
        self.template, self.number = template, count
        self._objects: list[Member] = []
        self._block: NDArray[np.int64] | None = None
        self._starts: dict[int, int] = {}

    def __len__(self) -> int:
        return self.number

    def __getitem__(self, index: Any) -> Any:
        if not self._objects:
            self._objects = [duplicate(self.template) for _ in range(self.number)]
        return self._objects[index]

    def addresses(self) -> NDArray[np.int64]:
        """Lay the copies out in memory, and give the address of each."""
        pieces: list[bytes] = []
        links: list[tuple[int, int]] = []  # a word that holds an address, and its target
        starts, size = self._starts, 0
        starts.clear()

        def place(piece: Any) -> int:
            nonlocal size
            array = piece.words if type(piece) is _Record else piece
            if id(array) not in starts:
                starts[id(array)] = start = size
                pieces.append(array.tobytes() + bytes(-array.nbytes % 8))
                size += len(pieces[-1]) // 8
                for name, target in piece.targets.items() if array is not piece else ():
                    if type(target) is _Record or target.flags.writeable:
                        first = place(target)
                        links.append((start + piece.layout.starts[name], first))
                        for index, member in enumerate(piece.members.get(name, ())):
                            links.append((first + index, place(member)))
            return starts[id(array)]

        place(_link(self.template))
        self._block = np.empty((self.number, size), np.int64)
        self._block[:] = np.frombuffer(b"".join(pieces), np.int64)
        rows = _address(self._block) + 8 * size * np.arange(self.number)
        holders, targets = np.array(links, np.int64).reshape(-1, 2).T
        self._block[:, holders] = rows[:, None] + 8 * targets
        return rows

    def gather(self, choose: Callable[[Member], Array]) -> Array:
        """One writable array of floats from every copy, stacked."""
        if self._objects or self._block is None:
            return np.stack([choose(member) for member in self])
        array = choose(self.template)
        start = self._starts[id(array)]
        words = self._block[:, start : start + array.size]
        return words.view(np.float64).reshape(self.number, *array.shape).copy()


def duplicate(part: Member) -> Member:
    """A deep copy that shares constants, functions and settings with the original."""
    copies: dict[int, Any] = {}

    def copied(value: Any) -> Any:
        if isinstance(value, float | int | tuple | None) or _is_constant(value):
            return value
        if id(value) not in copies:
            if isinstance(value, Part):
                copies[id(value)] = twin = Part.__new__(type(value))
                twin.__setstate__({k: copied(v) for k, v in value.__getstate__().items()})
            elif type(value) is np.ndarray:
                copies[id(value)] = value.copy()
            else:
                return copy.deepcopy(value, copies)
        return copies[id(value)]

    return cast(Member, copied(part))
