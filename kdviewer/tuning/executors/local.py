"""Jobs in a process on this machine."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from kdviewer.io.dataset.dataset import Dataset
from kdviewer.progress import Progress
from kdviewer.tuning.executors.base import Ended, Events, Job
from kdviewer.tuning.executors.worker import Worker
from kdviewer.tuning.trials import Score


class LocalExecutor:
    """One job at a time, since each already uses every core."""

    def __init__(self) -> None:
        self._worker = Worker()
        self._worker.start()

    def run(self, folder: Dataset, jobs: Sequence[Job]) -> Events:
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
