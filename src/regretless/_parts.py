"""Parts: plain Python objects whose methods can also run compiled, on the same state.

A part's fields are the attributes that hold numbers, arrays, other parts, lists of parts or
functions. Its first compiled call links it: its numbers move into a record that Python and
compiled code share, beside the addresses of its arrays and inner parts. Code that Numba cannot
compile runs interpreted, from the same source.
"""

from __future__ import annotations

import copy
import dis
import functools
import inspect
import itertools
import reprlib
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, MethodType
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from regretless import _compile
from regretless._compile import FLAG, FLOAT, INTEGER, Kind, PartKind

Array = NDArray[np.float64]
Answer = TypeVar("Answer")
Member = TypeVar("Member", bound="Part")

_SCALARS: dict[Kind, Any] = {FLOAT: np.float64, INTEGER: np.int64, FLAG: np.bool_}
_LINKING = threading.RLock()
_UNCOMPILABLE: dict[PartKind, str] = {}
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
        arguments, keywords = self._arguments
        bound = inspect.signature(type(self).__init__).bind(self, *arguments, **keywords)
        bound.apply_defaults()
        return dict(list(bound.arguments.items())[1:])

    def __repr__(self) -> str:
        arguments, keywords = self._arguments
        shown = [*map(_brief, arguments), *(f"{k}={_brief(v)}" for k, v in keywords.items())]
        return f"{type(self).__name__}({', '.join(shown)})"

    def __getstate__(self) -> dict[str, Any]:
        state = fields(self)
        constants = [name for name, value in state.items() if _is_constant(value)]
        return {**state, "_arguments": self._arguments, "_constants": constants}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name in state.pop("_constants"):
            state[name].flags.writeable = False
        for name, value in state.items():
            setattr(self, name, value)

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
    return {name: getattr(part, name) for name in vars(part)}


def constant(values: Any) -> Array:
    """A read-only copy, which all copies of a part then share."""
    array = np.array(values, dtype=float, order="C")
    array.flags.writeable = False
    return array


def _is_constant(value: object) -> bool:
    return isinstance(value, np.ndarray) and not value.flags.writeable


def _kind(value: object) -> Kind | None:
    """How compiled code sees a value, if it can."""
    if isinstance(value, Part):
        if value._record is not None:
            return value._record.kind
        kinds = ((name, _kind(field)) for name, field in sorted(vars(value).items()))
        owner: Any = type(value)
        return _part_kind(owner, tuple(pair for pair in kinds if pair[1] is not None))
    if isinstance(value, np.ndarray):
        usable = value.flags.c_contiguous and value.ndim and value.dtype.char in "dlLqQ?"
        return _array_kind(value.dtype, value.ndim) if usable else None
    if isinstance(value, bool | np.bool_):
        return FLAG
    if isinstance(value, float):
        return FLOAT
    if isinstance(value, int | np.integer):
        return INTEGER if abs(int(value)) < 2**63 else None
    if isinstance(value, Copies):
        return _compile.sequence_kind(_kind(value.template))
    if isinstance(value, list) and value and isinstance(value[0], Part):
        first, *others = map(_kind, value)
        return _compile.sequence_kind(first) if all(kind == first for kind in others) else None
    function = getattr(value, "py_func", value)
    if isinstance(function, FunctionType) and not _draws_globally(function):
        return _function_kind(function, _captured(function))
    return None


@functools.cache
def _part_kind(owner: type, kinds: tuple[tuple[str, Kind], ...]) -> PartKind:
    kind = PartKind(owner, dict(kinds))
    methods = [m for c in owner.__mro__ if not _compile.is_ours(c) for m in vars(c).values()]
    if any(isinstance(method, FunctionType) and _draws_globally(method) for method in methods):
        _UNCOMPILABLE[kind] = f"{owner.__name__} uses a global random generator"
    return kind


@functools.cache
def _array_kind(dtype: np.dtype[Any], dimensions: int) -> Kind:
    return _compile.array_kind(np.empty((0,) * dimensions, dtype))


@functools.lru_cache(maxsize=256)
def _function_kind(function: FunctionType, captured: tuple[object, ...]) -> Kind:
    return _compile.function_kind(function)


def _captured(function: FunctionType) -> tuple[object, ...]:
    """The outside values that Numba would freeze into a function, so that a change recompiles."""
    outside = inspect.getclosurevars(function)
    values = (*outside.globals.values(), *outside.nonlocals.values())
    return tuple(hash(v.tobytes()) if isinstance(v, np.ndarray) else repr(v) for v in values)


def _draws_globally(function: FunctionType) -> bool:
    """Whether it uses `random` or `np.random`, which Numba would swap for a stream of its own."""
    steps = [(step.opname, step.argval) for step in dis.get_instructions(function)]
    return function.__name__ != "__init__" and any(
        operation == "LOAD_GLOBAL" and "random" in (name, following)
        for (operation, name), (_, following) in itertools.pairwise(steps)
    )


class _Field:
    """Keeps one attribute and the record in step, once a part is linked."""

    def __init__(self, name: str, default: object) -> None:
        self.name, self.default = name, default

    def __get__(self, part: Part | None, owner: type) -> Any:
        if part is None:
            return self.default
        if part._record is not None and self.name in part._record.cells:
            return part._record.cells[self.name].item()
        if self.name in part.__dict__:
            return part.__dict__[self.name]
        if self.default is None:
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self.name!r}")
        return self.default

    def __set__(self, part: Part, value: object) -> None:
        record = part._record
        if record is not None and self.name in record.kind.kinds:
            held, given = record.kind.kinds[self.name], _kind(value)
            if given == held or (held, given) == (FLOAT, INTEGER):
                record.write(self.name, value)
            else:
                _unlink(part)
        part.__dict__[self.name] = value


class _Address(int):
    """An address that keeps its record alive."""

    record: _Record


class _Record:
    """The words that compiled code sees in place of one part."""

    def __init__(self, part: Part) -> None:
        self.kind = cast(PartKind, _kind(part))
        self.words = np.zeros(self.kind.words + 1, np.int64)
        self.cells: dict[str, NDArray[Any]] = {}
        self.targets: dict[str, Any] = {}  # what each address points at
        self.members: dict[str, Any] = {}  # the records behind each list of parts
        for name, kind in self.kind.kinds.items():
            if kind in _SCALARS:
                self.cells[name] = self.words[self.kind.starts[name] :].view(_SCALARS[kind])[:1]
            self.write(name, vars(part)[name])
            if not isinstance(vars(type(part)).get(name), _Field):
                setattr(type(part), name, _Field(name, getattr(type(part), name, None)))

    def write(self, name: str, value: Any) -> None:
        start = self.kind.starts[name]
        if name in self.cells:
            self.cells[name][0] = value
        elif isinstance(value, Part):
            self.targets[name] = record = _link(value)
            self.words[start] = _address(record.words)
        elif not callable(value):
            if isinstance(value, list):
                self.members[name] = [_link(member) for member in value]
                value = np.array([_address(record.words) for record in self.members[name]])
            elif isinstance(value, Copies):
                value = value.addresses()
            self.targets[name] = value
            self.words[start : start + 1 + value.ndim] = _address(value), *value.shape


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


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
    reasons = (_UNCOMPILABLE.get(cast(PartKind, _kind(inner))) for inner in walk(part))
    return next(filter(None, reasons), None)


def bind(
    method: Callable[..., Answer], *examples: object, nogil: bool = False
) -> Callable[..., Answer]:
    """The fastest form of a part's method, for arguments of the same types as `examples`.

    An example that is `bytes` reaches the method as a read-only vector of floats.
    """
    bound = cast(MethodType, method)
    part = cast(Part, bound.__self__)
    with _LINKING:
        kind = cast(PartKind, _kind(part))
        if kind.ours or why_interpreted(part) is None:
            kinds = (kind, *map(_compile.argument_kind, examples))
            try:
                entry = _compile.entry_point(bound.__func__, kinds, nogil)
            except Exception as error:
                if kind.ours:
                    raise
                _UNCOMPILABLE[kind] = str(error)
                for inner in walk(part):
                    _unlink(inner)
            else:
                record = _link(part)
                address = _Address(_address(record.words))
                address.record = record
                return MethodType(entry, address)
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
        pieces: list[NDArray[Any]] = []
        links: list[tuple[int, int]] = []  # a word that holds an address, and its target
        size = 0

        def place(piece: NDArray[Any] | _Record) -> int:
            nonlocal size
            array = piece.words if isinstance(piece, _Record) else piece
            if id(array) not in self._starts:
                self._starts[id(array)] = start = size
                size += (array.nbytes + 7) // 8
                pieces.append(array)
                for name, target in piece.targets.items() if isinstance(piece, _Record) else ():
                    record = cast(_Record, piece)
                    if isinstance(target, _Record) or target.flags.writeable:
                        links.append((start + record.kind.starts[name], (first := place(target))))
                        members = enumerate(record.members.get(name, ()))
                        links.extend([(first + index, place(inner)) for index, inner in members])
            return self._starts[id(array)]

        place(_link(self.template))
        self._block = np.empty((self.number, size + 16), np.int64)  # padded apart, for threads
        first = self._block[0].view(np.uint8)
        for piece in pieces:
            start = 8 * self._starts[id(piece)]
            first[start : start + piece.nbytes] = piece.reshape(-1).view(np.uint8)
        self._block[1:] = self._block[0]
        rows = _address(self._block) + self._block.strides[0] * np.arange(self.number)
        holders, targets = np.array(links, np.int64).reshape(-1, 2).T
        self._block[:, holders] = rows[:, None] + 8 * targets
        return rows

    def gather(self, choose: Callable[[Member], Array]) -> Array:
        """One writable array of floats from every copy, stacked."""
        if self._block is None:
            return np.stack([choose(member) for member in self])
        array = choose(self.template)
        start = self._starts[id(array)]
        words = self._block[:, start : start + array.size]
        return words.view(np.float64).reshape(self.number, *array.shape).copy()


def duplicate(part: Member) -> Member:
    """A deep copy that shares constants, functions and settings with the original."""
    shared: dict[int, Any] = {}
    for inner in walk(part):
        shared[id(inner._arguments)] = inner._arguments
        for value in vars(inner).values():
            if _is_constant(value) or isinstance(value, tuple):
                shared[id(value)] = value
    return copy.deepcopy(part, shared)
