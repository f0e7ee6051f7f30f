"""Long work as a generator: it yields its progress and returns its result."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")
Report = TypeVar("Report")


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    total: int = 0  # 0 when it is not known
    split: int = 0  # Which of an evaluation's splits is being worked on


Steps = Generator[Progress, None, Result]


def finish(steps: Steps[Result], report: Callable[[Progress], object] = id) -> Result:
    """Take all the steps and return their result."""
    with closing(reporting := mapped_steps(report, steps)):
        try:
            while True:
                next(reporting)
        except StopIteration as end:
            return end.value


def mapped_steps(
    change: Callable[[Progress], Report], steps: Steps[Result]
) -> Generator[Report, None, Result]:
    """The same work and result, with each step's progress changed."""
    with closing(steps):
        try:
            while True:
                yield change(next(steps))
        except StopIteration as end:
            return end.value
