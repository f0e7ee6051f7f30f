"""A message across the top of the page."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame

from kdviewer.gui.widgets.basics import Button, label, row, set_flag


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._text.setMinimumWidth(100)
        dismiss = Button("", "close", self.hide, "Dismiss", "flat")
        self.setLayout(row((self._text, 1), dismiss, margins=(12, 7)))
        self.hide()

    @property
    def message(self) -> str:
        return "" if self.isHidden() else self._text.text()

    def say(self, message: str, error: bool = True) -> None:
        """An empty message hides the banner."""
        self._text.setText(message)
        set_flag(self, "error", error)
        self.setVisible(bool(message))
