"""A scene's figures and equation, drawn to fit a part of a page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from PyQt6.QtCore import QPoint, QRectF, QSize
from PyQt6.QtGui import QPainter, QPen
from PyQt6.QtWidgets import QWIDGETSIZE_MAX, QApplication, QWidget

from kdviewer.figures.typeset import typeset
from kdviewer.gui.export.relay import paint_widget
from kdviewer.gui.handouts.scenes import Scene
from kdviewer.gui.lab.table import Table
from kdviewer.gui.plots.card import Card
from kdviewer.gui.plots.equation import equation_areas, paint_piece
from kdviewer.gui.theme import theme
from kdviewer.pages.page import Term

_GAP = 10
_ROOMY = QSize(290, 210)  # A card this large has room for its title, legend and axes.
_MAP = QSize(960, 420)
_TABLE_WIDTH = 800
_MOST_RUNS = 7  # The Lab remembers all that were ever run.


def paint_figures(painter: QPainter, scene: Scene, room: QRectF, most_zoom: float) -> None:
    """Type and lines are enlarged as far as the cards stay roomy."""
    if isinstance(table := scene.widget, Table):
        for row in range(_MOST_RUNS, len(table.rows)):
            table.setRowHidden(row, not table.selectionModel().isRowSelected(row))
        rows = table.header.height() + table.verticalHeader().length() + 4
        zoom = min(most_zoom, _zoom(room, QSize(_TABLE_WIDTH, 2 * rows)))
        top = QRectF(room.left(), room.top(), room.width(), zoom * rows)
        _paint_zoomed(painter, table, top, zoom)
        room = room.adjusted(0, top.height() + _GAP, 0, 0)
    elif scene.widget:
        _paint_zoomed(painter, scene.widget, room, min(most_zoom, _zoom(room, _MAP)))
    if not scene.figures:
        return
    cards = [_card(key, scene) for key in scene.figures]
    areas = max(_arrangements(len(cards), room), key=_least_zoom)
    zoom = min(most_zoom, _least_zoom(areas), *map(_title_zoom, cards, areas))
    for card, area in zip(cards, areas, strict=True):
        _paint_zoomed(painter, card, area, zoom)
        if card.key == scene.lit and len(cards) > 1:
            painter.setPen(QPen(theme().color("accent"), 2.5))
            painter.drawRoundedRect(area, 8 * zoom, 8 * zoom)
        card.hide()
        card.deleteLater()


def paint_equation(painter: QPainter, terms: Sequence[Term], room: QRectF, zoom: float) -> None:
    pieces = [typeset(term.latex) for term in terms]
    with zoomed(painter, room, zoom) as inner:
        for term, piece, area in zip(terms, pieces, equation_areas(pieces, inner), strict=True):
            paint_piece(painter, term, piece, area)


@contextmanager
def zoomed(painter: QPainter, area: QRectF, zoom: float) -> Iterator[QRectF]:
    """Gives `area` as it is to be drawn in."""
    painter.save()
    painter.translate(area.topLeft())
    painter.scale(zoom, zoom)
    yield QRectF(0, 0, area.width() / zoom, area.height() / zoom)
    painter.restore()


def _card(key: str, scene: Scene) -> Card:
    card = Card(key)
    card.looking.set_zooms(scene.zooms)
    card.show_figure(scene.figures[key])
    card.light(scene.lit)
    card.show()
    return card


def _arrangements(count: int, room: QRectF) -> Iterator[list[QRectF]]:
    """In one full row, in two, and so on."""
    for n_rows in range(1, count + 1):
        height, areas = (room.height() + _GAP) / n_rows, []
        for row, own in enumerate(np.array_split(range(count), n_rows)):
            width, top = (room.width() + _GAP) / len(own), room.top() + row * height
            lefts = (room.left() + column * width for column in range(len(own)))
            areas += [QRectF(left, top, width - _GAP, height - _GAP) for left in lefts]
        yield areas


def _zoom(area: QRectF, least: QSize) -> float:
    return min(area.width() / least.width(), area.height() / least.height())


def _least_zoom(areas: Sequence[QRectF]) -> float:
    return min(_zoom(area, _ROOMY) for area in areas)


def _title_zoom(card: Card, area: QRectF) -> float:
    """The most that leaves the title whole."""
    return area.width() / (card.title.fontMetrics().horizontalAdvance(card.title.text()) + 36)


def _paint_zoomed(painter: QPainter, widget: QWidget, area: QRectF, zoom: float) -> None:
    with zoomed(painter, area, zoom) as inner:
        widget.setFixedSize(inner.size().toSize())
        QApplication.processEvents()
        paint_widget(painter, widget, QPoint())
    widget.setMinimumSize(0, 0)
    widget.setMaximumSize(QWIDGETSIZE_MAX, QWIDGETSIZE_MAX)
