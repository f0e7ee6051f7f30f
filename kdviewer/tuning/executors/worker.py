"""A process for work that must stop at once, or that may crash, and that dies with its parent.

multiprocessing would import the caller's script again, and its pools outlive a killed parent.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, Literal, TypeVar

Step = TypeVar("Step")
_Message = tuple[Literal["step", "end", "error"], Any]

HEARTBEAT_SECONDS = 0.1
_PROGRAM = (
    # Ctrl-C is for the parent to act on, but reaches every process of a terminal.
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"import kdviewer.tuning.jobs, {__name__} as worker; worker.serve()"
)
_DEAD_PIPE = OSError  # Windows reports an invalid argument, not a BrokenPipeError.


class WorkerDiedError(RuntimeError):
    """The process ended in the middle of a job."""


class Worker:
    """Runs one generator at a time. The process starts when needed, and stays for the next job."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._messages: SimpleQueue[_Message | None] = SimpleQueue()

    def start(self) -> None:
        """Begin on the slow imports before there is a job."""
        if self._process and self._process.poll() is None:
            return
        self.close()
        self._messages = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # On POSIX, this spares it Ctrl-C while Python starts too.
        )
        arguments = self._process.stdout, self._messages.put
        threading.Thread(target=_receive, args=arguments, daemon=True).start()

    def stream(self, job: Callable[[], Iterable[Step]]) -> Generator[Step | None, None, None]:
        """The steps of a picklable job, and None while it is silent. Leaving early kills it."""
        self.start()
        assert self._process is not None
        kind = "step"
        try:
            with suppress(_DEAD_PIPE):  # The reader reports the death.
                _send(self._process.stdin, job)
            while kind == "step":
                try:
                    message = self._messages.get(timeout=HEARTBEAT_SECONDS)
                except Empty:
                    message = "step", None
                if message is None:
                    raise WorkerDiedError(
                        f"The worker process ended with status {self._process.wait()}, "
                        "perhaps for lack of memory."
                    )
                kind, value = message
                if kind == "error":
                    raise value
                if kind == "step":
                    yield value
        finally:
            if kind == "step":
                self.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(_DEAD_PIPE):
                process.stdin.close()


def serve() -> None:
    """The child's side."""
    # The pipes move off the standard streams, where any library might read or print.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in 0, 1:
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    jobs: SimpleQueue[Callable[[], Iterable[Any]]] = SimpleQueue()

    def take(job: Callable[[], Iterable[Any]] | None) -> None:
        jobs.put(job) if job else os._exit(0)

    def answer(*message: object) -> None:
        try:
            _send(answers, message)
        except _DEAD_PIPE:
            os._exit(0)

    threading.Thread(target=_receive, args=(orders, take), daemon=True).start()
    while True:
        job = jobs.get()
        try:
            for step in job():
                answer("step", step)
            answer("end", None)
        except Exception as error:
            answer("error", error)


def _send(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe is not None
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _receive(pipe: IO[bytes], take: Callable[[Any], object]) -> None:
    """Hand over each message, and None once the other side has gone."""
    try:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                take(pickle.load(pipe))
    finally:
        take(None)
