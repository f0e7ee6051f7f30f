"""The lesson under the figures: its text with live numbers, the prediction, and the buttons."""

from collections.abc import Mapping

from PyQt6.QtCore import QSize, pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QFrame, QLineEdit

from kdviewer.gui.lessons.player import LessonPlayer
from kdviewer.gui.lessons.rich_text import RichText
from kdviewer.gui.theme import theme
from kdviewer.gui.widgets.basics import Button, column, eliding_label, label, row, scrolling
from kdviewer.workspace.lessons.text import filled

_LINE = 19
_LEAST_LINES, _MOST_LINES = 2, 5  # A longer text scrolls.


class LessonPanel(QFrame):
    edit_asked = pyqtSignal()

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__()
        self._player = player
        self._values: Mapping[str, str] = {}
        self._is_final = False
        self.setObjectName("lesson")
        self._title, self._count = eliding_label(role="heading"), label(role="hint")
        self.text, self.prediction = RichText(), QLineEdit()
        self._scroller = scrolling(self.text)
        self.prediction.setPlaceholderText("Type your prediction, and press Enter")
        self.prediction.setAccessibleName("Your prediction")
        self.prediction.textEdited.connect(self._predict)
        self.prediction.returnPressed.connect(lambda: player.go(1))
        self.predicted = eliding_label(role="hint")
        self.all_figures = Button("All figures", "", None, "Show the whole page", "chip-button")
        self.edit = Button("", "pencil-outline", self.edit_asked.emit, "Edit the lesson", "flat")
        self.back = Button("Back", "chevron-left", lambda: player.go(-1), "Page Up")
        self.forward = Button("Next", "", lambda: player.go(1), "Page Down", "primary")
        end = Button("", "close", player.end, "End the lesson", "flat")
        help = "Save your predictions, with the answers, as PDF"
        self.export = Button("Export answers", "", lambda: player.export("answers"), help)
        buttons = self.export, self.all_figures, self.edit, self.back, self.forward, end
        top = row((self._title, 1), self._count, *buttons)
        self.setLayout(
            column(top, self._scroller, self.prediction, self.predicted, spacing=3, margins=(12, 6))
        )
        player.changed.connect(self._show)
        self.hide()

    def show_values(self, values: Mapping[str, str], is_final: bool) -> None:
        """What the text's references stand for."""
        self._values, self._is_final = values, is_final
        self._show_text()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()

    def minimumSizeHint(self) -> QSize:
        return QSize(100, super().minimumSizeHint().height())

    def _predict(self, text: str) -> None:
        if step := self._player.step:
            self._player.answers[step.ask] = text

    def _show(self) -> None:
        player = self._player
        lesson, step, stop = player.lesson, player.step, player.stop
        self.setVisible(lesson is not None)
        if not (lesson and step):
            return
        self._title.setText(lesson.title)
        self._count.setText(f"Step {stop.number + 1} of {len(lesson.steps)}")
        answer = player.answers.get(step.ask, "")
        had_focus, is_open = (
            self.prediction.hasFocus(),
            stop.asking and step.ask not in player.answered,
        )
        self.prediction.setVisible(is_open)
        self.prediction.setText(answer)
        if is_open or had_focus:
            (self.prediction if is_open else self.forward).setFocus()
        self.predicted.setText(f"You predicted: {answer}")
        self.predicted.setVisible(bool(answer) and not is_open)
        self.export.setVisible(bool(player.predictions))
        self.all_figures.setVisible(bool(lesson.shot_at(stop).show))
        at_end = stop == lesson.stops[-1]
        goes_on = not at_end or player.sequel is not None
        onwards = "Next lesson" if at_end and goes_on else "Next"
        self.forward.setText("Show the answer" if stop.asking else onwards)
        self.back.setEnabled(stop != lesson.stops[0])
        self.forward.setEnabled(goes_on)
        self._show_text()

    def _show_text(self) -> None:
        if step := self._player.step:
            text = f"**Predict:** {step.ask}" if self._player.stop.asking else step.text
            self.text.show_text(filled(text, self._values, self._is_final))
            self._fit()

    def _fit(self) -> None:
        needed, line = self.text.heightForWidth(self.width() - 36), theme().size(_LINE)
        self._scroller.setFixedHeight(min(max(needed, _LEAST_LINES * line), _MOST_LINES * line) + 4)
