"""Which arms or experts a user means."""

import functools
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.errors import InputError, suggest
from regretless.geometry.domains import Domain

_WHOLE, _FLAGS = (int, np.integer), (bool, np.bool_)


@functools.lru_cache(maxsize=8)
def _places(names: _checks.Names) -> dict[Hashable, int]:
    return {name: place for place, name in enumerate(names)}


def positions(arms: list[Any], domain: Domain) -> list[int]:
    """Where the named or numbered arms stand."""
    known, count = domain.names, domain.dim
    if known is None:
        for arm in arms:
            if not (isinstance(arm, _WHOLE) and 0 <= arm < count):
                raise InputError(f"there is no arm {arm!r}: they are numbered 0 to {count - 1}")
        return list(map(int, arms))
    places, found = _places(known), []
    for arm in arms:
        try:
            found.append(places[arm])
        except (KeyError, TypeError):
            raise InputError(f"there is no arm {arm!r}; {suggest(arm, known)}") from None
    return found


def availability(available: Any, domain: Domain) -> Array:
    """1 or 0 for each arm, from a list of arms or from one True or False for each."""
    if isinstance(available, str) or not isinstance(available, Iterable):
        raise InputError(f"available must be a list of arms, not {available!r}")
    if _checks.is_labelled(available):
        available = [arm for arm, free in dict(available).items() if free]
    listed, mask = list(available), np.zeros(domain.dim)
    if listed and isinstance(listed[0], _FLAGS):
        places: Any = _checks.vector("available", listed, len(mask), None).nonzero()[0]
    else:
        places = positions(listed, domain)
    if not len(places):
        raise InputError("no arm is available")
    mask.put(places, 1.0)
    return mask
