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
_ENTRY_OVERHEAD = 16 * 2**10  # Also bounds the number of tiny entries.

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_entries: LRUCache[Hashable, tuple[int, Any]] = LRUCache(MEMORY_LIMIT, itemgetter(0))
_lock = threading.Lock()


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
    with _lock:
        return _entries.get(key, (0, None))[1]


def remember(key: Hashable, value: Any) -> None:
    """Arrays in the value, also inside dataclasses, tuples and dictionaries, become read-only."""
    for array in _arrays_in(value, is_dataclass):
        array.flags.writeable = False
    # What the key refers to stays in memory too.
    size = _ENTRY_OVERHEAD + sum(array.nbytes for array in _arrays_in((key, value), _is_ours))
    if size <= MEMORY_LIMIT:
        with _lock:
            _entries[key] = size, value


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
