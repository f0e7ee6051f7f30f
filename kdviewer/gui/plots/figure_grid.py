"""A page's cards in their layout. Any one of them can fill the grid."""

from collections.abc import Mapping, Sequence

import numpy as np
from PyQt6.QtCore import QPoint, pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import Figure, Plot
from kdviewer.gui.plots.card import Card
from kdviewer.pages.page import layout_cells
from kdviewer.workspace.pins import Pin

_GAP = 8


class FigureGrid(QWidget):
    pointed = pyqtSignal(object, object)
    menu_asked = pyqtSignal(object, QPoint)
    enlarged_changed = pyqtSignal()

    def __init__(self, layout: Sequence[str]) -> None:
        super().__init__()
        self._cells = np.array(layout_cells(layout))
        self.cards = {key: Card(key) for key in dict.fromkeys(self._cells.ravel().tolist())}
        self.enlarged: Card | None = None
        self.setMinimumSize(400, 200)
        for card in self.cards.values():
            card.setParent(self)
            card.pointed.connect(self.pointed)
            card.menu_asked.connect(self.menu_asked)
            card.enlarge_asked.connect(self.enlarge)

    @property
    def figures(self) -> dict[str, Figure]:
        return {key: card.figure for key, card in self.cards.items() if card.figure}

    def show_figures(self, figures: Mapping[str, Figure], pins: Sequence[Pin] = ()) -> None:
        for key, figure in figures.items():
            ghosts = (
                [g for number, pin in enumerate(pins) for g in pin.ghosts(key, figure, number)]
                if isinstance(figure, Plot)
                else []
            )
            self.cards[key].show_figure(figure, ghosts)

    def enlarge(self, card: Card | None) -> None:
        """Let this card fill the grid, or put it back if it already does."""
        self.enlarged = None if card is self.enlarged else card
        for each in self.cards.values():
            each.enlarge.show_icon("arrow-collapse" if each is self.enlarged else "arrow-expand")
        self._arrange()
        self.enlarged_changed.emit()

    def light(self, link: str) -> None:
        for card in self.cards.values():
            card.light(link)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _arrange(self) -> None:
        pitch = (np.array([self.height(), self.width()]) + _GAP) / self._cells.shape
        for key, card in self.cards.items():
            cells = np.argwhere((self._cells == key) | (card is self.enlarged))
            top, left = np.rint(cells.min(axis=0) * pitch).astype(int)
            bottom, right = np.rint((cells.max(axis=0) + 1) * pitch).astype(int) - _GAP
            card.setGeometry(left, top, right - left, bottom - top)
            card.setVisible(self.enlarged in (None, card))
