"""One varied parameter: which it is, and its list or range of values."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QLineEdit, QWidget

from kdviewer.features.params import MethodParams
from kdviewer.gui.widgets.basics import STRETCH, Button, frame, label, row, tip
from kdviewer.gui.widgets.control import show_value
from kdviewer.params.declare import declaration
from kdviewer.tuning.ranges import Range

_LOG, _LINEAR, _LIST = range(3)


def text_box(name: str, text: str = "", width: int = 56) -> QLineEdit:
    box = QLineEdit(text)
    box.setAccessibleName(name)
    box.setFixedWidth(width)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    return box


class RangeRow(QWidget):
    edited = pyqtSignal()

    def __init__(self, remove: Callable[["RangeRow"], object]) -> None:
        super().__init__()
        self.parameter, self.scale = QComboBox(), QComboBox()
        self.parameter.setAccessibleName("Parameter to vary")
        self.parameter.setMinimumWidth(150)
        self.parameter.setMaximumWidth(310)
        self.parameter.setMaxVisibleItems(24)
        self.scale.setAccessibleName("Kind of range")
        self.scale.addItems(["Log range", "Linear range", "List"])
        self.low, self.high, self.steps = (
            text_box("From"),
            text_box("To"),
            text_box("Steps", "5", 40),
        )
        self.listed = text_box("Values, separated by commas", width=260)
        self.listed.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.remove = Button("", "close", lambda: remove(self), "Do not vary this", "flat")
        self._stepping = frame(row(label("in"), self.steps, label("steps")))
        self._span = frame(row(label("from"), self.low, label("to"), self.high, self._stepping))
        self.word = label("Vary")
        self.word.setFixedWidth(50)
        parts = self.word, (self.parameter, 99), self.scale, self._span, self.listed, self.remove
        self.setLayout(row(*parts, STRETCH))
        self.parameter.activated.connect(lambda: self.show_range(Range.usual(self.path)))
        self.scale.activated.connect(self._arrange)
        for box in self.low, self.high, self.steps, self.listed:
            box.textEdited.connect(self.edited)

    @property
    def path(self) -> str:
        return str(self.parameter.currentData())

    def range(self) -> Range:
        if self.scale.currentIndex() == _LIST:
            return Range.of(self.path, filter(str.strip, self.listed.text().split(",")))
        texts = self.low.text(), self.high.text(), self.steps.text()
        return Range.between(self.path, *texts, self.scale.currentIndex() == _LOG)

    def offer(self, paths: Sequence[str], otherwise: str) -> None:
        """Choose among `paths`, keeping the parameter and its range if it is one of them."""
        earlier = self.path
        self.parameter.clear()
        for index, path in enumerate(paths):
            declared = declaration(MethodParams, path)
            self.parameter.addItem(f"{declared.label}  ({path})", path)
            self.parameter.setItemData(index, tip(declared.help), Qt.ItemDataRole.ToolTipRole)
        self.parameter.setCurrentIndex(paths.index(earlier if earlier in paths else otherwise))
        if self.path != earlier:
            self.show_range(Range.usual(self.path))

    def show_range(self, shown: Range) -> None:
        self.scale.setCurrentIndex(_LIST if shown.listed else _LOG if shown.log else _LINEAR)
        self.scale.setEnabled(not shown.declared.choices)
        self.low.setText(show_value(shown.values[0]))
        self.high.setText(show_value(shown.values[-1]))
        self.listed.setText(
            ", ".join(f"{v:g}" if type(v) is float else str(v) for v in shown.values)
        )
        self._arrange()

    def show_steps(self, visible: bool) -> None:
        self._stepping.setVisible(visible)

    def _arrange(self) -> None:
        self._span.setVisible(self.scale.currentIndex() != _LIST)
        self.listed.setVisible(self.scale.currentIndex() == _LIST)
        self.edited.emit()
