"""Which arms or experts a user means."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from regretless import _checks
from regretless._parts import Array
from regretless.errors import InputError, suggest
from regretless.geometry.domains import Domain


def positions(arms: list[Any], domain: Domain) -> list[int]:
    """Where the named or numbered arms stand."""
    known, count = domain.names, domain.dim
    places: Any = range(count) if known is None else {arm: i for i, arm in enumerate(known)}
    for arm in arms:
        if known is None and not (isinstance(arm, int | np.integer) and 0 <= arm < count):
            raise InputError(f"there is no arm {arm!r}: they are numbered 0 to {count - 1}")
        if known is not None and not (isinstance(arm, Hashable) and arm in places):
            raise InputError(f"there is no arm {arm!r}; {suggest(arm, known)}")
    return [places[arm] for arm in arms]


def availability(available: Any, domain: Domain) -> Array:
    """1 or 0 for each arm, from a list of arms or from one True or False for each."""
    if isinstance(available, str) or not isinstance(available, Iterable):
        raise InputError(f"available must be a list of arms, not {available!r}")
    if _checks.is_labelled(available):
        available = [arm for arm, free in dict(available).items() if free]
    listed, mask = list(available), np.zeros(domain.dim)
    if listed and isinstance(listed[0], bool | np.bool_):
        mask[_checks.vector("available", listed, domain.dim, None) != 0] = 1.0
    else:
        mask[positions(listed, domain)] = 1.0
    if not mask.any():
        raise InputError("no arm is available")
    return mask
