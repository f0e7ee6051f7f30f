"""Long work as a generator: it yields its progress and returns its result. It can be stopped."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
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


class Stopped(BaseException):
    """Nobody wants this work any more. Like Ctrl-C, it is no error for the work to handle."""


class Cancellation:
    """A way for one thread to end another's work. One made within such work shares its end."""

    def __init__(self) -> None:
        self._outer, self._asked = _heeded.get(), False

    @property
    def asked(self) -> bool:
        return self._asked or (self._outer is not None and self._outer.asked)

    def ask(self) -> None:
        self._asked = True

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """Within the block, `check_stop` looks at this one."""
        token = _heeded.set(self)
        try:
            check_stop()
            yield
        finally:
            _heeded.reset(token)


_heeded: ContextVar[Cancellation | None] = ContextVar("stop", default=None)


def check_stop() -> None:
    """Raise `Stopped` if this thread's work is no longer wanted. Long loops call it."""
    if (stop := _heeded.get()) and stop.asked:
        raise Stopped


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
                check_stop()
                yield change(next(steps))
        except StopIteration as end:
            return end.value
