"""Background jobs. A job is a generator, which ends at its next step or `check_stop`."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from kdviewer.errors import USERS_ERRORS, message_for
from kdviewer.progress import Cancellation, Stopped

_HANDOVER_MILLISECONDS = 400  # For a replaced job to end its step, and then to heed its stop
_MOST_THREADS = 3  # Else a drag could pile up steps that cannot be stopped, and their memory.
_CLOSING_SECONDS = 1.0
_THREAD_NAME = "kdviewer job"


@dataclass(eq=False)
class _Job:
    work: Callable[[], Iterable[Any]]
    on_result: Callable[[Any], object]
    on_error: Callable[[Exception], object]
    stop: Cancellation = field(default_factory=Cancellation)
    undelivered: int = 0


class Runner(QObject):
    """A thread on which a new job replaces the running one.

    A job that is replaced has a moment to deliver its current step: dropping it would freeze the
    figures for as long as a slider moves. Then it is stopped. If it is deep in a call that cannot
    be stopped, it keeps its thread and the new job gets another, unless jobs must run `in_order`.

    With `patience`, a job waits that many seconds after its first result, so that refining never
    holds up the next tick of a drag. It also waits while more than `ahead` results are undelivered.
    """

    idle = pyqtSignal()
    _arrived = pyqtSignal(object)

    def __init__(
        self, parent: QObject, patience: float = 0.0, *, ahead: int = 8, in_order: bool = False
    ) -> None:
        super().__init__(parent)
        self._patience, self._ahead, self._in_order = patience, ahead, in_order
        self._wake = threading.Condition()
        self._waiting: _Job | None = None
        self._running: _Job | None = None
        self._open: list[_Job] = []  # Submitted jobs whose end has not reached the GUI thread
        self._serving: threading.Thread | None = None
        self._threads: list[threading.Thread] = []  # With those that were left to a stopped job
        self._closed = False
        self._last_stop = 0.0
        self._handover = single_shot(self, _HANDOVER_MILLISECONDS, self._hand_over)
        self._overtaken: _Job | None = None
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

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
            if self._closed:
                return
            if self._waiting in self._open:
                self._open.remove(self._waiting)
            self._waiting = _Job(work, on_result, on_error)
            self._open.append(self._waiting)
            self._wake.notify_all()
            if self._serving is None:
                self._start_thread()
            elif not self._in_order and self._overtaken is not self._running:
                self._overtaken = self._running
                self._handover.start()

    def call(
        self,
        function: Callable[[], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """`submit` for work that has a single step."""
        self.submit(lambda: [function()], on_result, on_error)

    def cancel(self) -> None:
        """Stop the jobs submitted so far. None of their callbacks will be called again."""
        with self._wake:
            while self._open:
                self._stop(self._open[0])
            self._waiting = None

    def close(self, wait: bool = False) -> None:
        """Cancel, and give the threads a second from then to end; with `wait`, all they need."""
        self.cancel()
        self._closed = True
        for thread in self._threads:
            thread.join(None if wait else self._last_stop + _CLOSING_SECONDS - time.monotonic())

    def _stop(self, job: _Job) -> None:
        job.stop.ask()
        self._open.remove(job)
        self._last_stop = time.monotonic()
        self._wake.notify_all()

    def _hand_over(self) -> None:
        with self._wake:
            job, self._overtaken = self._overtaken, None
            if job is None or job is not self._running or self._waiting is None:
                return
            if not job.stop.asked:
                self._stop(job)
            elif sum(thread.is_alive() for thread in self._threads) < _MOST_THREADS:
                self._start_thread()
                return
            self._overtaken = job
            self._handover.start()

    def _start_thread(self) -> None:
        self._running = None
        self._serving = threading.Thread(target=self._serve, name=_THREAD_NAME, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), self._serving]
        self._serving.start()

    def _serve(self) -> None:
        while job := self._take_job():
            try:
                with job.stop.heeded():
                    self._run(job)
            except Stopped:
                continue
            except Exception as error:
                self._send(job, partial(self._deliver, job, job.on_error, error))
            self._send(job, partial(self._end, job))

    def _take_job(self) -> _Job | None:
        with self._wake:
            if self._serving is not threading.current_thread():
                return None
            self._running, self._waiting = self._waiting, None
            if self._running is None:
                self._serving = None
            return self._running

    def _run(self, job: _Job) -> None:
        def is_over() -> bool:
            return job.stop.asked or self._waiting is not None

        patience = self._patience
        for result in job.work():
            with self._wake:
                job.undelivered += 1
                self._send(job, partial(self._deliver, job, job.on_result, result))
                self._wake.wait_for(lambda: is_over() or job.undelivered <= self._ahead)
                if self._wake.wait_for(is_over, patience):
                    return
            patience = 0

    def _send(self, job: _Job, function: Callable[[], None]) -> None:
        with self._wake:
            if not job.stop.asked:  # A stopped job may outlive its runner.
                self._arrived.emit(function)

    def _call(self, function: Callable[[], None]) -> None:
        function()

    def _deliver(self, job: _Job, callback: Callable[[Any], object], value: Any) -> None:
        try:
            if not job.stop.asked:
                callback(value)
        finally:
            with self._wake:
                job.undelivered -= 1
                self._wake.notify_all()

    def _end(self, job: _Job) -> None:
        if job in self._open:
            self._open.remove(job)
            if not self._open:
                self.idle.emit()


def job_threads() -> list[threading.Thread]:
    """The threads of all runners that are still at work."""
    return [thread for thread in threading.enumerate() if thread.name == _THREAD_NAME]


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
