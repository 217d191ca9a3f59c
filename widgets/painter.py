"""Slow pictures and statistics are made in a thread, so that a click never waits for them."""

import sys
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

SLOTS_KEPT = 64
SHORT_TURN = 0.0002  # seconds


@contextmanager
def right_of_way() -> Iterator[None]:
    """For answering a click while the painter is at work.

    Python's threads take turns. After each file that it reads, the answer would wait for a whole
    turn of the painter's, which is usually 5 ms. So meanwhile, turns are short.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SHORT_TURN)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


@dataclass
class Slot:
    """One place on a page."""

    key: Hashable = None  # of the latest work that was begun
    work: Future | None = None
    value: Any = None  # the latest that was finished


class Painter:
    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "denser-painter")
        self.slots: dict[Hashable, Slot] = {}  # the least recently used first

    def get(self, place: Hashable, key: Hashable, make: Callable[[], Any]) -> tuple[Any, bool]:
        """The latest value for the place, and whether it is the one for `key`."""
        slot = self.slots[place] = self.slots.pop(place, Slot())
        if len(self.slots) > SLOTS_KEPT:
            del self.slots[next(iter(self.slots))]
        if slot.work and not slot.work.done():
            return slot.value, False
        if slot.work and (slot.key == key or not slot.work.exception()):
            slot.value = slot.work.result()  # or its error, which the widget then shows
        if slot.work and slot.key == key:
            return slot.value, True
        slot.key, slot.work = key, self.thread.submit(make)
        return slot.value, False


painter = Painter()
