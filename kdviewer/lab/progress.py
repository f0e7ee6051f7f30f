"""Long work as a generator: it yields its progress and returns its result."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    split: int = 0  # Which of an evaluation's splits is being worked on.


Steps = Generator[Progress, None, Result]


def finish(steps: Steps[Result], report: Callable[[Progress], object] | None = None) -> Result:
    """Take all the steps and return their result."""
    try:
        while True:
            progress = next(steps)
            if report:
                report(progress)
    except StopIteration as end:
        result: Result = end.value
        return result
    finally:
        steps.close()


def in_split(split: int, steps: Steps[Result]) -> Steps[Result]:
    """The same steps, marked as belonging to one split."""
    try:
        while True:
            yield replace(next(steps), split=split)
    except StopIteration as end:
        result: Result = end.value
        return result
    finally:
        steps.close()
