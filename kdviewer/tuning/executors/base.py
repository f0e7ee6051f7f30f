"""What runs the tuner's jobs."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from kdviewer.io.dataset.dataset import Dataset
from kdviewer.progress import Progress
from kdviewer.tuning.trials import Score

Job = Callable[[Dataset], Iterator[Progress | Score]]


@dataclass(frozen=True)
class Ended:
    job: int  # Its place in the list
    outcome: Score | Exception | None


Events = Generator[Progress | Ended, None, None]


class Executor(Protocol):
    def run(self, folder: Dataset, jobs: Sequence[Job]) -> Events:
        """Each job's end, and progress several times a second. Closing this stops the jobs."""
        ...

    def close(self) -> None: ...
