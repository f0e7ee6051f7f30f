"""The lesson in hand: where it stands, its edits, and keeping it safe."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from kdviewer.errors import InputError, message_for
from kdviewer.gui.files import dialogs
from kdviewer.gui.files.recovery import Recovery
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lessons.printer import Printer
from kdviewer.gui.runner import Runner
from kdviewer.gui.store import Change
from kdviewer.gui.theme import theme
from kdviewer.workspace.lab import LabSettings
from kdviewer.workspace.lessons.file import (
    SUFFIX,
    bundled_lessons,
    lesson_title,
    open_lesson,
    save_lesson,
)
from kdviewer.workspace.lessons.handout import Handout, HandoutKind
from kdviewer.workspace.lessons.steps import Lesson, Shot, Step, Stop
from kdviewer.workspace.state import State


@dataclass(frozen=True)
class _Place:
    lesson: Lesson | None
    stop: Stop
    state: State


class LessonPlayer(QObject):
    """Paging and editing go on the window's one history, so that Undo takes back either."""

    changed = pyqtSignal()
    stepped = pyqtSignal()  # What the step shows, lights or hides
    recovered = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, context: Context, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._documents, self._window = context.store, context.documents, window
        self.lesson: Lesson | None = None
        self.stop = Stop(0)
        self.answers: dict[str, str] = {}  # The student's predictions, by question
        self.answered: set[str] = set()  # Questions whose answers have been shown
        self.runner, self.printer = Runner(self), Printer(window)
        self._exported: dict[str, str] = {}
        self._saved: Lesson | None = None
        self._recovery: Recovery[Lesson] | None = None

    @property
    def step(self) -> Step | None:
        return self.lesson.steps[self.stop.number] if self.lesson else None

    @property
    def shot(self) -> Shot | None:
        return self.lesson.shot_at(self.stop) if self.lesson else None

    @property
    def focus(self) -> str:
        return self.step.focus if self.step else ""

    @property
    def hidden(self) -> tuple[str, ...]:
        return self.step.hide if self.step and self.stop.asking else ()

    @property
    def unsaved(self) -> bool:
        return self.lesson is not None and self.lesson != self._saved

    @property
    def predictions(self) -> dict[str, str]:
        """Those whose answers have been shown, by question."""
        questions = (step.ask for step in self.lesson.steps) if self.lesson else ()
        return {ask: self.answers[ask] for ask in questions if ask in self.answered}

    @property
    def sequel(self) -> Path | None:
        """The bundled lesson that follows this one."""
        pairs = pairwise(bundled_lessons() if self.lesson else ())
        return next((b for a, b in pairs if lesson_title(a) == self.lesson.title), None)

    def begin(self, lesson: Lesson) -> None:
        if self._documents.may_discard() and self.end():
            self._saved, stop = lesson, lesson.stops[0]
            self._documents.start_afresh(lesson.shot_at(stop).state)
            self._enter(_Place(lesson, stop, lesson.shot_at(stop).state))
            self._documents.take_as_saved(None)

    def go(self, by: int) -> None:
        if self.lesson:
            stops = self.lesson.stops
            if 0 <= (place := stops.index(self.stop) + by) < len(stops):
                self.move("Lesson step", self.lesson, stops[place])
            elif by > 0 and (sequel := self.sequel):
                self._documents.open(sequel)

    def move(self, text: str, lesson: Lesson, stop: Stop) -> None:
        """Go to a stop, perhaps of an edited lesson. Undo brings back the user's own changes."""
        was_saved = not self._documents.unsaved
        state, now = lesson.shot_at(stop).state, self._store.state
        if state.folder is None and state.lab == LabSettings():  # It names no images of its own.
            state = replace(state, folder=now.folder, lab=now.lab, labels=now.labels)
        self._push(text, _Place(lesson, stop, state))
        self.stepped.emit()
        if was_saved:
            self._documents.take_as_saved(None)

    def edit(self, text: str, lesson: Lesson, stop: Stop, gesture: Hashable = None) -> None:
        """Change the lesson, and leave the page as it is. One gesture's edits undo as one."""
        stop = stop if stop in lesson.stops else Stop(stop.number)
        self._push(text, _Place(lesson, stop, self._store.state), gesture)

    def save(self) -> bool:
        if not (
            self.lesson
            and (path := dialogs.file_to_save(self._window, "Save lesson", f"lesson{SUFFIX}"))
        ):
            return False
        try:
            save_lesson(path, self.lesson)
        except (InputError, OSError) as error:
            self.failed.emit(f"The lesson was not saved. {message_for(error)}")
            return False
        self._saved = self.lesson
        self._announce()
        return True

    def export(self, kind: HandoutKind) -> None:
        if self.lesson:
            predictions = self.predictions if kind == "answers" else {}
            colors: Literal["light", "dark"] = (
                "dark" if kind == "slides" and theme().dark else "light"
            )
            on_saved = partial(self._exported.update, predictions)
            self.printer.export(self.lesson, Handout(kind, predictions, colors), on_saved)

    def end(self) -> bool:
        if not self._may_lose_predictions():
            return False
        if self.unsaved:
            answer = dialogs.ask(
                self._window, "Save the changes to this lesson?", "Save", "Discard"
            )
            if not (self.save() if answer == "Save" else answer):
                return False
        if self.lesson:
            self.answers, self.answered, self._exported = {}, set(), {}
            self._push("End lesson", _Place(None, Stop(0), self._store.state))
        return True

    def protect(self, recover: bool) -> None:
        """Keep a copy of an edited lesson. With `recover`, open one that a crash left."""
        self._recovery = Recovery(self, SUFFIX, save_lesson)
        self._recovery.failed.connect(self.failed)
        if recover:
            self._recover()

    def shut_down(self) -> None:
        self.runner.close()
        self.printer.shut_down()
        if self._recovery:
            self._recovery.close()

    def _may_lose_predictions(self) -> bool:
        def all_are_exported() -> bool:
            return self.predictions.items() <= self._exported.items()

        if not all_are_exported():
            self.printer.wait()  # They may be on their way.
        if not all_are_exported():
            question = "Export your predictions, with their answers, before the lesson ends?"
            if (answer := dialogs.ask(self._window, question, "Export", "Discard")) != "Export":
                return bool(answer)
            self.export("answers")
            self.printer.wait()
            if not all_are_exported():
                return False
        questions = (step.ask for step in self.lesson.steps) if self.lesson else ()
        if any(self.answers.get(ask) for ask in questions if ask not in self.answered):
            question = "Your last prediction can be exported only once you have seen its answer."
            return bool(dialogs.ask(self._window, question, "Discard"))
        return True

    def _take_recovered(self, lesson: Lesson) -> None:
        """The page is left alone, as it may hold recovered work of its own."""
        if self.lesson is None:
            self._recovery.adopt()
            self._enter(_Place(lesson, Stop(len(lesson.steps) - 1), self._store.state))
            self.recovered.emit()

    def _recover(self, failure: Exception | None = None) -> None:
        if failure:
            self.failed.emit(self._recovery.set_aside(failure))
        if orphan := self._recovery.claim_orphan():
            self.runner.call(partial(open_lesson, orphan), self._take_recovered, self._recover)

    def _push(self, text: str, after: _Place, gesture: Hashable = None) -> None:
        if after != (before := _Place(self.lesson, self.stop, self._store.state)):
            self._store.history.push(Change(self._enter, (before, after), text, gesture))

    def _enter(self, place: _Place) -> None:
        looks = self.stop, self.shot, self.focus, self.hidden
        self.lesson, self.stop = place.lesson, place.stop
        if (step := self.step) and not self.stop.asking and self.answers.get(step.ask):
            self.answered.add(step.ask)
        self._store.enter(place.state)
        self._announce()
        if looks != (self.stop, self.shot, self.focus, self.hidden):
            self.stepped.emit()

    def _announce(self) -> None:
        if self._recovery:
            self._recovery.keep(self.lesson if self.unsaved else None)
        self.changed.emit()
