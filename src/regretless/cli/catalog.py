"""Finds the package's classes by the names that people type."""

import inspect
import re
from collections.abc import Iterable, Mapping
from typing import Any

import regretless
from regretless.errors import SettingsError, suggest

_NICKNAMES = {"gd": "gradientdescent", "ogd": "gradientdescent", "ftl": "followtheleader"}
_NICKNAMES |= {"omd": "mirrordescent", "ons": "onlinenewtonstep", "tsallis": "tsallisinf"}


def spelling(kind: type) -> str:
    """A class's name as the command spells it, such as `gradient-descent`."""
    return re.sub(r"(?<=[a-z]{2}|.\d)(?=[A-Z])", "-", kind.__name__).lower()


def find(
    what: str, name: object, base: type, home: Any = regretless, others: Iterable[str] = ()
) -> Any:
    """The subclass of `base` with this name, whatever its case and punctuation."""
    key = re.sub(r"[\W_]", "", str(name)).lower()
    key = _NICKNAMES.get(key, key)

    def fitting(names: Iterable[str]) -> list[type]:
        kinds = (getattr(home, own) for own in names)
        abstract = ("Learner", "Environment", "Domain", "Regularizer")
        classes = (k for k in kinds if isinstance(k, type) and not k.__name__.endswith(abstract))
        return [kind for kind in classes if issubclass(kind, base)]

    for kind in fitting(own for own in home.__all__ if own.lower() == key):
        return kind
    choices = [*others, *map(spelling, fitting(home.__all__))]
    raise SettingsError(f"there is no {what} {name!r}; {suggest(name, choices)}")


def parameters(kind: type) -> Mapping[str, inspect.Parameter]:
    """What a class takes."""
    return inspect.signature(kind.__init__).parameters  # type: ignore[misc]


def over_options(kind: Any, options: Any, offered: dict[str, Any], required: dict[str, Any]) -> Any:
    """A learner over named options, with what it takes of `offered` and all of `required`."""
    takes = parameters(kind)
    settings = {key: value for key, value in offered.items() if key in takes and value is not None}
    for key, value in required.items():
        if value is not None and key not in takes:
            raise SettingsError(f"{spelling(kind)} takes no --{key.replace('_', '-')}")
        settings |= {} if value is None else {key: value}
    if "regularizer" in takes:
        settings["regularizer"] = regretless.Negentropy()
    first = regretless.Simplex(options) if "domain" in takes else options
    try:
        inspect.signature(kind.__init__).bind(None, first, **settings)
    except TypeError as error:
        raise SettingsError(f"{spelling(kind)} cannot be made from names alone: {error}") from None
    if not {"k", "domain"} & set(takes):
        raise SettingsError(f"{spelling(kind)} does not choose among named options")
    return kind(first, **settings)
