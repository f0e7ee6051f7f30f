"""Spreading work over the cores, with threads that run numba and BLAS outside the GIL.

As many threads work as the caller allows BLAS, so `OMP_NUM_THREADS` and threadpoolctl govern
kdviewer too. Meanwhile BLAS itself is held to one thread, and nested calls run in place.
Work that has been stopped ends before its next item.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

from kdviewer.progress import Cancellation, check_stop

Item = TypeVar("Item")
Result = TypeVar("Result")

_local = threading.local()


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]`, with little enough overhead for millisecond jobs."""
    if len(items) < 2 or _is_working():
        return list(_in_place(work, items))
    waiting, stop = deque(enumerate(items)), Cancellation()
    results: list[Any] = [None] * len(items)

    def drain() -> None:
        try:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                results[index] = _as_worker(work, item, stop)
        finally:
            waiting.clear()  # After an error or Ctrl-C the other threads stop too.

    with one_blas_thread() as n_threads:
        helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(n_threads, len(items)) - 1)]
        try:
            drain()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            stop.ask()
    return results


def parallel_stream(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map(work, items)`, in order, never more than a few results ahead of the reader."""
    if _is_working():
        yield from _in_place(work, items)
        return
    with one_blas_thread() as n_threads:
        pool, stop = ThreadPoolExecutor(n_threads), Cancellation()
        ahead: deque[Future[Result]] = deque()
        try:
            for item in items:
                ahead.append(pool.submit(_as_worker, work, item, stop))
                if len(ahead) > 4 * n_threads:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            stop.ask()
            pool.shutdown(cancel_futures=True)


def one_blas_thread() -> AbstractContextManager[int]:
    """Hold BLAS to one thread, and give the number that it had, which this module still uses.

    Many small products run faster so, and leave no idle BLAS thread spinning on another core.
    """
    return _BLAS.borrowed()


def _is_working() -> bool:
    return getattr(_local, "working", False)


def _in_place(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    for item in items:
        check_stop()
        yield work(item)


def _as_worker(work: Callable[[Item], Result], item: Item, stop: Cancellation) -> Result:
    _local.working = True
    try:
        with stop.heeded():
            return work(item)
    finally:
        _local.working = False


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child inherits the parent's pool but not its threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kdviewer")


@cache
def _blas_libraries(scipy_loaded: bool) -> list[Any]:
    """scipy brings a second BLAS, so the search is made again once it is there."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


class _BlasThreads:
    """BLAS's thread count is global, so the first borrower lowers it and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._borrowers = 0
        self._lowered: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def borrowed(self) -> Iterator[int]:
        libraries = _blas_libraries("scipy.linalg._fblas" in sys.modules)
        with self._lock:
            for library in libraries:
                if (count := library.num_threads) > 1:
                    self._lowered.setdefault(library.filepath, (library, count))
                    _set_threads(library, 1)
            self._borrowers += 1
            counts = [count for _, count in self._lowered.values()]
        try:
            yield min(counts, default=1 if libraries else _threads_without_blas())
        finally:
            with self._lock:
                self._borrowers -= 1
                while self._lowered and not self._borrowers:
                    _set_threads(*self._lowered.popitem()[1])


def _threads_without_blas() -> int:
    """threadpoolctl cannot see Apple's Accelerate, so the variable is read here."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (int(asked) if asked.isdecimal() else 0) or os.cpu_count() or 1


def _set_threads(library: Any, count: int) -> None:
    library.set_num_threads(count)
    # threadpoolctl would otherwise ignore every later change that another thread makes.
    OpenBLASController.clear_controlling_thread()


_BLAS = _BlasThreads()
