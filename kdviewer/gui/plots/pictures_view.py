"""Draws `Pictures`: tiles with square pixels, captions, and boxes that can be dragged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import Box, Changes, Pictures, Tile
from kdviewer.gui.plots.colors import to_qimage
from kdviewer.gui.theme import theme

_SHORTEST_CAPTION = 6  # Characters. A caption cut shorter than this is unreadable.
_ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


@dataclass(frozen=True)
class _Place:
    """Where a tile lies in the widget."""

    area: QRectF
    zoom: float
    caption: QRectF

    def pixel(self, point: QPointF) -> tuple[float, float]:
        inside = (point - self.area.topLeft()) / self.zoom
        return inside.y(), inside.x()

    def point(self, row: float, col: float) -> QPointF:
        return self.area.topLeft() + QPointF(col, row) * self.zoom


class PicturesView(QWidget):
    pointed = pyqtSignal(object, object)  # The changes, and the gesture that they belong to
    hovered = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self._figure = Pictures("", ())
        self._images: list[QImage] = []
        self._drag: Callable[[QPointF], Changes] | None = None
        self._gesture = object()
        self._held = 0  # Which of the movable boxes the arrow keys move

    def show_figure(self, figure: Pictures) -> None:
        earlier = self._figure
        known = {id(t.image): image for t, image in zip(earlier.tiles, self._images, strict=True)}
        if figure.scale != earlier.scale:
            known = {}
        self._images = [
            known.get(id(tile.image))
            or to_qimage(tile.image, figure.scale if tile.scaled else None)
            for tile in figure.tiles
        ]
        self._figure = figure
        policy = Qt.FocusPolicy
        self.setFocusPolicy(policy.StrongFocus if self._movable_boxes() else policy.NoFocus)
        self.update()

    def places(self) -> list[_Place]:
        tiles, size = self._figure.tiles, theme().size
        if not tiles:
            return []
        gap, caption = size(6), max(len(tile.caption.splitlines()) for tile in tiles)
        caption = caption and size(2 + 14 * caption)
        aspect = max(tile.image.shape[0] / tile.image.shape[1] for tile in tiles)

        def width_with(columns: int) -> float:
            rows = -(-len(tiles) // columns)
            tall = (self.height() + gap) / rows - gap - caption
            return max(1, min((self.width() + gap) / columns - gap, tall / aspect))

        columns = self._figure.columns or max(range(len(tiles), 0, -1), key=width_with)
        width = width_with(columns)
        # Captions may use the room that the height leaves over.
        pitch_x = min((self.width() + gap) / columns, width + gap + 2 * caption)
        pitch_y = width * aspect + caption + gap
        left = (self.width() - columns * pitch_x) / 2
        top = (self.height() + gap + (len(tiles) // -columns) * pitch_y) / 2
        places = []
        for index, tile in enumerate(tiles):
            x, y = left + index % columns * pitch_x, top + index // columns * pitch_y
            zoom = width / tile.image.shape[1]
            area = QRectF(x + (pitch_x - width) / 2, y, width, zoom * tile.image.shape[0])
            area.translate(0, (width * aspect - area.height()) / 2)
            places.append(_Place(area, zoom, QRectF(x, area.bottom(), pitch_x, caption)))
        return places

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if not self._figure.tiles:
                painter.setFont(theme().font(12))
                painter.setPen(theme().color("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self._figure.absent)
            for tile, image, place in zip(
                self._figure.tiles, self._images, self.places(), strict=True
            ):
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, place.zoom < 1.25)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.drawImage(place.area, image)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                _decorate(painter, tile, place)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._gesture, self._drag = object(), self._grab(event.position())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        if self._drag:
            self.pointed.emit(self._drag(event.position()), self._gesture)
            return
        text, shape = "", Qt.CursorShape.ArrowCursor
        if found := self._tile_at(event.position()):
            tile, place = found
            last = np.array(tile.image.shape[:2]) - 1
            row, col = np.minimum(np.array(place.pixel(event.position()), int), last)
            values = np.atleast_1d(tile.image[row, col])
            if tile.reading:
                text = tile.reading(row, col)
            elif not np.isnan(values[0]):
                text = f"({row}, {col}): " + ", ".join(f"{value:.2g}" for value in values)
            if any(box.move for box in tile.boxes):
                shape = Qt.CursorShape.OpenHandCursor
            elif tile.pointer:
                shape = Qt.CursorShape.PointingHandCursor
        self.setCursor(shape)
        self.hovered.emit(text)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._drag = None

    def leaveEvent(self, event: QEvent | None) -> None:
        self.hovered.emit("")

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event is not None
        boxes = self._movable_boxes()
        if boxes and event.key() == Qt.Key.Key_Space:
            self._held += 1
            self.hovered.emit(f"Arrow keys move {boxes[self._held % len(boxes)].label}")
        elif boxes and event.key() in _ARROWS:
            box, (down, right) = boxes[self._held % len(boxes)], _ARROWS[Qt.Key(event.key())]
            step = 8 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            assert box.move is not None
            self.pointed.emit(box.move(box.top + step * down, box.left + step * right), self)
        else:
            super().keyPressEvent(event)

    def _movable_boxes(self) -> list[Box]:
        return [box for tile in self._figure.tiles for box in tile.boxes if box.move]

    def _tile_at(self, point: QPointF) -> tuple[Tile, _Place] | None:
        tiles = zip(self._figure.tiles, self.places(), strict=True)
        return next(((tile, place) for tile, place in tiles if place.area.contains(point)), None)

    def _grab(self, point: QPointF) -> Callable[[QPointF], Changes] | None:
        """What a drag from here does: it takes the nearest box, or else points at the tile."""
        if (found := self._tile_at(point)) is None:
            return None
        tile, place = found
        pixel = np.array(place.pixel(point))
        if boxes := [box for box in tile.boxes if box.move]:
            corners = np.array([(box.top, box.left) for box in boxes])
            halves = np.array([(box.height, box.width) for box in boxes]) / 2
            nearest = int(np.argmin(np.linalg.norm(corners + halves - pixel, axis=1)))
            self._held = self._movable_boxes().index(boxes[nearest])
            grip, half = pixel - corners[nearest], halves[nearest]
            grip = grip if (np.abs(grip - half) <= half).all() else half
            move = boxes[nearest].move
            return move and (lambda to: move(*(place.pixel(to) - grip).tolist()))
        pointer, last = tile.pointer, np.array(tile.image.shape[:2]) - 1e-6
        return pointer and (lambda to: pointer(*np.clip(place.pixel(to), 0, last).tolist()))


def _decorate(painter: QPainter, tile: Tile, place: _Place) -> None:
    look = theme()
    for lines in tile.lines:
        painter.setPen(QPen(look.color(lines.color, lines.opacity), look.scale))
        painter.drawLines(
            [QLineF(place.point(*ends[:2]), place.point(*ends[2:])) for ends in lines.ends.tolist()]
        )
    if tile.outline:
        painter.setPen(QPen(look.color(tile.outline), 2 * look.scale))
        painter.drawRect(place.area.adjusted(1, 1, -1, -1))
    painter.setFont(look.font(11, bold=True))
    for box in tile.boxes:
        corner = place.point(box.top, box.left)
        area = QRectF(corner, place.point(box.top + box.height, box.left + box.width))
        area = area.intersected(place.area)
        if box.filled:
            painter.fillRect(area.adjusted(1, 1, -1, -1), look.color(box.color, 0.45))
            continue
        # The halo keeps a box visible on any colour.
        for color, width in ("surface", 3.5), (box.color, 2):
            painter.setPen(
                QPen(look.color(color), width * look.scale, join=Qt.PenJoinStyle.MiterJoin)
            )
            painter.drawRect(area)
        if box.label:
            tag = QRectF(
                0, 0, painter.fontMetrics().horizontalAdvance(box.label) + 7, look.size(14)
            )
            # B's tag hangs below, so that it cannot cover A's.
            below = box.color == "b" and area.bottom() + tag.height() <= place.area.bottom()
            above = not below and area.top() - tag.height() >= place.area.top()
            tag.moveTopLeft(
                QPointF(area.left() - 1, area.top() - tag.height() if above else area.bottom())
            )
            painter.fillRect(tag, look.color(box.color))
            painter.setPen(look.color("surface"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, box.label)
    if tile.caption:
        painter.setFont(look.font(11))
        painter.setPen(look.color("muted"))
        lines = (
            _fitted(painter, line, place.caption.width()) for line in tile.caption.splitlines()
        )
        painter.drawText(place.caption, Qt.AlignmentFlag.AlignCenter, "\n".join(lines))


def _fitted(painter: QPainter, line: str, room: float) -> str:
    metrics = painter.fontMetrics()
    if metrics.horizontalAdvance(line) <= room:
        return line
    # Cut captions fill their room, and would touch their neighbours.
    text = metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, int(room) - theme().size(6))
    return text if len(text) > _SHORTEST_CAPTION else ""
