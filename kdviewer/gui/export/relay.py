"""Painting a widget on a page of any kind, with its lines and text as shapes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyqtgraph as pg
from PyQt6.QtCore import (
    QLineF,
    QPoint,
    QPointF,
    QRectF,
    QSize,
    Qt,
)
from PyQt6.QtGui import (
    QBrush,
    QFont,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QRegion,
    QTransform,
)
from PyQt6.QtWidgets import QWidget

from kdviewer.gui.plots.card import Card
from kdviewer.gui.widgets.basics import set_flag

_SHARPNESS = 4  # Image pixels for each page unit: viewers would blur a picture of few pixels.


def selectable(font: QFont) -> QFont:
    """Inter has other forms of = − ( ) for use beside digits, which a PDF cannot give as text."""
    font = QFont(font)
    font.setFeature(QFont.Tag("calt"), 0)
    return font


def paint_widget(target: QPainter, widget: QWidget, corner: QPoint) -> None:
    place = QTransform.fromTranslate(corner.x(), corner.y()) * target.transform()
    relay = _Relay(widget, _RelayEngine(target, place, widget.devicePixelRatioF()))
    with _for_export(widget), QPainter(relay) as painter:
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


@contextmanager
def _for_export(widget: QWidget) -> Iterator[None]:
    """No tools, hints or highlights, and points drawn as shapes instead of cached pictures."""
    cards = [widget] if isinstance(widget, Card) else widget.findChildren(Card)
    lit = [card for card in cards if card.property("lit")]
    for card in cards:
        card.looking.set_hover(None)
        for aid in card.tools, card.reading:
            aid.hide()
        set_flag(card, "lit", False)
        card.set_exporting(True)
    tabs = [tab for tab in widget.findChildren(QWidget, "tab") if not tab.isHidden()]
    for tab in tabs:
        tab.hide()
    views = widget.findChildren(pg.GraphicsView)
    points = [
        item for view in views for item in view.items() if isinstance(item, pg.ScatterPlotItem)
    ]
    for item in points:
        item.setExportMode(True, {"antialias": True})
    try:
        yield
    finally:
        for card in cards:
            card.set_exporting(False)
            set_flag(card, "lit", card in lit)
        for tab in tabs:
            tab.show()
        for item in points:
            item.setExportMode(False)


class _Relay(QPaintDevice):
    """A device that measures like the widget, and hands all painting to its engine."""

    def __init__(self, widget: QWidget, engine: QPaintEngine) -> None:
        super().__init__()
        self._like, self._engine = QImage(widget.size(), QImage.Format.Format_Mono), engine

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        kinds, like = QPaintDevice.PaintDeviceMetric, self._like
        if metric == kinds.PdmDevicePixelRatioScaled:
            return int(self.devicePixelRatioFScale())
        dpi = like.logicalDpiX()
        sizes = {kinds.PdmWidth: like.width(), kinds.PdmHeight: like.height(), kinds.PdmDepth: 32}
        return sizes.get(metric, dpi if "Dpi" in metric.name else 1)


class _RelayEngine(QPaintEngine):
    """Repaints everything in page coordinates.

    Plots draw in data coordinates with pens that ignore the transform. Many SVG renderers turn
    such strokes into slabs, and an enlarged PNG would leave them hair-thin.
    """

    def __init__(self, target: QPainter, place: QTransform, pixel_ratio: float) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._target, self._place, self._pixel_ratio = target, place, pixel_ratio
        self._scale = place.m11()

    def begin(self, device: QPaintDevice | None) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: Any) -> None:
        """The state is read from the painter at each drawing instead."""

    def drawPath(self, path: QPainterPath) -> None:
        self._draw(path, filled=True)

    def drawPolygon(self, points: Any, mode: QPaintEngine.PolygonDrawMode) -> None:
        first, *rest = map(QPointF, points)
        path = QPainterPath(first)
        for point in rest:
            path.lineTo(point)
        closed = mode != QPaintEngine.PolygonDrawMode.PolylineMode
        if closed:
            path.closeSubpath()
        self._draw(path, closed)

    def drawTextItem(self, point: QPointF, item: Any) -> None:
        with self._drawing() as (source, to_page):
            self._target.setTransform(to_page)
            self._target.setFont(selectable(item.font()))
            self._target.setPen(source.pen().color())
            self._target.drawText(point, item.text())

    def drawPixmap(self, area: QRectF, pixmap: QPixmap, part: QRectF) -> None:
        self.drawImage(area, pixmap.toImage(), part)

    def drawImage(self, area: QRectF, image: QImage, part: QRectF, flags: Any = None) -> None:
        with self._drawing() as (_, to_page):
            image = image.copy(part.toRect())
            wanted = to_page.mapRect(area).width() * _SHARPNESS / self._scale
            zoom = max(1, int(wanted / image.width()))
            self._target.setTransform(to_page)
            self._target.drawImage(area, image.scaled(QSize(image.size() * zoom)))

    def _draw(self, path: QPainterPath, filled: bool) -> None:
        with self._drawing() as (source, to_page):
            pen = QPen(source.pen())
            if pen.isCosmetic():
                pen.setWidthF((pen.widthF() / self._pixel_ratio or 1) * self._scale)
                pen.setCosmetic(False)
            else:
                pen.setWidthF(pen.widthF() * to_page.map(QLineF(0, 0, 1, 0)).length())
            self._target.setPen(pen)
            self._target.setBrush(source.brush() if filled else QBrush(Qt.BrushStyle.NoBrush))
            self._target.drawPath(to_page.map(path))

    @contextmanager
    def _drawing(self) -> Iterator[tuple[QPainter, QTransform]]:
        source = self.painter()
        assert source is not None
        to_page = source.deviceTransform() * self._place
        self._target.save()
        self._target.resetTransform()
        if source.hasClipping():
            self._target.setClipRect(to_page.mapRect(source.clipBoundingRect()))
        yield source, to_page
        self._target.restore()
