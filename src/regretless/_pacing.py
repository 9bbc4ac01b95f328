"""Cuts long compiled loops into stretches, since Python hears Ctrl-C only between them."""

import time
from collections.abc import Iterator

STRETCH_SECONDS = 0.05


def stretches(rounds: int) -> Iterator[tuple[int, int]]:
    """The first and the stop of each stretch, sized by how long the caller took over the last."""
    first, length = 0, 64
    while first < rounds:
        began, stop = time.perf_counter(), min(rounds, first + length)
        yield first, stop
        took = time.perf_counter() - began + 1e-9
        first, length = stop, max(1, int(length * min(200.0, STRETCH_SECONDS / took)))
