"""Scores the present settings on a thread of its own, which gives way to the page's figures."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from kdviewer.figures.elements import Plot
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.pages.settings import AppSettings
from kdviewer.params.tuning import Holdout
from kdviewer.progress import Progress, check_stop

if TYPE_CHECKING:
    from kdviewer.tuning.live.curves import LiveCurve, LiveSet

# Seconds for which a score that is under way outlasts a newer value. Without them, no score would
# end while a slider moves.
_PERSISTENCE = 0.5
_STOP_CHECK_SECONDS = 0.1


@dataclass(frozen=True)
class Question:
    source: tuple[Path, Holdout, Path | None]  # The folder, its splits and its table of labels
    method: str
    settings: AppSettings
    wishes: tuple[str, ...]  # Paths for the curve's axis, the most wanted first

    @property
    def subject(self) -> object:
        return self.source, self.method


@dataclass(frozen=True)
class Answer:
    question: Question
    curve: "LiveCurve"
    plot: Plot
    caveat: str


class Follower(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.question: Question | None = None
        self.answer: Answer | None = None  # The latest, which may be to an earlier question
        self.progress: Progress | None = None
        self.failure = ""
        self.stopped = False
        self._runner = Runner(self)
        self._runner.idle.connect(self.changed)
        self._turn, self._may_score, self._may_fill = threading.Condition(), False, False
        self._filling: Question | None = None  # The one whose curve the thread is filling in
        self._sets: dict[object, LiveSet] = {}

    @property
    def busy(self) -> bool:
        return self._runner.busy

    @property
    def is_current(self) -> bool:
        return self.answer is not None and self.answer.question == self.question

    def ask(self, question: Question) -> None:
        if question == self.question:
            return
        if self.question and self.question.subject != question.subject:
            self._runner.cancel()
            self.answer = None
        self.question, self.progress, self.failure, self.stopped = question, None, "", False
        work = partial(self._steps, question, self._sets)
        self._runner.submit(work, self._take, partial(self._fail, question))

    def allow(self, scoring: bool, filling: bool) -> None:
        """Whether the present value may be worked on, and whether the rest of the curve may."""
        with self._turn:
            self._may_score, self._may_fill = scoring, filling
            self._turn.notify_all()

    def stop(self) -> None:
        self.stopped = self.stopped or self.busy
        self._runner.cancel()
        self.changed.emit()

    def resume(self) -> None:
        question, self.question = self.question, None
        if question:
            self.ask(question)
            self.changed.emit()

    def forget(self) -> None:
        """End the work and free its memory. The folder is looked at again next time."""
        self._runner.cancel()
        self.allow(True, True)
        self.question, self.answer, self.progress, self._sets = None, None, None, {}
        self.failure, self.stopped = "", False

    def _steps(
        self, question: Question, sets: "dict[object, LiveSet]"
    ) -> Iterator[Progress | Answer]:
        self._filling = None
        self._give_way()
        if question is not self.question:
            return
        # Here, since they bring numba, which the first page must not wait for.
        from kdviewer.pages.lab.accuracy import accuracy_plot, caveat
        from kdviewer.tuning.live.curves import LiveSet

        # It is taken out while in use, since a stopped job may still be running beside the next.
        live = sets.pop(question.source, None) or LiveSet(*question.source, self._give_way)
        sets.clear()
        persist_until, name = time.monotonic() + _PERSISTENCE, question.source[0].name
        try:
            for step in live.follow(question.method, question.settings, question.wishes):
                check_stop()
                if not isinstance(step, Progress):
                    self._filling, persist_until = question, 0
                    yield Answer(question, step, accuracy_plot(step, name), caveat(step))
                elif time.monotonic() > persist_until:
                    yield step
        finally:
            sets[question.source] = live
            del live, sets  # A library that is imported above keeps this frame in a traceback.

    def _give_way(self) -> None:
        """Filling that a newer question has replaced goes on, to reach its end and make room."""
        with self._turn:
            while not (self._may_fill if self._filling is self.question else self._may_score):
                check_stop()
                self._turn.wait(_STOP_CHECK_SECONDS)
        check_stop()

    def _take(self, step: Progress | Answer) -> None:
        if isinstance(step, Answer):
            self.answer, self.progress = step, None
        elif self.is_current:
            return
        else:
            self.progress = step
        self.changed.emit()

    def _fail(self, question: Question, error: Exception) -> None:
        if question == self.question:
            self.answer, self._sets = None, {}
            self.failure = explain_failure(error)
            self.changed.emit()
