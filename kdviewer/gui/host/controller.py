"""Redraws a page's figures when its inputs change, and runs its training."""

from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from kdviewer.errors import InputError
from kdviewer.gui.runner import Runner, explain_failure, single_shot
from kdviewer.pages.catalog import draw, train
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Frame, Page, Training
from kdviewer.progress import Progress

_REFINE_AFTER = 0.1  # Seconds without a change
_LATE_MILLISECONDS = 250


class PageController(QObject):
    drawn = pyqtSignal(Frame)
    failed = pyqtSignal(str)
    status_changed = pyqtSignal()

    def __init__(self, page: Page, parent: QObject) -> None:
        super().__init__(parent)
        self.page = page
        self.learned: Any = None
        self.out_of_date = True
        self.stopped = False
        self._inputs: PageInputs | None = None
        self._training: Training | None = None
        self._progress: dict[str, Progress | None] = {"training": None, "drawing": None}
        self._drawer, self._trainer = Runner(self, _REFINE_AFTER), Runner(self)
        self._drawer.idle.connect(self._drawer_is_idle)
        self._trainer.idle.connect(self.status_changed)
        self._late = single_shot(self, _LATE_MILLISECONDS, self._mark_out_of_date)

    @property
    def progress(self) -> Progress | None:
        if self._inputs is None or not (self._drawer.busy or self._trainer.busy):
            return None
        known = self._progress["training"] or self._progress["drawing"]
        return known or Progress("Computing (the first time also compiles)")

    def show(self, inputs: PageInputs) -> None:
        if inputs == self._inputs:
            return
        self._inputs = inputs
        try:
            training = self.page.training(inputs) if self.page.training else None
        except InputError as error:
            self.forget()
            self._fail(error)
            return
        if training != self._training:
            self._start(training)
        if training is None or self.learned is not None:
            self._draw()
        self.status_changed.emit()

    def stop(self) -> None:
        """Stop computing. Later changes are drawn with what has been learned so far."""
        self.stopped = self.stopped or self.progress is not None
        self.out_of_date = self.out_of_date or self._late.isActive()
        if self.learned is None:
            self._training = None
        self._cancel()
        self.status_changed.emit()

    def forget(self) -> None:
        """Cancel all work, so that the next `show` starts again from the cache."""
        self._cancel()
        self.stopped, self._inputs, self._training, self.learned = False, None, None, None

    def _cancel(self) -> None:
        self._late.stop()
        self._drawer.cancel()
        self._trainer.cancel()
        self._progress = dict.fromkeys(self._progress)

    def _start(self, training: Training | None) -> None:
        """The previous training may still deliver a step, so that figures move during a drag."""
        assert self._inputs is not None
        self._training, self.learned, self.out_of_date, self.stopped = training, None, True, False
        if training is not None:
            take = partial(self._take_step, training, self._inputs)
            fail = partial(self._fail_training, training)
            self._trainer.submit(partial(train, training), take, fail)

    def _take_step(
        self, training: Training, inputs: PageInputs, step: tuple[Progress | None, Any]
    ) -> None:
        self._progress["training"], learned = step
        if learned is not None and learned is not self.learned:
            if training == self._training:
                self.learned = learned
                self._draw()
            elif self.learned is None:
                work = partial(draw, self.page, inputs, learned)
                self._drawer.submit(work, partial(self._take_frame, inputs), id)
        self.status_changed.emit()

    def _draw(self) -> None:
        assert self._inputs is not None
        self.stopped = self.stopped and self._training is not None
        work = partial(draw, self.page, self._inputs, self.learned)
        self._drawer.submit(work, partial(self._take_frame, self._inputs), self._fail)
        if not self._late.isActive():
            self._late.start()

    def _take_frame(self, inputs: PageInputs, frame: Frame) -> None:
        self._progress["drawing"] = frame.progress
        if inputs == self._inputs:
            self._late.stop()
            self.out_of_date = False
        elif not self.out_of_date:
            self._late.start()  # This frame is for older inputs, and the next may be slow.
        self.drawn.emit(frame)
        self.status_changed.emit()

    def _drawer_is_idle(self) -> None:
        self._progress["drawing"] = None
        self.status_changed.emit()

    def _fail_training(self, training: Training, error: Exception) -> None:
        if training == self._training:
            self._cancel()
            self._training = self.learned = None
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._mark_out_of_date()
        self.failed.emit(explain_failure(error))

    def _mark_out_of_date(self) -> None:
        self.out_of_date = True
        self.status_changed.emit()
