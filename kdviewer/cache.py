"""Results remembered by the value of their inputs, so that nothing is ever invalidated."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar, cast

import cachetools
import numpy as np
from cachetools.keys import hashkey

MEMORY_LIMIT = 256 * 2**20
_ENTRY_OVERHEAD = 16 * 2**10  # Also bounds the number of tiny entries.

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _arrays_in(value: Any) -> Iterator[np.ndarray]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.ndarray):
            yield item
        elif isinstance(item, tuple | list):
            waiting += item
        elif isinstance(item, dict):
            waiting += item.values()
        elif hasattr(item, "__dataclass_fields__"):
            waiting += vars(item).values()


def _freeze_and_measure(value: Any) -> int:
    arrays = list(_arrays_in(value))
    for array in arrays:
        array.flags.writeable = False
    return _ENTRY_OVERHEAD + sum(array.nbytes for array in arrays)


_results: cachetools.LRUCache[Any, Any] = cachetools.LRUCache(MEMORY_LIMIT, _freeze_and_measure)
_lock = threading.Lock()


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Remember results in the one shared store. Arguments must be hashable values.

    Arrays in a result, also inside dataclasses, tuples and dictionaries, become read-only.
    """
    decorate = cachetools.cached(_results, partial(hashkey, function), _lock)
    return cast(Callable[Arguments, Result], decorate(function))


def holds(function: Any, *arguments: Hashable) -> bool:
    """Whether this call of a `cached` function would cost nothing."""
    return recall(function.cache_key(*arguments)) is not None


def recall(key: Hashable) -> Any:
    with _lock:
        return _results.get(key)


def remember(key: Hashable, value: Any) -> None:
    with _lock, suppress(ValueError):  # A value may be larger than the whole store.
        _results[key] = value
