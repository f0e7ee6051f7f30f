"""The stages' cards laid out as a map, with lanes for the two routes and arrows between them."""

from collections.abc import Iterator, Sequence

from PyQt6.QtCore import QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF

from kdviewer.gui.plots.figure_grid import FigureGrid
from kdviewer.gui.theme import theme
from kdviewer.pages.start.stops import ARROWS, ROUTES, STOPS

_GAPS = 0.16, 0.32, 0.16, 0.32  # After each column, in card widths. Forks need more room.
_LANE_TITLE, _PADDING = 26, 8
_TEXT_HEIGHT = 58  # A card is this much higher than wide, for its title and its line.


class MapGrid(FigureGrid):
    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.is_whole:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for route in range(len(ROUTES)):
                self._paint_lane(painter, route)
            for start, end in ARROWS:
                self._paint_arrow(painter, start, end)

    def _places(self) -> Iterator[tuple[Sequence[str], QRect]]:
        self.update()
        if not self.is_whole:
            yield from super()._places()
            return
        title, padding, text = map(theme().size, (_LANE_TITLE, _PADDING, _TEXT_HEIGHT))
        width = self.width() / (len(_GAPS) + 1 + sum(_GAPS))
        height = min(width + text, (self.height() - padding) / 2 - title - padding)
        pitch = title + height + 2 * padding
        first = (self.height() + padding) / 2 - pitch + title
        for key, stop in STOPS.items():
            left = width * (stop.column + sum(_GAPS[: stop.column]))
            top = first + pitch * (0.5 if stop.route is None else stop.route)
            yield [key], QRectF(left, top, width, height).toRect()

    def _paint_lane(self, painter: QPainter, route: int) -> None:
        (name, color), look = ROUTES[route], theme()
        first, last = (self.cards[key].geometry() for key in STOPS if STOPS[key].route == route)
        title, padding = look.size(_LANE_TITLE), look.size(_PADDING)
        lane = QRectF(first.united(last).adjusted(-padding, -title, padding, padding))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(look.color(color, 0.13))
        painter.drawRoundedRect(lane, 12, 12)
        lane.setHeight(title)
        painter.setPen(look.color(color))
        painter.setFont(look.font(13, bold=True))
        painter.drawText(lane, Qt.AlignmentFlag.AlignCenter, name)

    def _paint_arrow(self, painter: QPainter, start: str, end: str) -> None:
        routes = [STOPS[key].route for key in (start, end)]
        color = theme().color(next((ROUTES[r][1] for r in routes if r is not None), "muted"))
        source, target = (QRectF(self.cards[key].geometry()) for key in (start, end))
        head = theme().size(7)
        # The two arrows of a fork keep apart at the card that they share.
        apart = (target.center().y() - source.center().y()) * 0.12
        tail = QPointF(source.right() + 2, source.center().y() + apart * (routes[0] is None))
        tip = QPointF(target.left() - 2, target.center().y() - apart * (routes[1] is None))
        neck = tip - QPointF(head, 0)
        bend = QPointF((neck.x() - tail.x()) * 0.8, 0)
        path = QPainterPath(tail)
        path.cubicTo(tail + bend, neck - bend, neck)
        painter.strokePath(path, QPen(color, 2 * theme().scale))
        wing = QPointF(0, head * 0.7)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawPolygon(QPolygonF([tip, neck + wing, neck - wing]))
