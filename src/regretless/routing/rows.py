"""The contexts that a `Bandit` keeps: those of recent tickets, and those of recent answers."""

import math
from typing import Any

import numpy as np

from regretless._jit import Array, Part, noinline
from regretless._numerics.matrices import padded
from regretless._numerics.vectors import assign
from regretless.models.per_arm import PerArm
from regretless.routing.waiting import NONE

_FIRST_SIZE, _MOST_NUMBERS = 1024, 2**25
_EMPTY = -2


class Asked(Part):
    """Each ticket's context and notes, in a ring by turn. One more slot is for `observe`."""

    def __init__(self, notes: int) -> None:
        self.turns, self.taught = np.full(_FIRST_SIZE + 1, _EMPTY), np.zeros(_FIRST_SIZE + 1, int)
        self.rows, self.notes = np.zeros((_FIRST_SIZE + 1, 0)), np.zeros((_FIRST_SIZE + 1, notes))

    def grow(self, features: int) -> None:
        """Take more features, which the rows so far lack."""
        self.rows = padded(self.rows, (len(self.rows), features), math.nan)

    def size_for(self, tickets: int) -> int:
        """The size of a ring for so many tickets, a power of 2, as far as memory allows."""
        most = _MOST_NUMBERS >> (self.rows.shape[1] + self.notes.shape[1]).bit_length()
        return max(min(tickets, most), len(self.turns) - 1)

    def resize(self, size: int) -> None:
        """Move to a larger ring."""
        taken = np.flatnonzero(self.turns >= 0)
        slots = self.turns[taken] % size
        for name in "rows", "notes", "taught", "turns":
            old = getattr(self, name)
            new = np.full((size + 1, *old.shape[1:]), _EMPTY, old.dtype)
            new[slots] = old[taken]
            setattr(self, name, new)

    # The methods below run compiled.

    def slot(self, turn: int) -> int:
        """Where a ticket stands, if it is here."""
        return len(self.turns) - 1 if turn == NONE else turn & (len(self.turns) - 2)

    def put(self, turn: int, row: Array, present: bool) -> int:
        """Keep a ticket's context, or note that it had none. Gives its slot."""
        slot = self.slot(turn)
        self.turns[slot], self.taught[slot] = turn if present else _EMPTY, NONE
        assign(self.rows[slot], row)
        return slot


class Answered(PerArm):
    """The latest answers, in a ring. One that no longer counts has the arm NONE."""

    def __init__(self, size: int) -> None:
        super().__init__(0)
        self.rows, self.losses = np.zeros((size, 0)), np.zeros(size)
        self.arms, self.picked = np.full(size, NONE), np.zeros(size, int)
        self.count = 0

    def grow(self, features: int) -> None:
        """Take more features, which the rows so far lack."""
        self.rows = padded(self.rows, (len(self.rows), features), math.nan)

    def remove_arm(self, arm: int) -> None:
        self.arms[self.arms == arm] = NONE
        self.arms[self.arms > arm] -= 1

    # The methods below run compiled.

    def put(self, row: Array, arm: int, loss: float) -> int:
        """Keep an answer, and give its slot."""
        slot = self.count % len(self.arms)
        assign(self.rows[slot], row)
        self.arms[slot], self.losses[slot] = arm, loss
        self.count += 1
        return slot

    @noinline
    def forget(self, arm: int, before: int) -> None:
        """Drop an arm's answers, or with NONE every arm's, up to this count."""
        for number in range(max(self.count - len(self.arms), 0), before):
            if arm == NONE or self.arms[number % len(self.arms)] == arm:
                self.arms[number % len(self.arms)] = NONE

    def pick(self) -> Any:
        """The slots of the answers that count, oldest first."""
        found = 0
        for number in range(max(self.count - len(self.arms), 0), self.count):
            if self.arms[number % len(self.arms)] != NONE:
                self.picked[found] = number % len(self.arms)
                found += 1
        return self.picked[:found]

    def range(self, picked: Any) -> tuple[float, float]:
        """Their least and greatest loss; or the next of each, once there are a few dozen."""
        low = next_low = math.inf
        high = next_high = -math.inf
        for slot in picked:
            loss = self.losses[slot]
            low, next_low = min(low, loss), min(next_low, max(low, loss))
            high, next_high = max(high, loss), max(next_high, min(high, loss))
        return (next_low, next_high) if len(picked) > 30 and next_low < next_high else (low, high)
