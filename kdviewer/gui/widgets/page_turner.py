"""Which of many images are on show, with buttons for the ones before and after."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtWidgets import QWidget

from kdviewer.gui.widgets.basics import Button, label, row


class PageTurner(QWidget):
    def __init__(self, turn: Callable[[int], object], before: str, after: str) -> None:
        super().__init__()
        self._place = label(role="hint")
        self.back = Button("", "chevron-left", partial(turn, -1), before, "flat")
        self.forward = Button("", "chevron-right", partial(turn, 1), after, "flat")
        self.setLayout(row(self._place, self.back, self.forward, spacing=4))

    def show_place(self, first: int, size: int, total: int, more_to_come: bool = False) -> None:
        """`first` counts from 0."""
        last, so_far = min(first + size, total), " so far" * more_to_come
        self._place.setText(f"{first + 1:,}–{last:,} of {total:,}{so_far}" if total else "")
        self.back.setEnabled(first > 0)
        self.forward.setEnabled(last < total)
