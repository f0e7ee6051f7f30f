"""Results remembered in memory. They are keyed on their inputs' values, so none goes stale."""

import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache

from kdviewer.progress import check_stop

MEMORY_LIMIT = 256 * 2**20
_USUAL_ROOM = 96 * 2**20
_LARGE_VALUES = 3
_ENTRY_OVERHEAD = 16 * 2**10  # Also bounds the number of tiny entries.

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Shelf:
    """Values within `usual` bytes, or up to `limit` while it takes that to hold a few large ones.

    The least recently used go first.
    """

    def __init__(self, usual: int, limit: int) -> None:
        self._usual, self._lock = usual, threading.Lock()
        self._entries: LRUCache[Hashable, tuple[int, Any]] = LRUCache(limit, itemgetter(0))
        self._needs: dict[Hashable, int] = {}  # The room that each large value asks for

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._entries.get(key, (0, None))[1]

    def put(self, key: Hashable, value: Result, size: int) -> Result:
        if size <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = size, value
                if _LARGE_VALUES * size > self._usual:
                    self._needs[key] = _LARGE_VALUES * size
                while self._entries.currsize > self._room():
                    self._entries.popitem()
        return value

    def _room(self) -> int:
        self._needs = {key: need for key, need in self._needs.items() if key in self._entries}
        return max(self._needs.values(), default=self._usual)


_shared = Shelf(_USUAL_ROOM, MEMORY_LIMIT)


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Remember results in the one shared store. Arguments must be hashable values."""

    @wraps(function)
    def remembering(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = (remembering, *args, *kwargs.items())
        result = recall(key)
        if result is None:
            check_stop()
            remember(key, result := function(*args, **kwargs))
        return result

    return remembering


def holds(function: Callable[..., Any], *arguments: Hashable) -> bool:
    """Whether this call of a `cached` function would cost nothing."""
    return recall((function, *arguments)) is not None


def recall(key: Hashable) -> Any:
    return _shared.get(key)


def remember(key: Hashable, value: Any) -> None:
    """Arrays in the value, also inside dataclasses, tuples and dictionaries, become read-only."""
    for array in _arrays_in(value, is_dataclass):
        array.flags.writeable = False
    # What the key refers to stays in memory too.
    size = _ENTRY_OVERHEAD + sum(array.nbytes for array in _arrays_in((key, value), _is_ours))
    _shared.put(key, value, size)


def _is_ours(item: object) -> bool:
    return is_dataclass(item) or type(item).__module__.startswith("kdviewer")


def _arrays_in(value: Any, opens: Callable[[Any], bool]) -> Iterator[np.ndarray]:
    waiting, seen = [value], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, str | int | float | None) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            yield item
        elif isinstance(item, tuple | list):
            waiting += item
        elif isinstance(item, dict):
            waiting += item.values()
        elif opens(item):
            waiting += vars(item).values()
