"""Draws a `Plot` with pyqtgraph, into items that are made once and reused."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QFontMetrics, QMouseEvent, QPen, QResizeEvent

from kdviewer.figures.elements import LINE_STYLES, Axis, Plot, Series, Values
from kdviewer.gui.theme import theme
from kdviewer.gui.widgets import axes
from kdviewer.gui.widgets.colors import to_rgba
from kdviewer.gui.widgets.legend import GHOST_OPACITY, series_pen

_UNLIT_OPACITY = 0.25
_LONGEST_TICK = 110  # Pixels


class _AxisItem(pg.AxisItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        """Roomy, because pyqtgraph drops a tick's label at either end if it overhangs this."""
        return super().boundingRect().adjusted(-30, -10, 30, 10)


class PlotView(pg.GraphicsView):  # type: ignore[misc]
    pointed = pyqtSignal(object, object)  # The changes, and the gesture that they belong to
    hovered = pyqtSignal(str)

    def __init__(self) -> None:
        self._figure = Plot("", Axis(), Axis())
        self._ready = False
        super().__init__()
        self._ghosts: Sequence[Series] = ()
        self._link = ""
        self._gesture: object = None
        self._axes_shown: object = None
        self._pools: dict[Callable[[], Any], list[Any]] = defaultdict(list)
        self._used: dict[Callable[[], Any], int] = defaultdict(int)
        self.box = pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self._left, self._bottom = _AxisItem("left"), _AxisItem("bottom")
        self._layout = pg.GraphicsLayout()
        self._layout.setSpacing(0)
        for item, cell in (self._left, (0, 0)), (self.box, (0, 1)), (self._bottom, (1, 1)):
            self._layout.addItem(item, *cell)
        for axis in self._left, self._bottom:
            axis.enableAutoSIPrefix(False)
            axis.linkToView(self.box)
            axis.setZValue(-1000)
        self.setCentralItem(self._layout)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._ready = True

    def show_figure(self, figure: Plot, ghosts: Sequence[Series] = ()) -> None:
        self._figure, self._ghosts = figure, ghosts
        self._used.clear()
        self._draw_axes()
        if figure.heat:
            rgba = to_rgba(figure.heat.values, figure.heat.scale)
            cells = self._take(pg.ImageItem, -1)
            cells.setImage(rgba, axisOrder="row-major", levels=(0, 255), autoLevels=False)
            cells.setRect(QRectF(-0.5, -0.5, rgba.shape[1], rgba.shape[0]))
        for ghost in ghosts:
            self._draw_series(ghost, GHOST_OPACITY)
        any_lit = self._link and any(series.link == self._link for series in figure.series)
        for series in figure.series:
            if any_lit and series.link == self._link:
                self._draw_series(replace(series, weight=1.6 * series.weight), 1.0)
            else:
                self._draw_series(series, _UNLIT_OPACITY if any_lit else 1.0)
        self._draw_guide()
        self._draw_notes()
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
        if self._ready:
            self.show_figure(self._figure, self._ghosts)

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
            self._take(pg.PlotCurveItem).setData(x, y, pen=pen, antialias=True, connect="finite")
        elif series.style == "bars":
            floor = self.box.viewRange()[1][0] if self._figure.y.log else 0
            bars = self._take(_no_bars)
            bars.setOpts(x=x, y0=floor, y1=y, height=None, width=0.7 * series.weight, brush=color)
        else:
            ring = series.style == "rings"
            self._take(pg.ScatterPlotItem, 2).setData(
                x,
                y,
                size=look.size(7 * series.weight),
                pen=self._cosmetic(QPen(color, 2)) if ring else None,
                brush=None if ring else color,
                antialias=True,
            )
        if series.error is not None:
            ends = [
                axes.to_view(self._figure.y, series.y + sign * series.error) for sign in (-1, 1)
            ]
            pen = self._cosmetic(
                QPen(look.color("ink", 0.6) if series.style == "bars" else color, 1.2)
            )
            whiskers = self._take(pg.PlotCurveItem, 1)
            whiskers.setData(x.repeat(2), np.stack(ends, axis=1).ravel(), pen=pen, connect="pairs")

    def _draw_guide(self) -> None:
        if self._figure.guide is not None:
            look, (low, high) = theme(), self.box.viewRange()[1]
            x = axes.to_view(self._figure.x, [self._figure.guide] * 2)
            pen = self._cosmetic(QPen(look.color("accent"), 1.2 * look.scale))
            self._take(pg.PlotCurveItem, 1).setData(
                x, np.array([low, high]), pen=pen, connect="all"
            )
            if self._figure.pointer:
                grip = self._take(pg.ScatterPlotItem, 2)
                grip.setData(
                    x[:1],
                    [high],
                    size=look.size(16),
                    symbol="d",
                    pen=None,
                    brush=look.color("accent"),
                )

    def _draw_notes(self) -> None:
        figure, look = self._figure, theme()
        for note in figure.notes:
            color = look.color("ink")
            if figure.heat:
                cell = figure.heat.values[None, None, round(note.y), round(note.x)]
                is_light = to_rgba(cell, figure.heat.scale)[0, 0, 1] > 140
                color = pg.mkColor("#000" if is_light else "#fff")
            text = self._take(pg.TextItem, 3)
            text.setFont(look.font(11))
            text.setText(note.text, color)
            text.setAnchor((0.5, 0.5 if figure.heat else 0.9))
            text.setPos(axes.to_view(figure.x, [note.x])[0], axes.to_view(figure.y, [note.y])[0])

    def _draw_axes(self) -> None:
        figure, look = self._figure, theme()
        xs, ys = [], []
        for series in (*figure.series, *self._ghosts):
            spread = 0 if series.error is None else series.error
            xs.append(axes.to_view(figure.x, series.x))
            ys += [axes.to_view(figure.y, series.y + sign * spread) for sign in (-1, 1)]
            if series.style == "bars":
                xs += [xs[-1] - 0.5, xs[-1] + 0.5]
                ys += [axes.to_view(figure.y, [0]), axes.to_view(figure.y, 1.1 * series.y)]
        x_range, y_range = axes.view_range(figure.x, xs), axes.view_range(figure.y, ys)
        if figure.heat:
            y_range, x_range = ((-0.5, count - 0.5) for count in figure.heat.values.shape)
        shown = figure.x, figure.y, x_range, y_range, figure.diagram, look, self.size()
        if shown == self._axes_shown:
            return
        self._axes_shown = shown
        self.setBackground(look.color("surface"))
        self._layout.setContentsMargins(0, look.size(7), 0 if figure.diagram else look.size(14), 0)
        self.box.setAspectLocked(figure.diagram)
        self.box.invertY(figure.heat is not None)
        self.box.setRange(xRange=x_range, yRange=y_range, padding=0)

        metrics = QFontMetrics(look.font(11))
        x_ticks = axes.ticks(figure.x, *x_range, self.width() // look.size(48))
        y_ticks = axes.ticks(figure.y, *y_range, self.height() // look.size(30))
        rooms = self.width() // (len(x_ticks) + 1), look.size(_LONGEST_TICK)
        x_ticks, y_ticks = (
            [
                (at, metrics.elidedText(text, Qt.TextElideMode.ElideRight, room))
                for at, text in ticks
            ]
            if axis.ticks
            else ticks
            for axis, ticks, room in zip(
                (figure.x, figure.y), (x_ticks, y_ticks), rooms, strict=True
            )
        )
        for item, axis, ticks in (self._bottom, figure.x, x_ticks), (self._left, figure.y, y_ticks):
            item.setVisible(not figure.diagram)
            item.setPen(look.color("border"))
            item.setTickPen(look.color("grid"))
            item.setTextPen(look.color("muted"))
            item.setStyle(
                tickFont=look.font(11), tickTextOffset=4, hideOverlappingLabels=False, tickAlpha=255
            )
            item.setTicks([ticks])
            item.setGrid(False if figure.heat else 255)
            item.label.setFont(look.font(11))
            item.setLabel(escape(axis.label), color=look.colors["muted"])
        widest = max((metrics.horizontalAdvance(text) for _, text in y_ticks), default=0)
        self._left.setWidth(0 if figure.diagram else max(widest, look.size(20)) + look.size(24))
        self._bottom.setHeight(0 if figure.diagram else look.size(34))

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


def _no_bars() -> Any:
    return pg.BarGraphItem(x=[], height=[], width=1, pen=QPen(Qt.PenStyle.NoPen))
