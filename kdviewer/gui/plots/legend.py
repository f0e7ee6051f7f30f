"""A legend above its plot, where it covers no data."""

from collections.abc import Sequence

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QFontMetrics, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import LINE_STYLES, Series
from kdviewer.gui.theme import theme

GHOST_OPACITY = 0.35
_DASHES = {"dash": (3.5, 2), "dot": (1, 1.5), "dashdot": (5, 1.5, 1, 1.5)}


def series_pen(series: Series, opacity: float = 1.0, boost: float = 1.0) -> QPen:
    width = 1.8 * series.weight * boost * theme().scale
    pen = QPen(theme().color(series.color, opacity), width, cap=Qt.PenCapStyle.FlatCap)
    if series.style in _DASHES:
        pen.setDashPattern(_DASHES[series.style])
    return pen


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Series] = []
        self._looks: object = None

    def show_series(self, series: Sequence[Series]) -> None:
        self._entries = [each for each in series if each.label]
        looks = theme(), [(s.label, s.color, s.style) for s in self._entries]
        if looks != self._looks:
            self._looks = looks
            self._fit()
            self.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look = theme()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(look.font(11))
            for series, area in zip(self._entries, self._areas(), strict=True):
                opacity = GHOST_OPACITY if series.faint else 1.0
                middle = QPointF(area.left() + look.size(9), area.center().y())
                if series.style in LINE_STYLES:
                    reach = QPointF(look.size(9), 0)
                    painter.setPen(series_pen(series, opacity))
                    painter.drawLine(QLineF(middle - reach, middle + reach))
                else:
                    color = look.color(series.color, opacity)
                    painter.setPen(QPen(color, 1.5))
                    painter.setBrush(look.color("surface") if series.style == "rings" else color)
                    painter.drawEllipse(middle, look.size(3), look.size(3))
                painter.setPen(look.color("muted"))
                room = area.adjusted(look.size(22), 0, 0, 0)
                elide = Qt.TextElideMode.ElideRight
                text = painter.fontMetrics().elidedText(series.label, elide, int(room.width()))
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)

    def _fit(self) -> None:
        self.setFixedHeight(int(max((area.bottom() for area in self._areas()), default=0)))

    def _areas(self) -> list[QRectF]:
        size, metrics = theme().size, QFontMetrics(theme().font(11))
        areas, x, y = [], 0, 0
        for series in self._entries:
            width = min(size(24) + metrics.horizontalAdvance(series.label), self.width())
            if x and x + width > self.width():
                x, y = 0, y + size(15)
            areas.append(QRectF(x, y, width, size(15)))
            x += width + size(10)
        return areas
