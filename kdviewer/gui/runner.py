"""Background jobs. A job is a generator: to cancel it, the runner stops advancing it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from kdviewer.errors import USERS_ERRORS, message_for


@dataclass(eq=False)
class _Job:
    work: Callable[[], Iterable[Any]]
    on_result: Callable[[Any], object]
    on_error: Callable[[Exception], object]
    cancelled: bool = False


class Runner(QObject):
    """One thread, on which a new job replaces the running one.

    A job that is replaced still delivers its current step: dropping it would freeze the figures
    for as long as a slider moves. With `patience`, a job waits that many seconds after its first
    result, so that refining never holds up the next tick of a drag.
    """

    idle = pyqtSignal()
    _arrived = pyqtSignal(object)

    def __init__(self, parent: QObject, patience: float = 0.0) -> None:
        super().__init__(parent)
        self._patience = patience
        self._wake = threading.Condition()
        self._waiting: _Job | None = None
        self._open: list[_Job] = []  # Submitted jobs whose end has not reached the GUI thread
        self._closed = False
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def submit(
        self,
        work: Callable[[], Iterable[Any]],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """`work` runs in the thread and must touch no widget. The callbacks run on the GUI's."""
        with self._wake:
            if self._waiting in self._open:
                self._open.remove(self._waiting)
            self._waiting = _Job(work, on_result, on_error)
            self._open.append(self._waiting)
            self._wake.notify()

    def call(
        self,
        function: Callable[[], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """`submit` for work that has a single step."""
        self.submit(lambda: [function()], on_result, on_error)

    def cancel(self) -> None:
        """No callback of the jobs submitted so far will be called again."""
        with self._wake:
            for job in self._open:
                job.cancelled = True
            self._open, self._waiting = [], None

    def close(self) -> None:
        """Wait for the current step, and end the thread."""
        self.cancel()
        with self._wake:
            self._closed = True
            self._wake.notify()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(self._is_interrupted)
                job, self._waiting = self._waiting, None
            if job is None:
                return
            try:
                self._run(job)
            except Exception as error:
                self._arrived.emit(partial(self._deliver, job, job.on_error, error))
            self._arrived.emit(partial(self._end, job))

    def _run(self, job: _Job) -> None:
        patience = self._patience
        for result in job.work():
            self._arrived.emit(partial(self._deliver, job, job.on_result, result))
            with self._wake:
                if job.cancelled or self._wake.wait_for(self._is_interrupted, patience):
                    return
            patience = 0

    def _is_interrupted(self) -> bool:
        return self._closed or self._waiting is not None

    def _call(self, function: Callable[[], None]) -> None:
        function()

    def _deliver(self, job: _Job, callback: Callable[[Any], object], value: Any) -> None:
        if not job.cancelled:
            callback(value)

    def _end(self, job: _Job) -> None:
        if job in self._open:
            self._open.remove(job)
            if not self._open:
                self.idle.emit()


def single_shot(parent: QObject, milliseconds: int, action: Callable[[], object]) -> QTimer:
    timer = QTimer(parent)
    timer.setSingleShot(True)
    timer.setInterval(milliseconds)
    timer.timeout.connect(action)
    return timer


def explain_failure(error: Exception) -> str:
    """A job's failure in plain words. A bug is raised again, for the application's hook."""
    if isinstance(error, USERS_ERRORS):
        return message_for(error)
    raise error
