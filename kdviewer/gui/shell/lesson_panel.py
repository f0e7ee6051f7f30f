"""Playing a lesson step by step, and recording one."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from kdviewer.errors import InputError, message_for
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.widgets.basics import Button, column, eliding_label, label, row
from kdviewer.workspace.lessons import (
    SUFFIX,
    Lesson,
    Step,
    bundled_lessons,
    lesson_title,
    save_lesson,
)


class LessonPanel(QFrame):
    """A step with a question is shown twice: first the question, then the answer."""

    changed = pyqtSignal()
    stepped = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._store, self._documents = context.store, context.documents
        self.lesson: Lesson | None = None
        self.unsaved = False
        self._stop = 0
        self.setObjectName("lesson")
        self._title, self._count = eliding_label(role="heading"), label(role="hint")
        self.text = label(role="prose", wrap=True)
        self.text.setMinimumWidth(100)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.back = Button("Back", "chevron-left", lambda: self.go(-1), "Page Up")
        self.forward = Button("Next", "", lambda: self.go(1), "Page Down", "primary")
        end = Button("", "close", self.end, "End the lesson", "flat")
        top = row((self._title, 1), self._count, self.back, self.forward, end)
        self.setLayout(column(top, self.text, spacing=4, margins=(12, 8)))
        self.hide()

    @property
    def step(self) -> Step | None:
        """The current step, or None while its question is being asked."""
        if self.lesson is None:
            return None
        index, asking = self._stops()[self._stop]
        return None if asking else self.lesson.steps[index]

    @property
    def focus(self) -> str:
        return self.lesson.steps[self._stops()[self._stop][0]].focus if self.lesson else ""

    @property
    def hidden(self) -> tuple[str, ...]:
        if self.lesson is None or self.step:
            return ()
        return self.lesson.steps[self._stops()[self._stop][0]].hide

    def begin(self, lesson: Lesson) -> None:
        if self._documents.may_discard() and self.end():
            self.lesson, self._stop = lesson, 0
            self.go(0, fresh=True)

    def go(self, by: int, fresh: bool = False) -> None:
        if self._stop + by == len(self._stops()) and (sequel := self._sequel()):
            self._documents.open(sequel)
        if self.lesson is None or not 0 <= self._stop + by < len(self._stops()):
            return
        self._stop += by
        index, asking = self._stops()[self._stop]
        # The user's own changes can be brought back with Undo, and still count as unsaved.
        untouched = fresh or not self._documents.unsaved
        state, now = self.lesson.steps[max(index - asking, 0)].state, self._store.state
        own = state if state.folder else now  # A step that names no folder keeps the user's.
        kept = replace(state, pins=now.pins, folder=own.folder, lab=own.lab, labels=own.labels)
        self._store.push(state if fresh else kept, "Lesson step")
        if untouched:
            self._documents.take_as_saved(None)
        self._show()
        self.stepped.emit()

    def record(self) -> None:
        """Add the present state as a step, after the current one."""
        lesson = self.lesson or Lesson("My lesson", ())
        dialog = _StepDialog(self.window(), lesson.title)
        if dialog.exec():
            texts = dialog.text.toPlainText().strip(), dialog.ask.text().strip()
            step = Step(replace(self._store.state, pins=()), *texts, dialog.play.isChecked())
            at = self._stops()[self._stop][0] + 1 if self.lesson else 0
            self.lesson = Lesson(
                dialog.title.text(), (*lesson.steps[:at], step, *lesson.steps[at:])
            )
            self._stop, self.unsaved = self._stops().index((at, False)), True
            self._show()
        dialog.deleteLater()

    def delete_step(self) -> None:
        if self.lesson and len(steps := self.lesson.steps) > 1:
            at = self._stops()[self._stop][0]
            self.lesson = replace(self.lesson, steps=(*steps[:at], *steps[at + 1 :]))
            self._stop, self.unsaved = self._stops().index((max(at - 1, 0), False)), True
            self.go(0)

    def save(self) -> bool:
        if self.lesson and (path := dialogs.file_to_save(self, "Save lesson", f"lesson{SUFFIX}")):
            try:
                save_lesson(path, self.lesson)
            except (InputError, OSError) as error:
                self.failed.emit(f"The lesson was not saved. {message_for(error)}")
                return False
            self.unsaved = False
            return True
        return False

    def end(self) -> bool:
        if self.unsaved:
            answer = dialogs.ask(self, "Save the lesson that you recorded?", "Save", "Discard")
            if not (self.save() if answer == "Save" else answer):
                return False
        self.lesson, self.unsaved = None, False
        self.hide()
        self.changed.emit()
        self.stepped.emit()
        return True

    def _sequel(self) -> Path | None:
        """The bundled lesson that follows this one."""
        pairs = pairwise(bundled_lessons() if self.lesson else ())
        return next(
            (later for path, later in pairs if lesson_title(path) == self.lesson.title), None
        )

    def _stops(self) -> list[tuple[int, bool]]:
        steps = enumerate(self.lesson.steps if self.lesson else ())
        return [
            (i, asking) for i, step in steps for asking in (True, False) if step.ask or not asking
        ]

    def _show(self) -> None:
        assert self.lesson is not None
        index, asking = self._stops()[self._stop]
        step = self.lesson.steps[index]
        self._title.setText(self.lesson.title)
        self._count.setText(f"Step {index + 1} of {len(self.lesson.steps)}")
        paragraphs = (f"Predict: {step.ask}" if asking else step.text).strip().split("\n\n")
        self.text.setText("\n".join(" ".join(paragraph.split()) for paragraph in paragraphs))
        self.text.setMinimumHeight(2 * self.text.fontMetrics().lineSpacing() + 2)
        at_end = self._stop + 1 == len(self._stops())
        goes_on = not at_end or self._sequel() is not None
        self.forward.setText(
            "Show the answer" if asking else "Next lesson" if at_end and goes_on else "Next"
        )
        self.back.setEnabled(self._stop > 0)
        self.forward.setEnabled(goes_on)
        self.show()
        self.changed.emit()


class _StepDialog(QDialog):
    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Record a step")
        self.setMinimumWidth(520)
        self.title, self.ask, self.text = QLineEdit(title), QLineEdit(), QPlainTextEdit()
        self.ask.setPlaceholderText("Optional: asked before this step is shown")
        self.text.setTabChangesFocus(True)
        self.play = QCheckBox("Start the page's playback")
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        for name, field in ("Lesson", self.title), ("Prediction", self.ask), ("Text", self.text):
            form.addRow(name, field)
        form.addRow("", self.play)
        form.addRow(buttons)
        self.text.setFocus()
