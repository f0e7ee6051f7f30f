"""A scene's figures and equation, drawn to fit a part of a page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil

import numpy as np
from PyQt6.QtCore import QPoint, QRectF, QSize
from PyQt6.QtGui import QPainter, QPen
from PyQt6.QtWidgets import QWIDGETSIZE_MAX, QApplication, QWidget

from kdviewer.figures.typeset import typeset
from kdviewer.gui.handouts.scenes import Scene
from kdviewer.gui.plots.card import Card
from kdviewer.gui.plots.equation import equation_areas, paint_piece
from kdviewer.gui.plots.painting import paint_widget
from kdviewer.gui.theme import theme
from kdviewer.pages.page import Term

_GAP = 10
_ROOMY = QSize(290, 210)  # A card this large has room for its title, legend and axes.
_MAP = QSize(960, 420)
_TABLE = QSize(460, 210)


def paint_figures(painter: QPainter, scene: Scene, room: QRectF, most_zoom: float) -> None:
    """Type and lines are enlarged as far as the cards stay roomy."""
    if scene.widget and scene.figures:
        share = QRectF(room)
        share.setWidth(0.42 * room.width())
        _paint_zoomed(painter, scene.widget, share, min(most_zoom, _zoom(share, _TABLE)))
        room = room.adjusted(share.width() + _GAP, 0, 0, 0)
    elif scene.widget:
        _paint_zoomed(painter, scene.widget, room, min(most_zoom, _zoom(room, _MAP)))
    if not scene.figures:
        return
    areas = max(_arrangements(len(scene.figures), room), key=_least_zoom)
    for (key, figure), area in zip(scene.figures.items(), areas, strict=True):
        card = Card(key)  # A new one holds no figure but this.
        card.looking.set_zooms(scene.zooms)
        card.show_figure(figure)
        card.light(scene.lit)
        card.show()
        _paint_zoomed(
            painter, card, area, min(most_zoom, _least_zoom(areas), _title_zoom(card, area))
        )
        card.hide()
        card.deleteLater()
        if key == scene.lit and len(areas) > 1:
            painter.setPen(QPen(theme().color("accent"), 2.5))
            painter.drawRoundedRect(area, 10, 10)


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


def _arrangements(count: int, room: QRectF) -> Iterator[list[QRectF]]:
    """In one full row, in two, and so on."""
    for n_rows in range(1, ceil(count / 2) + 2 if count > 1 else 2):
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
