"""An equation's typeset pieces, side by side."""

from collections.abc import Sequence

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter
from PyQt6.QtSvg import QSvgRenderer

from kdviewer.figures.typeset import INK, Typeset
from kdviewer.gui.theme import theme
from kdviewer.pages.page import Term

_SPACE = 3


def equation_areas(pieces: Sequence[Typeset], room: QRectF) -> list[QRectF]:
    """The pieces on one baseline, shrunk if they would not fit."""
    if not pieces:
        return []
    ascent, descent = max(p.ascent for p in pieces), max(p.descent for p in pieces)
    width = sum(piece.width + _SPACE for piece in pieces)
    zoom = min(theme().scale, room.width() / width, room.height() / (ascent + descent))
    x, baseline = room.left() + _SPACE / 2, room.center().y() + zoom * (ascent - descent) / 2
    areas = []
    for piece in pieces:
        height = piece.ascent + piece.descent
        areas.append(QRectF(x, baseline - zoom * piece.ascent, zoom * piece.width, zoom * height))
        x += zoom * (piece.width + _SPACE)
    return areas


def paint_piece(painter: QPainter, term: Term, piece: Typeset, area: QRectF) -> None:
    svg = piece.svg.replace(INK, theme().colors["accent" if term.is_value else "ink"])
    # In a PDF, Qt outlines even shapes that have no stroke, which would make the type bold.
    svg = svg.replace("<svg ", '<svg stroke-width="0.001" ', 1)
    QSvgRenderer(svg.encode()).render(painter, area)
