"""Shows `Pictures`: tiles with square pixels, which zoom, and boxes that can be dragged."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import Box, Changes, Pictures, Tile
from kdviewer.figures.zoom import WHOLE_PICTURE
from kdviewer.gui.plots.colors import to_qimage
from kdviewer.gui.plots.looking import ARROWS, Looking, Navigator, Viewport
from kdviewer.gui.plots.tile_painting import paint_marker, paint_tag, paint_tile
from kdviewer.gui.plots.tile_places import TAG_HEIGHT, Place, place_tiles
from kdviewer.gui.theme import theme


class PicturesView(QWidget):
    pointed = pyqtSignal(object, object)  # The changes, and the gesture that they belong to
    hovered = pyqtSignal(str)

    def __init__(self, key: str = "", looking: Looking | None = None) -> None:
        """Without `looking`, it is a plain picture that does not zoom."""
        super().__init__()
        self._key, self._looking = key, looking or Looking(self)
        self._figure = Pictures("", ())
        self._images: list[QImage] = []
        self._drag: Callable[[QPointF], Changes] | None = None
        self._gesture = object()
        self._held = 0  # Which of the movable boxes the arrow keys move
        self._under: int | None = None  # The tile under the pointer
        self._is_marked = False
        self._navigator = Navigator(looking, self._viewport_at, self) if looking else None
        if self._navigator:
            self.setMouseTracking(True)
            self._navigator.space_tapped.connect(self._take_next_box)
        self._looking.zoomed.connect(self.update)
        self._looking.hovered.connect(self._follow_hover)

    @property
    def scenes(self) -> set[str]:
        return set(map(self._scene_of, self._figure.tiles))

    def show_figure(self, figure: Pictures) -> None:
        earlier = zip((*self._figure.tiles, *self._figure.pinned), self._images, strict=True)
        is_alike = figure.scale == self._figure.scale
        known = {id(tile.image): image for tile, image in earlier if is_alike}
        self._images = [
            known.get(id(tile.image))
            or to_qimage(tile.image, figure.scale if tile.scaled else None)
            for tile in (*figure.tiles, *figure.pinned)
        ]
        self._figure = figure
        if self._navigator:
            self._navigator.arrows_are_taken = bool(self._movable_boxes())
        self.update()

    def places(self) -> list[Place]:
        zooms = self._looking.zooms
        return [
            replace(place, view=zooms.get(self._scene_of(place.tile), WHOLE_PICTURE))
            for place in place_tiles(self._figure, QRectF(self.rect()))
        ]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        figure, places = self._figure, self.places()
        with QPainter(self) as painter:
            if not places:
                painter.setFont(theme().font(12))
                painter.setPen(theme().color("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, figure.absent)
            for place, image in zip(places, self._images, strict=True):
                paint_tile(painter, place, image)
            if figure.pinned and figure.tiles:
                up = QPointF(0, theme().size(TAG_HEIGHT))
                paint_tag(painter, places[0].area.topLeft() - up, "Now", "accent")
                paint_tag(painter, places[len(figure.tiles)].area.topLeft() - up, "Pinned", "muted")
            scene, x, y = self._looking.hover or ("", 0, 0)
            for index, place in enumerate(places):
                if index == self._under or (scene and place.tile.scene == scene):
                    height, width = place.tile.image.shape[:2]
                    paint_marker(painter, place, int(y * height), int(x * width))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._gesture, self._drag = object(), self._grab(event.position())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        if self._drag:
            self.leaveEvent(None)
            self.pointed.emit(self._drag(event.position()), self._gesture)
        elif found := self._place_at(event.position()):
            self._under, place = found
            self._hover(place.tile, *place.pixel(event.position()))
        else:
            self.leaveEvent(None)
            self.unsetCursor()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._drag = None

    def leaveEvent(self, event: QEvent | None) -> None:
        self._under = None
        self._looking.set_hover(None)
        self.hovered.emit("")

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event is not None
        if (boxes := self._movable_boxes()) and event.key() in ARROWS:
            box, (down, right) = boxes[self._held % len(boxes)], ARROWS[Qt.Key(event.key())]
            step = 8 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            assert box.move is not None
            self.pointed.emit(box.move(box.top + step * down, box.left + step * right), self)
        else:
            super().keyPressEvent(event)

    def _scene_of(self, tile: Tile) -> str:
        return tile.scene or self._key

    def _viewport_at(self, point: QPointF | None) -> Viewport | None:
        found = self._place_at(point) if point else next(enumerate(self.places()), None)
        if found is None:
            return None
        tile = found[1].tile
        takes_drags = bool(tile.pointer or any(box.move for box in tile.boxes))
        return Viewport(self._scene_of(tile), found[1].area, WHOLE_PICTURE, True, takes_drags)

    def _hover(self, tile: Tile, *pixel: float) -> None:
        shape = np.array(tile.image.shape[:2])
        row, col = np.clip(np.array(pixel, int), 0, shape - 1).tolist()
        values = np.atleast_1d(tile.image[row, col])
        text = f"Row {row}, column {col}: " + ", ".join(f"{value:.2g}" for value in values)
        self.hovered.emit(
            tile.reading(row, col) if tile.reading else text * (not np.isnan(values[0]))
        )
        self._looking.set_hover((tile.scene, (col + 0.5) / shape[1], (row + 0.5) / shape[0]))
        shapes = Qt.CursorShape
        cursor = shapes.PointingHandCursor if tile.pointer else shapes.ArrowCursor
        self.setCursor(shapes.OpenHandCursor if any(box.move for box in tile.boxes) else cursor)

    def _follow_hover(self) -> None:
        if self._looking.hover is None:
            self._under = None
        scene = self._looking.hover[0] if self._looking.hover else ""
        was_marked, self._is_marked = (
            self._is_marked,
            self._under is not None or scene in self.scenes,
        )
        if was_marked or self._is_marked:
            self.update()

    def _take_next_box(self) -> None:
        if boxes := self._movable_boxes():
            self._held += 1
            self.hovered.emit(f"Arrow keys move {boxes[self._held % len(boxes)].label}")

    def _movable_boxes(self) -> list[Box]:
        return [box for tile in self._figure.tiles for box in tile.boxes if box.move]

    def _place_at(self, point: QPointF) -> tuple[int, Place] | None:
        return next(
            (each for each in enumerate(self.places()) if each[1].area.contains(point)), None
        )

    def _grab(self, point: QPointF) -> Callable[[QPointF], Changes] | None:
        """What a drag from here does: it takes the nearest box, or else points at the tile."""
        if (found := self._place_at(point)) is None:
            return None
        place, tile = found[1], found[1].tile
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
