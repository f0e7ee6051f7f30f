"""The executor for a scheduler's address, or for none."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from kdviewer.errors import InputError
from kdviewer.tuning.executors.base import Executor
from kdviewer.tuning.executors.local import LocalExecutor


@contextmanager
def open_executor(scheduler: str | None = None) -> Iterator[Executor]:
    with closing(_cluster(scheduler) if scheduler else LocalExecutor()) as executor:
        yield executor


def _cluster(address: str) -> Executor:
    try:
        from kdviewer.tuning.executors.cluster import ClusterExecutor
    except ImportError as error:
        raise InputError(f"A scheduler needs the extra kdviewer[dask] ({error}).") from None
    return ClusterExecutor(address)
