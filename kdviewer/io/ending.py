"""Ending the process while a thread is deep in a call that cannot be stopped, such as LAPACK's."""

import atexit
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

INTERRUPTED = "kdviewer: Interrupted. No file was left half written."
INTERRUPTED_STATUS = 130
_GRACE_SECONDS = 1.0

unfinished_files: dict[Path, Callable[[], object]] = {}  # With what closes each


def end_process(status: int) -> NoReturn:
    """Tidy up and exit. The usual way would wait for the call, or unload the code that it runs."""
    for path, close in list(unfinished_files.items()):
        with suppress(OSError):
            close()  # Windows deletes no file that is open.
            path.unlink()
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Python acts on Ctrl-C only between calls. If the block outlasts one, end the process."""
    reader, writer = socket.socketpair()
    left = threading.Event()

    def watch() -> None:
        with reader:
            while numbers := reader.recv(1):
                if numbers[0] == signal.SIGINT and not left.wait(_GRACE_SECONDS):
                    print(INTERRUPTED, file=sys.stderr)
                    end_process(INTERRUPTED_STATUS)

    with writer:
        writer.setblocking(False)
        earlier = signal.set_wakeup_fd(writer.fileno())
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            left.set()
            signal.set_wakeup_fd(earlier)
