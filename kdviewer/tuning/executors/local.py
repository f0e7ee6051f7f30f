"""Jobs in processes on this machine."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from queue import SimpleQueue
from threading import Event

from threadpoolctl import threadpool_limits

from kdviewer.core.threads import one_blas_thread
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.progress import Progress
from kdviewer.tuning.executors.base import Ended, Events, Job
from kdviewer.tuning.executors.worker import Worker
from kdviewer.tuning.trials import Score

_LEAST_JOBS = 8  # Fewer do not repay the start of another process.
_MOST_PIXELS = 10**7
_MOST_WORKERS = 4


class LocalExecutor:
    """A job uses every core, unless its set is so small that Python's lock holds its threads up.

    Many such jobs get a process and a core each.
    """

    def __init__(self) -> None:
        self._worker = Worker()
        self._worker.start()

    def run(self, folder: Dataset, jobs: Sequence[Job]) -> Events:
        with one_blas_thread() as n_cores:
            is_small = folder.sizes.prod(axis=1).sum() <= _MOST_PIXELS
            count = min(n_cores, _MOST_WORKERS) if is_small and len(jobs) >= _LEAST_JOBS else 1
        waiting = deque(enumerate(jobs))
        with ExitStack() as stack:
            helpers = [stack.enter_context(closing(Worker())) for _ in range(count - 1)]
            for helper in helpers:
                helper.start()
            while waiting:
                yield from _events(self._worker, folder, *waiting.popleft())
                if helpers:  # Only now, since the first job has cached the stages that all share.
                    yield from _side_by_side([self._worker, *helpers], folder, waiting)

    def close(self) -> None:
        self._worker.close()


def _events(worker: Worker, folder: Dataset, place: int, job: Job) -> Events:
    progress = Progress("Starting", 0, 0)
    outcome: Score | Exception | None = None
    try:
        with closing(worker.stream(partial(job, folder))) as steps:
            for step in steps:
                if isinstance(step, Score):
                    outcome = step
                else:
                    progress = step or progress
                    yield progress
    except Exception as error:
        outcome = error
    yield Ended(place, outcome)


def _side_by_side(
    workers: list[Worker], folder: Dataset, waiting: deque[tuple[int, Job]]
) -> Events:
    """Each worker takes the next job as soon as it is free."""
    inbox: SimpleQueue[Progress | Ended] = SimpleQueue()
    left, stopped = len(waiting), Event()
    running = Progress(f"Running {len(workers)} trials at a time")

    def feed(worker: Worker) -> None:
        with suppress(IndexError):  # No job is waiting.
            while not stopped.is_set():
                place, job = waiting.popleft()
                with closing(_events(worker, folder, place, partial(_on_one_core, job))) as events:
                    for event in events:
                        if stopped.is_set():
                            return
                        inbox.put(event if isinstance(event, Ended) else running)

    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            pool.map(feed, workers)
            while left:
                left -= isinstance(event := inbox.get(), Ended)
                yield event
        finally:
            stopped.set()


def _on_one_core(job: Job, folder: Dataset) -> Iterator[Score]:
    """Only the result, as the stages of several jobs would make no one story."""
    with threadpool_limits(1):
        yield from (step for step in job(folder) if isinstance(step, Score))
