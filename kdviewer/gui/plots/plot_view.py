"""Draws a `Plot` with pyqtgraph, into items that are made once and reused."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QPainter, QPen, QPolygonF, QResizeEvent
from PyQt6.QtWidgets import QGraphicsPolygonItem

from kdviewer.figures.elements import LINE_STYLES, Axis, Plot, Series, Values
from kdviewer.gui.plots import axes
from kdviewer.gui.plots.colors import to_rgba
from kdviewer.gui.plots.legend import GHOST_OPACITY, series_pen
from kdviewer.gui.plots.plot_frame import PlotFrame, fit_frame
from kdviewer.gui.theme import theme

_UNLIT_OPACITY = 0.25
_BAND_OPACITY = 0.18
_CELL_OUTLINE = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2


class _FillsView:
    """An item as large as its view. Measuring it to the pixel would take longer than drawing it."""

    def boundingRect(self: Any) -> QRectF:
        view = self.getViewBox()
        return view.viewRect() if isinstance(view, pg.ViewBox) else QRectF()


class _Curve(_FillsView, pg.PlotCurveItem):  # type: ignore[misc]
    pass


class _Points(_FillsView, pg.ScatterPlotItem):  # type: ignore[misc]
    pass


class _Bars(_FillsView, pg.BarGraphItem):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(x=[], height=[], width=1)


class _Beams(_FillsView, pg.BarGraphItem):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(x0=0, x1=[], y=[], height=1)


class PlotView(pg.GraphicsView):  # type: ignore[misc]
    pointed = pyqtSignal(object, object)  # The changes, and the gesture that they belong to
    hovered = pyqtSignal(str)

    def __init__(self) -> None:
        self._figure = Plot("", Axis(), Axis())
        self._frame: PlotFrame | None = None
        super().__init__()
        self._ghosts: Sequence[Series] = ()
        self._link = ""
        self._gesture: object = None
        self._pools: dict[Callable[[], Any], list[Any]] = defaultdict(list)
        self._used: dict[Callable[[], Any], int] = defaultdict(int)
        self.box = pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.addItem(self.box)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # A cached background exports as pixels.
        # One update for each figure is asked for by hand; Qt would add a second.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_figure(self, figure: Plot, ghosts: Sequence[Series] = ()) -> None:
        self._figure, self._ghosts = figure, ghosts
        self._used.clear()
        self._fit_frame()
        if figure.heat:
            rgba = to_rgba(figure.heat.values, figure.heat.scale)
            cells = self._take(pg.ImageItem, -1)
            cells.setImage(rgba, axisOrder="row-major", levels=(0, 255), autoLevels=False)
            cells.setRect(QRectF(-0.5, -0.5, rgba.shape[1], rgba.shape[0]))
            if figure.heat.marked:
                y, x = (figure.heat.marked + _CELL_OUTLINE).T
                self._draw_series(Series("", x, y, "a", weight=1.4), 1.0)
        for ghost in ghosts:
            self._draw_series(ghost, GHOST_OPACITY)
        any_lit = self._link and any(series.link == self._link for series in figure.series)
        for series in figure.series:
            if any_lit and series.link == self._link:
                self._draw_series(replace(series, weight=1.6 * series.weight), 1.0)
            else:
                self._draw_series(series, _UNLIT_OPACITY if any_lit else 1.0)
        self._draw_guide()
        for make, pool in self._pools.items():
            for item in pool[self._used[make] :]:
                item.hide()
        shapes = Qt.CursorShape
        shape = shapes.PointingHandCursor if figure.guide is None else shapes.SizeHorCursor
        self.viewport().setCursor(shape if figure.pointer else shapes.ArrowCursor)

    def light(self, link: str) -> None:
        if link != self._link:
            self._link = link
            self.show_figure(self._figure, self._ghosts)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._frame:
            self.show_figure(self._figure, self._ghosts)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, theme().color("surface"))
        if self._frame and not self._figure.diagram:
            self._frame.paint(painter)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        figure, look = self._figure, theme()
        painter.setFont(look.font(11))
        for note in figure.notes:
            x, y = axes.to_view(figure.x, [note.x])[0], axes.to_view(figure.y, [note.y])[0]
            room = QRectF(0, 0, self.width(), look.size(16))
            room.moveCenter(self.box.mapViewToScene(QPointF(x, y)))
            if figure.heat:
                cell = figure.heat.values[None, None, round(note.y), round(note.x)]
                is_light = to_rgba(cell, figure.heat.scale)[0, 0, 1] > 140
                painter.setPen(Qt.GlobalColor.black if is_light else Qt.GlobalColor.white)
            elif note.beside:
                room.translate(painter.fontMetrics().horizontalAdvance(note.text) / 2 + 6, 0)
                painter.setPen(look.color("ink"))
            else:
                room.translate(0, -room.height() / 2)
                painter.setPen(look.color("ink"))
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter, note.text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._figure.pointer:
            self._gesture = object()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))
        figure = self._figure
        if self._gesture and figure.pointer:
            x, y = axes.from_view(figure.x, place.x()), axes.from_view(figure.y, place.y())
            self.pointed.emit(figure.pointer(x, y), self._gesture)
        else:
            self.hovered.emit(self._reading(place) if self.box.viewRect().contains(place) else "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._gesture = None

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit("")

    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()

    def _take(self, make: Callable[[], Any], depth: int = 0) -> Any:
        pool, index = self._pools[make], self._used[make]
        if index == len(pool):
            pool.append(make())
            self.box.addItem(pool[-1], ignoreBounds=True)
        self._used[make] += 1
        pool[index].setZValue(depth)
        pool[index].show()
        return pool[index]

    def _placed(self, series: Series) -> tuple[Values, Values]:
        return axes.to_view(self._figure.x, series.x), axes.to_view(self._figure.y, series.y)

    def _cosmetic(self, pen: QPen) -> QPen:
        pen.setCosmetic(True)
        pen.setWidthF(pen.widthF() * self.devicePixelRatioF())  # Such pens count device pixels.
        return pen

    def _draw_series(self, series: Series, opacity: float) -> None:
        (x, y), look = self._placed(series), theme()
        color = look.color(series.color, opacity)
        if series.style in LINE_STYLES:
            pen = self._cosmetic(series_pen(series, opacity))
            self._take(_Curve).setData(x, y, pen=pen, antialias=True, connect="finite")
        elif series.style == "bars":
            floor = self.box.viewRange()[1][0] if self._figure.y.log else 0
            bars = self._take(_Bars)
            bars.setOpts(pen=self._cosmetic(QPen(color, 1)))  # However many, each stays visible.
            bars.setOpts(x=x, y0=floor, y1=y, height=None, width=0.7 * series.weight, brush=color)
        elif series.style == "beams":
            beams = self._take(_Beams)
            beams.setOpts(pen=self._cosmetic(QPen(color, 1)))
            beams.setOpts(x0=0, x1=x, y=y, height=0.62, brush=color)
        else:
            ring = series.style == "rings"
            self._take(_Points, 2).setData(
                x,
                y,
                size=look.size(7 * series.weight),
                pen=self._cosmetic(QPen(color, 2)) if ring else None,
                brush=None if ring else color,
                antialias=True,
            )
        if series.interval is not None and series.shaded:
            low, high = axes.to_view(self._figure.y, series.interval)
            band = self._take(QGraphicsPolygonItem, -1)
            band.setPolygon(QPolygonF(map(QPointF, np.r_[x, x[::-1]], np.r_[low, high[::-1]])))
            band.setPen(QPen(Qt.PenStyle.NoPen))
            band.setBrush(look.color(series.color, _BAND_OPACITY * opacity))
        elif series.interval is not None:
            ends = axes.to_view(self._figure.y, series.interval.T.ravel())
            pen = self._cosmetic(
                QPen(look.color("ink", 0.6) if series.style == "bars" else color, 1.2)
            )
            whiskers = self._take(_Curve, 1)
            whiskers.setData(x.repeat(2), ends, pen=pen, connect="pairs")

    def _draw_guide(self) -> None:
        if self._figure.guide is not None:
            look, (low, high) = theme(), self.box.viewRange()[1]
            x = axes.to_view(self._figure.x, [self._figure.guide] * 2)
            pen = self._cosmetic(QPen(look.color("accent"), 1.2 * look.scale))
            self._take(_Curve, 1).setData(x, np.array([low, high]), pen=pen, connect="all")
            if self._figure.pointer:
                grip = self._take(_Points, 2)
                grip.setData(
                    x[:1],
                    [high],
                    size=look.size(16),
                    symbol="d",
                    pen=None,
                    brush=look.color("accent"),
                )

    def _fit_frame(self) -> None:
        frame = fit_frame(self._figure, self._ghosts, QRectF(self.rect()))
        if frame != self._frame:
            self._frame = frame
            self.box.setGeometry(frame.area)
            self.box.invertY(frame.from_top)
            self.box.setRange(xRange=frame.x.range, yRange=frame.y.range, padding=0)
        self.viewport().update()

    def _reading(self, place: QPointF) -> str:
        """The value under the pointer: a heat map's cell, or the nearest point of any series."""
        figure = self._figure
        if figure.heat:
            last = np.array(figure.heat.values.shape) - 1
            row, col = np.clip(np.rint([place.y(), place.x()]), 0, last).astype(int)
            names = dict(figure.y.ticks).get(row, row), dict(figure.x.ticks).get(col, col)
            return f"{names[0]}, {names[1]}: {figure.heat.values[row, col]:.3g}"
        best, text = np.inf, ""
        pixel_x, pixel_y = self.box.viewPixelSize()
        for series in figure.series:
            x, y = self._placed(series)
            distances = np.fmin(
                np.hypot((x - place.x()) / pixel_x, (y - place.y()) / pixel_y), np.inf
            )
            if len(x) and distances.min() < best:
                best, index = distances.min(), distances.argmin()
                at = dict(figure.x.ticks).get(series.x[index], f"{series.x[index]:.4g}")
                text = f"{series.label} ({at}, {series.y[index]:.3g})".strip()
        return text
