"""A plot's grid, ticks and axis labels.

They are painted directly: pyqtgraph's axes take several times as long to follow a drag, and
their labels export in the wrong font.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QLineF, QRectF, Qt
from PyQt6.QtGui import QFontMetrics, QPainter

from kdviewer.figures.elements import Plot, Series
from kdviewer.gui.plots import axes
from kdviewer.gui.theme import theme

_LONGEST_TICK = 110  # Pixels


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


@dataclass(frozen=True)
class PlotFrame:
    area: QRectF  # Where the data goes
    x: Ruler
    y: Ruler
    from_top: bool

    def paint(self, painter: QPainter) -> None:
        look, area, align = theme(), self.area, Qt.AlignmentFlag
        line = look.size(15)
        columns = [
            (round(area.left() + share * area.width()), text) for share, text in self.x.shares()
        ]
        rows = [
            (round(area.top() + (share if self.from_top else 1 - share) * area.height()), text)
            for share, text in self.y.shares()
        ]
        painter.save()
        painter.setPen(look.color("grid"))
        painter.drawLines([QLineF(x, area.top(), x, area.bottom()) for x, _ in columns])
        painter.drawLines([QLineF(area.left(), y, area.right(), y) for y, _ in rows])
        painter.setPen(look.color("border"))
        painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
        painter.setPen(look.color("muted"))
        painter.setFont(look.font(11))

        def write(room: QRectF, text: str, flags: Qt.AlignmentFlag = align.AlignHCenter) -> None:
            text = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, int(room.width())
            )
            painter.drawText(room, flags | align.AlignVCenter, text)

        width = max(area.width() / max(len(columns), 1) - 2, look.size(30))
        for x, text in columns:
            write(QRectF(x - width / 2, area.bottom() + 3, width, line), text)
        for y, text in rows:
            write(QRectF(line, y - line / 2, area.left() - line - 4, line), text, align.AlignRight)
        write(
            QRectF(area.left() - line, area.bottom() + 3 + line, area.width() + 2 * line, line),
            self.x.label,
        )
        painter.rotate(-90)
        write(QRectF(-area.bottom() - line / 2, 0, area.height() + line, line), self.y.label)
        painter.restore()


def fit_frame(plot: Plot, ghosts: Sequence[Series], whole: QRectF) -> PlotFrame:
    size, xs, ys = theme().size, [], []
    for series in (*plot.series, *ghosts):
        xs.append(axes.to_view(plot.x, series.x))
        ys.append(
            axes.to_view(plot.y, series.y if series.interval is None else series.interval.ravel())
        )
        if series.style == "bars":
            xs += [xs[-1] - 0.5, xs[-1] + 0.5]
            ys += [axes.to_view(plot.y, [0]), axes.to_view(plot.y, 1.1 * series.y)]
    x_range, y_range = axes.view_range(plot.x, xs), axes.view_range(plot.y, ys)
    if plot.heat:
        y_range, x_range = ((-0.5, count - 0.5) for count in plot.heat.values.shape)
    y = Ruler(
        plot.y.label,
        y_range,
        axes.ticks(plot.y, *y_range, int(whole.height() - size(20)) // size(26)),
    )
    metrics = QFontMetrics(theme().font(11))
    widest = max([size(20), *(metrics.horizontalAdvance(text) + 2 for _, text in y.ticks)])
    left = min(widest, size(_LONGEST_TICK), whole.width() // 3) + size(15) + 5
    area = whole.adjusted(left, size(7), -size(14), -size(33))
    if plot.diagram:
        side = min(whole.width(), whole.height())
        area = QRectF((whole.width() - side) / 2, (whole.height() - side) / 2, side, side)
    x = Ruler(plot.x.label, x_range, axes.ticks(plot.x, *x_range, int(area.width()) // size(38)))
    return PlotFrame(area, x, y, plot.heat is not None)
