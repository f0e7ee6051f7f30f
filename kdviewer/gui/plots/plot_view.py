"""Draws a `Plot` with pyqtgraph, into items that are made once and reused."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QPainter, QPen, QPolygonF, QResizeEvent
from PyQt6.QtWidgets import QGraphicsPolygonItem

from kdviewer.figures.elements import LINE_STYLES, Axis, Plot, Series, Values
from kdviewer.figures.zoom import Zoom
from kdviewer.gui.plots import axes
from kdviewer.gui.plots.colors import to_rgba
from kdviewer.gui.plots.legend import GHOST_OPACITY, series_pen
from kdviewer.gui.plots.looking import Looking, Navigator, Viewport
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

    def __init__(self, key: str, looking: Looking) -> None:
        self._key, self._looking = key, looking
        self._figure = Plot("", Axis(), Axis())
        self.frame: PlotFrame | None = None
        super().__init__()
        self._marked: tuple[float, float] | None = None  # The point or cell under the pointer
        self._is_marked = False
        self._zoom: Zoom | None = None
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
        Navigator(looking, self._viewport_at, self, self.viewport())
        looking.zoomed.connect(self._follow_zoom)
        looking.hovered.connect(self._follow_hover)

    @property
    def scenes(self) -> set[str]:
        return {self._scene}

    @property
    def _scene(self) -> str:
        """With other axes, a plot starts with no zoom."""
        figure = self._figure
        return f"{self._key}: {'log ' * figure.y.log}{figure.y.label}, {figure.x.label}"

    def show_figure(self, figure: Plot) -> None:
        self._figure = figure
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
        any_lit = self._link and any(series.link == self._link for series in figure.series)
        for series in sorted(figure.series, key=lambda series: not series.faint):
            if series.faint:
                self._draw_series(series, GHOST_OPACITY)
            elif any_lit and series.link == self._link:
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
            self.show_figure(self._figure)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.frame:
            self.show_figure(self._figure)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, theme().color("surface"))
        if self.frame and not self._figure.diagram:
            self.frame.paint(painter)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        figure, look = self._figure, theme()
        painter.setFont(look.font(11))
        for note in figure.notes:
            x, y = axes.to_view(figure.x, [note.x])[0], axes.to_view(figure.y, [note.y])[0]
            if self._zoom and not self.box.viewRect().contains(x, y):
                continue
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
        self._draw_marker(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._figure.pointer:
            self._gesture = object()
            self.leaveEvent(event)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))
        figure = self._figure
        if self._gesture and figure.pointer:
            x, y = axes.from_view(figure.x, place.x()), axes.from_view(figure.y, place.y())
            self.pointed.emit(figure.pointer(x, y), self._gesture)
        elif self.box.viewRect().contains(place) and (nearest := self._nearest(place)):
            self._marked, text = nearest
            self._looking.set_hover((self._axis, *self._marked))
            self.hovered.emit(text)
        else:
            self.leaveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._gesture = None

    def leaveEvent(self, event: QEvent) -> None:
        self._looking.set_hover(None)
        self.hovered.emit("")

    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QEvent) -> None:
        event.ignore()

    @property
    def _axis(self) -> str:
        """Plots of curves along one axis mark the same place on it."""
        has_curves = any(s.style in LINE_STYLES and len(s.x) > 2 for s in self._figure.series)
        return f"Along {self._figure.x.label}" if has_curves else self._scene

    def _viewport_at(self, point: QPointF | None) -> Viewport | None:
        frame, takes_drags = self.frame, self._figure.pointer is not None
        if frame and (point is None or frame.area.contains(point)):
            return Viewport(self._scene, frame.area, frame.whole, frame.from_top, takes_drags)
        return None

    def _follow_zoom(self) -> None:
        if self._zoom != self._looking.zooms.get(self._scene):
            self.show_figure(self._figure)

    def _follow_hover(self) -> None:
        hover, was_marked = self._looking.hover, self._is_marked
        self._is_marked = hover is not None and hover[0] == self._axis
        if hover is None or hover[1:] != self._marked:
            self._marked = None
        if was_marked or self._is_marked:
            self.viewport().update()

    def _draw_marker(self, painter: QPainter) -> None:
        if not (self._is_marked and (hover := self._looking.hover) and self.frame):
            return
        look, area = theme(), self.frame.area
        point = self.box.mapViewToScene(QPointF(*hover[1:]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._axis != self._scene and area.left() <= point.x() <= area.right():
            painter.setPen(look.color("ink", 0.3))
            painter.drawLine(QLineF(point.x(), area.top(), point.x(), area.bottom()))
        if self._marked and area.adjusted(-1, -1, 1, 1).contains(point):
            radius = look.size(11 if self._figure.heat else 5)
            for color, width in ("surface", 4), ("ink", 1.6):
                painter.setPen(QPen(look.color(color), width))
                painter.drawEllipse(point, radius, radius)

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
            beams.setOpts(x0=0, x1=x, y=y, height=0.62 * series.weight, brush=color)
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
            whiskers.setData(x.repeat(2), ends, pen=pen, antialias=True, connect="pairs")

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
        self._zoom = self._looking.zooms.get(self._scene)
        frame = fit_frame(self._figure, self._zoom, QRectF(self.rect()))
        if frame != self.frame:
            self.frame = frame
            self.box.setGeometry(frame.area)
            self.box.invertY(frame.from_top)
            self.box.setRange(xRange=frame.x.range, yRange=frame.y.range, padding=0)
        self.viewport().update()

    def _nearest(self, place: QPointF) -> tuple[tuple[float, float], str] | None:
        """A heat map's cell, or the nearest point of any series, with its value in words."""
        figure = self._figure
        if figure.heat:
            last = np.array(figure.heat.values.shape) - 1
            row, col = np.clip(np.rint([place.y(), place.x()]), 0, last).astype(int).tolist()
            names = dict(figure.y.ticks).get(row, row), dict(figure.x.ticks).get(col, col)
            value = figure.heat.values[row, col]
            return None if np.isnan(value) else ((col, row), f"{names[0]}, {names[1]}: {value:.3g}")
        best, found = np.inf, None
        pixel_x, pixel_y = self.box.viewPixelSize()
        for series in figure.series:
            x, y = self._placed(series)
            # A bar is as near as its middle line.
            across = (x - place.x()) / pixel_x * (series.style != "beams")
            down = (y - place.y()) / pixel_y * (series.style != "bars")
            distances = np.fmin(np.hypot(across, down), np.inf)
            if len(x) and distances.min() < best:
                best, index = distances.min(), distances.argmin()
                at = dict(figure.x.ticks).get(series.x[index], f"{series.x[index]:.4g}")
                value = f"{series.y[index]:.3g}"
                if series.style == "beams":
                    at, value = dict(figure.y.ticks).get(round(y[index]), ""), f"{x[index]:.3g}"
                name = series.label or "Pinned" * series.faint
                found = (float(x[index]), float(y[index])), f"{name} ({at}, {value})".strip()
        return found
