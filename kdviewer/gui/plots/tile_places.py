"""Where the tiles of `Pictures` go, as large as they can be."""

from collections.abc import Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QMarginsF, QPointF, QRectF
from PyQt6.QtGui import QFontMetrics

from kdviewer.figures.elements import Pictures, Tile
from kdviewer.figures.zoom import WHOLE_PICTURE, Zoom
from kdviewer.gui.theme import theme

TAG_HEIGHT = 14


@dataclass(frozen=True)
class Place:
    tile: Tile
    area: QRectF
    caption: QRectF
    view: Zoom = WHOLE_PICTURE

    @property
    def zoom(self) -> float:
        """Screen pixels for each of the tile's."""
        return self.area.width() / self.tile.image.shape[1] / (self.view.x_high - self.view.x_low)

    @property
    def origin(self) -> QPointF:
        height, width = self.tile.image.shape[:2]
        hidden = QPointF(self.view.x_low * width, self.view.y_low * height)
        return self.area.topLeft() - hidden * self.zoom

    def pixel(self, point: QPointF) -> tuple[float, float]:
        inside = (point - self.origin) / self.zoom
        return inside.y(), inside.x()

    def point(self, row: float, col: float) -> QPointF:
        return self.origin + QPointF(col, row) * self.zoom

    def rectangle(self, top: float, left: float, height: float, width: float) -> QRectF:
        return QRectF(self.point(top, left), self.point(top + height, left + width))


def place_tiles(figure: Pictures, whole: QRectF) -> list[Place]:
    """The live tiles, and then any pinned ones in the other half."""
    if not figure.pinned:
        return _block(figure.tiles, figure.columns, whole)
    gap, (width, height) = theme().size(10), (whole.width(), whole.height())
    halves = (
        (whole.adjusted(0, 0, -(width + gap) / 2, 0), whole.adjusted((width + gap) / 2, 0, 0, 0)),
        (whole.adjusted(0, 0, 0, -(height + gap) / 2), whole.adjusted(0, (height + gap) / 2, 0, 0)),
    )
    tag = QMarginsF(0, theme().size(TAG_HEIGHT), 0, 0)
    choices = (
        _block(figure.tiles, figure.columns, live - tag)
        + _block(figure.pinned, figure.columns, pinned - tag)
        for live, pinned in halves
    )
    return max(choices, key=lambda places: places[-1].area.width())


def _block(tiles: Sequence[Tile], columns: int | None, room: QRectF) -> list[Place]:
    if not tiles:
        return []
    gap, lines = theme().size(6), max(len(tile.caption.splitlines()) for tile in tiles)
    caption = lines and theme().size(2 + 14 * lines)
    aspect = max(tile.image.shape[0] / tile.image.shape[1] for tile in tiles)

    def width_with(columns: int) -> float:
        rows = -(-len(tiles) // columns)
        tall = (room.height() + gap) / rows - gap - caption
        return max(1, min((room.width() + gap) / columns - gap, tall / aspect))

    columns = columns or max(range(len(tiles), 0, -1), key=width_with)
    width = width_with(columns)
    # Captions may use the room that the height leaves over.
    metrics = QFontMetrics(theme().font(11))
    widest = max(metrics.size(0, tile.caption).width() for tile in tiles)
    pitch_x = min((room.width() + gap) / columns, max(width, widest + 2) + gap)
    pitch_y = width * aspect + caption + gap
    left = room.left() + (room.width() - columns * pitch_x) / 2
    top = room.top() + (room.height() + gap + (len(tiles) // -columns) * pitch_y) / 2
    places = []
    for index, tile in enumerate(tiles):
        x, y = left + index % columns * pitch_x, top + index // columns * pitch_y
        height = width * tile.image.shape[0] / tile.image.shape[1]
        area = QRectF(x + (pitch_x - width) / 2, y + (width * aspect - height) / 2, width, height)
        places.append(Place(tile, area, QRectF(x, area.bottom(), pitch_x, caption)))
    return places
