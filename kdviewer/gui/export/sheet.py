"""Figures as they are exported: under a title, and above the values that gave them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from PyQt6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PyQt6.QtGui import QFontMetrics, QPainter
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.typeset import typeset
from kdviewer.gui.export.relay import paint_widget
from kdviewer.gui.plots.equation import equation_areas, paint_piece
from kdviewer.gui.plots.figure_grid import FigureGrid
from kdviewer.gui.theme import theme
from kdviewer.pages.page import Term

_MARGIN = 8


@dataclass(frozen=True)
class Sheet:
    widget: QWidget  # A card, or a grid of them
    title: str = ""
    caption: str = ""
    equation: Sequence[Term] = ()

    @property
    def size(self) -> QSize:
        return QSize(self.widget.width(), self._caption_area.bottom() + 1 + _MARGIN)

    @cached_property
    def places(self) -> dict[QWidget, QRect]:
        """A grid's cards that lie behind tabs follow it, in rows."""
        widget = self.widget
        whole = QRect(QPoint(0, theme().size(32) * bool(self.title)), widget.size())
        places, corner, bottom = {widget: whole}, QPoint(widget.width(), 0), whole.bottom()
        for card in widget.behind_tabs() if isinstance(widget, FigureGrid) else ():
            if corner.x() + card.width() > widget.width():
                corner = QPoint(0, bottom + 1 + _MARGIN)
            places[card] = QRect(corner, card.size())
            bottom = max(bottom, places[card].bottom())
            corner = corner + QPoint(card.width() + _MARGIN, 0)
        return places

    def paint(self, painter: QPainter) -> None:
        look = theme()
        for widget, area in self.places.items():
            paint_widget(painter, widget, area.topLeft())
        painter.setFont(look.font(15, bold=True))
        painter.setPen(look.color("ink"))
        heading = QRect(_MARGIN, 0, self.widget.width(), self.places[self.widget].top())
        painter.drawText(heading, Qt.AlignmentFlag.AlignVCenter, self.title)
        pieces = [typeset(term.latex) for term in self.equation]
        areas = equation_areas(pieces, QRectF(self._equation_area))
        for term, piece, place in zip(self.equation, pieces, areas, strict=True):
            paint_piece(painter, term, piece, place)
        painter.setFont(look.font(11))
        painter.setPen(look.color("muted"))
        painter.drawText(self._caption_area, Qt.TextFlag.TextWordWrap, self.caption)

    @property
    def _equation_area(self) -> QRect:
        top = max(area.bottom() for area in self.places.values()) + _MARGIN
        height = theme().size(52) * bool(self.equation)
        return QRect(_MARGIN, top, self.widget.width() - 2 * _MARGIN, height)

    @property
    def _caption_area(self) -> QRect:
        above = self._equation_area
        room = QRect(above.left(), above.bottom() + 1, above.width(), 0)
        needed = QFontMetrics(theme().font(11)).boundingRect(
            room, Qt.TextFlag.TextWordWrap, self.caption
        )
        return room.adjusted(0, 0, 0, needed.height())
