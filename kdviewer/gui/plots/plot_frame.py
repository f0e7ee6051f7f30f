"""A plot's grid, ticks and axis labels.

They are painted directly: pyqtgraph's axes take several times as long to follow a drag, and
their labels export in the wrong font.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from PyQt6.QtCore import QLineF, QRectF, Qt
from PyQt6.QtGui import QFontMetrics, QPainter

from kdviewer.figures.elements import Axis, Plot
from kdviewer.figures.zoom import Zoom
from kdviewer.gui.plots import axes
from kdviewer.gui.theme import theme

_LONGEST_TICK = 130  # Pixels


class Label(NamedTuple):
    text: str
    room: QRectF  # A longer text is cut.
    flags: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True)
class Ruler:
    label: str
    range: tuple[float, float]
    ticks: list[tuple[float, str]]

    def shares(self) -> list[tuple[float, str]]:
        """The ticks, placed from 0 to 1 along the axis."""
        low, high = self.range
        return [
            ((at - low) / (high - low), text)
            for at, text in self.ticks
            if low - 1e-9 <= at <= high + 1e-9
        ]

    def thinned(self, length: float, sizes: list[float]) -> "Ruler":
        """With ticks left out at even steps, until their labels of these sizes are apart."""
        low, high = self.range
        placed = [
            ((at - low) / (high - low) * length, size)
            for (at, _), size in zip(self.ticks, sizes, strict=True)
        ]
        for step in range(1, len(placed)):
            pairs = zip(placed[::step], placed[step::step], strict=False)
            if all(abs(b - a) >= (first + second) / 2 for (a, first), (b, second) in pairs):
                return replace(self, ticks=self.ticks[::step])
        return replace(self, ticks=self.ticks[:1])


@dataclass(frozen=True)
class PlotFrame:
    area: QRectF  # Where the data goes
    x: Ruler
    y: Ruler
    from_top: bool
    whole: Zoom  # The ranges with no zoom
    width: float  # Of the view

    @property
    def columns(self) -> list[tuple[int, str]]:
        return [(round(self.area.left() + at * self.area.width()), t) for at, t in self.x.shares()]

    @property
    def rows(self) -> list[tuple[int, str]]:
        top, height = self.area.top(), self.area.height()
        return [
            (round(top + (at if self.from_top else 1 - at) * height), t)
            for at, t in self.y.shares()
        ]

    def labels(self) -> list[Label]:
        """The ticks' labels and the x axis's."""
        area, line, metrics = self.area, theme().size(15), QFontMetrics(theme().font(11))
        labels, top = [], area.bottom() + line / 3
        for x, text in self.columns:
            width = min(metrics.horizontalAdvance(text) + 2, theme().size(_LONGEST_TICK))
            left = max(0, min(x - width / 2, self.width - width))
            labels.append(Label(text, QRectF(left, top, width, line)))
        left, right = (
            line * bool(self.y.label),
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
        )
        for y, text in self.rows:
            room = QRectF(left, y - line * 0.3, area.left() - left - 4, line * 0.6)
            labels.append(Label(text, room, right))
        reach = min(area.center().x(), self.width - area.center().x())
        return [
            *labels,
            Label(self.x.label, QRectF(area.center().x() - reach, top + line, 2 * reach, line)),
        ]

    def y_label(self) -> Label:
        """In coordinates that are turned a quarter to the left."""
        reach = self.area.center().y()
        return Label(self.y.label, QRectF(-2 * reach, 0, 2 * reach, theme().size(15)))

    def paint(self, painter: QPainter) -> None:
        look, area = theme(), self.area

        def write(text: str, room: QRectF, flags: Qt.AlignmentFlag) -> None:
            elide = Qt.TextElideMode.ElideRight
            text = painter.fontMetrics().elidedText(text, elide, int(room.width()))
            painter.drawText(room, flags | Qt.TextFlag.TextDontClip, text)

        painter.save()
        painter.setPen(look.color("grid"))
        painter.drawLines([QLineF(x, area.top(), x, area.bottom()) for x, _ in self.columns])
        painter.drawLines([QLineF(area.left(), y, area.right(), y) for y, _ in self.rows])
        painter.setPen(look.color("border"))
        painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
        painter.setPen(look.color("muted"))
        painter.setFont(look.font(11))
        for label in self.labels():
            write(*label)
        painter.rotate(-90)
        write(*self.y_label())
        painter.restore()


def fit_frame(plot: Plot, zoom: Zoom | None, room: QRectF) -> PlotFrame:
    size, whole, metrics = theme().size, _whole(plot), QFontMetrics(theme().font(11))
    view = zoom.inside(whole) if zoom else whole
    styles = {series.style for series in plot.series}

    def ruler(axis: Axis, low: float, high: float, most: int, has_names: bool) -> Ruler:
        """Zooming in brings new numbers between the given ticks, but no new names."""
        own = replace(axis, ticks=()) if zoom and not (has_names or plot.heat) else axis
        return Ruler(axis.label, (low, high), axes.ticks(own, low, high, most))

    height = room.height() - size(42)
    y = ruler(plot.y, *view[2:], int(height + size(20)) // size(26), "beams" in styles)
    y = y.thinned(height, [size(12)] * len(y.ticks))
    widest = max([size(20), *(metrics.horizontalAdvance(text) + 2 for _, text in y.ticks)])
    left = min(widest, size(_LONGEST_TICK), room.width() // 2.5) + size(15) * bool(y.label) + 5
    area = room.adjusted(left, size(7), -size(14), -size(35))
    if plot.diagram:
        side = min(room.width(), room.height())
        area = QRectF((room.width() - side) / 2, (room.height() - side) / 2, side, side)
    x = ruler(plot.x, *view[:2], int(area.width()) // size(38), "bars" in styles)
    widths = (min(metrics.horizontalAdvance(text), size(_LONGEST_TICK)) for _, text in x.ticks)
    x = x.thinned(area.width(), [width + size(4) for width in widths])
    return PlotFrame(area, x, y, plot.heat is not None, whole, room.width())


def _whole(plot: Plot) -> Zoom:
    if plot.heat:
        rows, cols = plot.heat.values.shape
        return Zoom(-0.5, cols - 0.5, -0.5, rows - 0.5)
    xs, ys = [], []
    for series in plot.series:
        xs.append(axes.to_view(plot.x, series.x))
        ends = series.y if series.interval is None else series.interval.ravel()
        ys.append(axes.to_view(plot.y, ends))
        if series.style == "bars":
            xs += [xs[-1] - 0.5, xs[-1] + 0.5]
            ys += [axes.to_view(plot.y, [0]), axes.to_view(plot.y, 1.1 * series.y)]
    return Zoom(*axes.view_range(plot.x, xs), *axes.view_range(plot.y, ys))
