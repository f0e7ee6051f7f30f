"""A page's cards in their layout. Cards that lack room share it as tabs, and any can fill it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from PyQt6.QtCore import QPoint, QRect, pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.comparing import compared
from kdviewer.figures.elements import Figure
from kdviewer.figures.layout import (
    figure_keys,
    fitted_layout,
    layout_cells,
    layout_of_few,
    share_room,
)
from kdviewer.gui.plots.card import Card
from kdviewer.gui.plots.looking import Looking
from kdviewer.gui.theme import look, theme
from kdviewer.gui.widgets.basics import Button
from kdviewer.workspace.pins import Pin

_GAP = 8
_TAB_HEIGHT = 21


class FigureGrid(QWidget):
    pointed = pyqtSignal(object, object)
    menu_asked = pyqtSignal(object, QPoint)
    enlarged_changed = pyqtSignal()

    def __init__(self, layout: Sequence[str], names: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._layout = layout
        self._only: list[str] = []
        self.looking = Looking(self)
        self.figures: dict[str, Figure] = {}  # Without their pins
        self._pins: list[tuple[Pin, str]] = []
        self.cards = {key: Card(key, self.looking) for key in figure_keys(layout)}
        self.tabs = {
            key: Button((names or {}).get(key, key.capitalize()), "", partial(self.raise_card, key))
            for key in self.cards
        }
        self.enlarged: Card | None = None
        self._order = list(self.cards)  # Of cards that share a place, the first here is on top.
        self.setMinimumSize(400, 200)
        for key, card in self.cards.items():
            card.setParent(self)
            card.pointed.connect(self.pointed)
            card.menu_asked.connect(self.menu_asked)
            card.enlarge_asked.connect(self.enlarge)
            self.tabs[key].setParent(self)
            self.tabs[key].setObjectName("tab")
            self.tabs[key].setCheckable(True)
        look().changed.connect(self._arrange)

    def show_figures(self, figures: Mapping[str, Figure]) -> None:
        for key, figure in figures.items():
            if figure is not self.figures.get(key):
                self.figures[key] = figure
                self._draw(key)

    def show_pins(self, pins: Sequence[Pin], values: Mapping[str, str]) -> None:
        """Each is named by how it differs from the live `values`."""
        if (named := [(pin, pin.name(values)) for pin in pins]) != self._pins:
            self._pins = named
            for key in self.figures:
                self._draw(key)

    def enlarge(self, card: Card | None) -> None:
        """Let this card fill the grid, or put it back if it already does."""
        self.enlarged = None if card is self.enlarged else card
        for each in self.cards.values():
            each.enlarge.show_icon("arrow-collapse" if each is self.enlarged else "arrow-expand")
        self._arrange()
        self.enlarged_changed.emit()

    @property
    def is_whole(self) -> bool:
        """Whether all the figures are there, in front or behind tabs."""
        return not (self.enlarged or self._only)

    def show_only(self, keys: Sequence[str]) -> None:
        """These fill the grid. With none, all the figures are back."""
        if (only := [key for key in keys if key in self.cards]) != self._only:
            self._only = only
            self._arrange()
            self.enlarged_changed.emit()

    def in_front(self) -> list[str]:
        return [key for key, card in self.cards.items() if not card.isHidden()]

    def behind_tabs(self) -> list[Card]:
        shared = (key for keys, _ in self._places() for key in keys if key in self.figures)
        return [self.cards[key] for key in shared if self.cards[key].isHidden()]

    def raise_card(self, key: str) -> None:
        self._order.sort(key=lambda other: other != key)
        self._arrange()

    def light(self, link: str) -> None:
        for card in self.cards.values():
            card.light(link)
        if link in self.cards:
            self.raise_card(link)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _draw(self, key: str) -> None:
        figure = self.figures[key]
        for age, (pin, name) in enumerate(reversed(self._pins)):
            if pinned := pin.figures.get(key):
                figure = compared(figure, pinned, name, age)
        self.cards[key].show_figure(figure)

    def _arrange(self) -> None:
        shown, tabbed = set[str](), set[str]()
        for keys, area in self._places():
            top = min(keys, key=self._order.index)
            shown.add(top)
            if len(keys) > 1:
                tabbed.update(keys)
                area.setTop(max(area.top() - _GAP + 1, 0))  # The tabs part the cards well enough.
                self._place_tabs(keys, top, area)
                area = area.adjusted(0, theme().size(_TAB_HEIGHT), 0, 0)
            for key in keys:
                self.cards[key].setGeometry(area)
        for key, card in self.cards.items():
            card.setVisible(key in shown)
            self.tabs[key].setVisible(key in tabbed)

    def _places(self) -> Iterator[tuple[Sequence[str], QRect]]:
        if self.enlarged:
            yield [self.enlarged.key], self.rect()
            return
        height, width = self.height() / theme().scale, self.width() / theme().scale
        chosen = layout_of_few(self._only, height, width) or fitted_layout(self._layout, height)
        grid = np.array(layout_cells(chosen))
        pitch = (np.array([self.height(), self.width()]) + _GAP) / grid.shape
        for slot in dict.fromkeys(grid.ravel().tolist()):
            cells = np.argwhere(grid == slot)
            corner, size = cells.min(axis=0) * pitch, (np.ptp(cells, axis=0) + 1) * pitch
            for keys, *edges in share_room(slot.split("|"), *(size / theme().scale)):
                (top, left), (bottom, right) = np.rint(corner + size * edges).astype(int)
                yield keys, QRect(left, top, right - left - _GAP, bottom - top - _GAP)

    def _place_tabs(self, keys: Sequence[str], top: str, area: QRect) -> None:
        widths = np.array([self.tabs[key].sizeHint().width() for key in keys])
        widths = widths * min(1, (area.width() - _GAP) / widths.sum())
        for key, end, width in zip(keys, widths.cumsum(), widths, strict=True):
            left = area.left() + _GAP // 2 + round(end - width)
            self.tabs[key].setGeometry(left, area.top(), round(width), theme().size(_TAB_HEIGHT))
            self.tabs[key].setChecked(key == top)
