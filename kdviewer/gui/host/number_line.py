"""The numbers under a page's figures, and its remark beside them."""

from collections.abc import Mapping, Sequence
from html import escape

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QLabel, QWidget

from kdviewer.gui.theme import look, theme
from kdviewer.gui.widgets.basics import eliding_label, tip
from kdviewer.pages.page import Number

_LEAST_HEIGHT = 22


class NumberLine(QWidget):
    """It places its labels itself. In a layout, each new number would lay the window out anew."""

    def __init__(self) -> None:
        super().__init__()
        self._numbers: Sequence[Number] = ()
        self._pinned: Mapping[str, str] = {}
        self.numbers, self.remark = QLabel(self), eliding_label(role="hint")
        self.numbers.setObjectName("small")
        self.numbers.setTextFormat(Qt.TextFormat.RichText)
        self.remark.setParent(self)
        self.remark.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        look().changed.connect(self._write)

    def show_numbers(self, numbers: Sequence[Number], pinned: Mapping[str, str]) -> None:
        if (numbers, pinned) != (self._numbers, self._pinned):
            self._numbers, self._pinned = numbers, pinned
            self._write()

    def show_remark(self, remark: str) -> None:
        self.remark.setText(remark)
        self.remark.setToolTip(tip(remark))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._place()

    def _write(self) -> None:
        muted, parts = f"<span style='color:{theme().colors['muted']}'>{{}}</span>".format, []
        for each in self._numbers:
            parts.append(f"{muted(escape(each.label))} <b>{escape(each.text)}</b>")
            if (before := self._pinned.get(each.name, each.text)) != each.text:
                parts[-1] += muted(f" (pinned {escape(before)})")
        whole = (f"<span style='white-space:pre'>{part}    </span>" for part in parts)
        self.numbers.setText(" ".join(whole))
        self._place()

    def _place(self) -> None:
        """The numbers take the width of one line, and wrap only where that is lacking."""
        self.numbers.setWordWrap(False)
        width, height = self.numbers.sizeHint().width() + 2, self.numbers.sizeHint().height()
        if width > self.width():
            self.numbers.setWordWrap(True)
            width, height = self.width(), self.numbers.heightForWidth(self.width())
        self.setFixedHeight(height := max(height, _LEAST_HEIGHT))
        self.numbers.setGeometry(0, 0, width, height)
        self.remark.setGeometry(width, 0, self.width() - width, height)
