"""Where jobs run: in a process on this machine, or on a Dask cluster."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

from kdviewer.errors import InputError
from kdviewer.io.dataset.folder import LabelledFolder
from kdviewer.progress import Progress
from kdviewer.tuning.executors.worker import Worker
from kdviewer.tuning.trials import Score

if TYPE_CHECKING:
    from kdviewer.tuning.jobs import Job


@dataclass(frozen=True)
class Ended:
    job: int  # Its place in the list
    outcome: Score | Exception | None


Events = Generator[Progress | Ended, None, None]


class Executor(Protocol):
    def run(self, folder: LabelledFolder, jobs: Sequence["Job"]) -> Events:
        """Each job's end, and progress several times a second. Closing this stops the jobs."""
        ...

    def close(self) -> None: ...


class LocalExecutor:
    """One job at a time, since each already uses every core."""

    def __init__(self) -> None:
        self._worker = Worker()
        self._worker.start()

    def run(self, folder: LabelledFolder, jobs: Sequence["Job"]) -> Events:
        for place, job in enumerate(jobs):
            progress = Progress("Starting", 0, 0)
            outcome: Score | Exception | None = None
            try:
                with closing(self._worker.stream(partial(job, folder))) as steps:
                    for step in steps:
                        if isinstance(step, Score):
                            outcome = step
                        else:
                            progress = step or progress
                            yield progress
            except Exception as error:
                outcome = error
            yield Ended(place, outcome)

    def close(self) -> None:
        self._worker.close()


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
