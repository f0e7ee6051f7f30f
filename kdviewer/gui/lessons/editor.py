"""Editing a lesson: its steps on the left, and the step's words under the figures."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QEvent, QObject, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QKeySequence
from PyQt6.QtWidgets import QCheckBox, QFrame, QLineEdit, QMenu, QPlainTextEdit

from kdviewer.gui.lessons.figure_choices import FigureChoices
from kdviewer.gui.lessons.player import LessonPlayer
from kdviewer.gui.lessons.step_list import StepList
from kdviewer.gui.widgets.basics import STRETCH, Button, column, frame, menu_text, row
from kdviewer.pages.catalog import PAGES, load_page
from kdviewer.workspace.lessons.steps import Lesson, Shot, Step, Stop, figures_of

_WIDTH = 212


class LessonEditor(QFrame):
    """This widget is the list's side. `words` goes under the figures."""

    toggled = pyqtSignal()

    def __init__(
        self,
        player: LessonPlayer,
        take_shot: Callable[[], Shot],
        list_numbers: Callable[[], Mapping[str, str]],
    ) -> None:
        super().__init__()
        self._player, self._take_shot, self._list_numbers = player, take_shot, list_numbers
        self.is_open = False
        self.setObjectName("navigation")
        self.setFixedWidth(_WIDTH)
        self._build_list()
        self._build_words()
        for box in self.title, self.ask, self.text:
            box.installEventFilter(self)
        player.changed.connect(self._show)
        player.recovered.connect(partial(self.set_open, True))

    def set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        self._show()
        self.toggled.emit()

    def record(self) -> None:
        """Add what is on screen as a step, after the current one."""
        lesson = self._player.lesson or Lesson("My lesson", ())
        at = self._player.stop.number + 1 if self._player.lesson else 0
        self._player.edit("Record step", lesson.spliced(at, at, Step(self._take_shot())), Stop(at))
        self.set_open(True)
        self.text.setFocus()

    def record_again(self) -> None:
        """What is on screen becomes the step's picture, or its question's. The words stay."""
        if (step := self._player.step) is None:
            return
        shot = self._take_shot()
        if self._player.stop.asking:
            step = replace(step, asked_on=shot)
        else:
            is_elsewhere = shot.state.page != step.shot.state.page
            step = replace(step, shot=shot, focus="" if is_elsewhere else step.focus)
        known = figures_of((step.asked_on or step.shot).state.page)
        self._change("Record again", replace(step, hide=tuple(k for k in step.hide if k in known)))

    def duplicate(self) -> None:
        if lesson := self._player.lesson:
            at = self._player.stop.number + 1
            self._player.move(
                "Duplicate step", lesson.spliced(at, at, lesson.steps[at - 1]), Stop(at)
            )

    def delete(self) -> None:
        if (lesson := self._player.lesson) and len(lesson.steps) > 1:
            at = self._player.stop.number
            self._player.move("Delete step", lesson.spliced(at, at + 1), Stop(max(at - 1, 0)))

    def move_step(self, start: int, end: int) -> None:
        if (lesson := self._player.lesson) and 0 <= end < len(lesson.steps):
            moved = lesson.spliced(start, start + 1).spliced(end, end, lesson.steps[start])
            self._player.move("Move step", moved, Stop(end))

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Typing is on the window's history, so Undo and Redo in the boxes go there."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            keys = QKeySequence.StandardKey
            return event.matches(keys.Undo) or event.matches(keys.Redo)
        return False

    def _build_list(self) -> None:
        player = self._player
        self.title, self.steps, self.figures = QLineEdit(), StepList(), FigureChoices()
        self.title.setAccessibleName("The lesson's title")
        self.title.textEdited.connect(self._retitle)
        self.steps.currentRowChanged.connect(self._go_to)
        self.steps.moved.connect(self.move_step)
        self.figures.chosen.connect(partial(self._change, "Choose figures"))

        def shift(by: int) -> None:
            self.move_step(player.stop.number, player.stop.number + by)

        tools: dict[str, tuple[str, Callable[[], object], str]] = {
            "add": ("plus", self.record, "Record the screen as a new step (Ctrl+R)"),
            "again": ("camera-retake-outline", self.record_again, "Record this step again"),
            "duplicate": ("content-duplicate", self.duplicate, "Duplicate this step"),
            "up": ("arrow-up", partial(shift, -1), "Move this step up"),
            "down": ("arrow-down", partial(shift, 1), "Move this step down"),
            "delete": ("trash-can-outline", self.delete, "Delete this step"),
        }
        self.buttons = {name: Button("", *parts, "flat") for name, parts in tools.items()}
        self.save = Button("Save…", "", player.save, "Save the lesson")
        self.done = Button("Done", "", partial(self.set_open, False), "Close the editor", "primary")
        parts = row(*self.buttons.values(), spacing=2), self.figures, row(self.save, self.done)
        self.setLayout(column(self.title, (self.steps, 1), *parts, spacing=6, margins=(8, 8)))

    def _build_words(self) -> None:
        self.ask, self.text, self.play = QLineEdit(), QPlainTextEdit(), QCheckBox("Play")
        self.ask.setPlaceholderText("A question to ask first, if any")
        self.ask.setAccessibleName("Question")
        self.ask.textEdited.connect(self._reword_question)
        self.text.setPlaceholderText("What this step says. It takes **Markdown** and $x^2$.")
        self.text.setAccessibleName("Text")
        self.text.setTabChangesFocus(True)
        self.text.setFixedHeight(58)
        self.text.textChanged.connect(self._reword)
        self.play.setToolTip("Start the page's playback with this step")
        self.play.clicked.connect(lambda on: self._change_field("Playback", play=on))
        self.numbers = QMenu(self)
        self.numbers.aboutToShow.connect(self._fill_numbers)
        help = "Insert a number that always agrees with the page"
        insert = Button("Live number", "numeric", self.numbers, help)
        side = column(insert, self.play, STRETCH, spacing=4)
        self.words = frame(row((column(self.ask, self.text, spacing=4), 1), side))

    def _show(self) -> None:
        lesson, step, stop = self._player.lesson, self._player.step, self._player.stop
        if not (self.is_open and lesson and step):
            self.steps.forget()
            return
        for box, text in (self.title, lesson.title), (self.ask, step.ask):
            if box.text() != text:
                box.setText(text)
                box.setCursorPosition(0)
        if self.text.toPlainText() != step.text:
            self.text.blockSignals(True)
            self.text.setPlainText(step.text)
            self.text.blockSignals(False)
        self.steps.show_lesson(lesson, stop.number)
        name = lesson.shot_at(stop).state.page
        page = None if PAGES[name].own_widget else load_page(name)
        names = {key: page.tabs.get(key, key.capitalize()) for key in figures_of(name) if page}
        self.figures.show_step(step, stop.asking, names)
        self.play.setChecked(step.play)
        self.play.setVisible(bool(page and page.playback))
        self.buttons["delete"].setEnabled(len(lesson.steps) > 1)
        self.buttons["up"].setEnabled(stop.number > 0)
        self.buttons["down"].setEnabled(stop.number + 1 < len(lesson.steps))

    def _go_to(self, number: int) -> None:
        if self._player.lesson and number >= 0:
            self._player.move("Lesson step", self._player.lesson, Stop(number))

    def _change(self, text: str, step: Step, typed: bool = False) -> None:
        if lesson := self._player.lesson:
            stop = self._player.stop
            edited = lesson.spliced(stop.number, stop.number + 1, step)
            self._player.edit(text, edited, stop, (text, stop.number) if typed else None)
            self._show()  # A click that changed nothing has still toggled its button.

    def _change_field(self, text: str, /, **fields: object) -> None:
        if step := self._player.step:
            self._change(text, replace(step, **fields), typed="play" not in fields)  # type: ignore[arg-type]

    def _retitle(self, title: str) -> None:
        if lesson := self._player.lesson:
            self._player.edit("Title", replace(lesson, title=title), self._player.stop, "title")

    def _reword(self) -> None:
        self._change_field("Step's text", text=self.text.toPlainText())

    def _reword_question(self, ask: str) -> None:
        """A new question is asked on the step before, as it is now."""
        lesson, step, number = self._player.lesson, self._player.step, self._player.stop.number
        if lesson and step:
            before = lesson.steps[number - 1].shot if number and not step.ask else step.asked_on
            self._change_field(
                "Question", ask=ask, asked_on=before if ask else None, hide=step.hide if ask else ()
            )

    def _fill_numbers(self) -> None:
        self.numbers.clear()
        for name, text in self._list_numbers().items():
            self.numbers.addAction(
                menu_text(text), partial(self.text.insertPlainText, f"{{{{{name}}}}}")
            )
