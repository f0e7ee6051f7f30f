"""Draws one tile: its pixels, what lies over them, and its caption."""

from itertools import starmap

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QFontMetrics, QImage, QPainter, QPen

from kdviewer.figures.elements import Box
from kdviewer.gui.plots.tile_places import TAG_HEIGHT, Place
from kdviewer.gui.theme import theme


def paint_tile(painter: QPainter, place: Place, image: QImage) -> None:
    look, tile = theme(), place.tile
    height, width = tile.image.shape[:2]
    view, hints = place.view, QPainter.RenderHint
    # Only the pixels in view are drawn, so that an export need not hold the rest.
    seen = QRectF(
        QPointF(view.x_low * width, view.y_low * height),
        QPointF(view.x_high * width, view.y_high * height),
    ).toAlignedRect()
    painter.save()
    painter.setClipRect(place.area)
    painter.setRenderHint(hints.SmoothPixmapTransform, place.zoom < 1.25)
    painter.setRenderHint(hints.Antialiasing, False)
    target = place.rectangle(seen.top(), seen.left(), seen.height(), seen.width())
    painter.drawImage(target, image, QRectF(seen))
    painter.setRenderHint(hints.Antialiasing)
    for lines in tile.lines:
        painter.setPen(QPen(look.color(lines.color, lines.opacity), lines.weight * look.scale))
        origin = place.origin
        ends = lines.ends[:, [1, 0, 3, 2]] * place.zoom + [origin.x(), origin.y()] * 2
        painter.drawLines(list(starmap(QLineF, ends.tolist())))
    if tile.scene:  # A photo of something on white would have no edge.
        painter.setPen(QPen(look.color("border"), 2))
        painter.drawRect(place.area)
    if tile.outline:
        painter.setPen(QPen(look.color(tile.outline), 4 * look.scale))
        painter.drawRect(place.area)
    for box in tile.boxes:
        _paint_box(painter, box, place)
    painter.restore()
    if tile.caption:
        painter.setFont(look.font(11))
        painter.setPen(look.color("muted"))
        painter.drawText(place.caption, Qt.AlignmentFlag.AlignCenter, fitted_caption(place))


def fitted_caption(place: Place) -> str:
    """A cut line leaves a little room, or it would touch its neighbours."""
    metrics, room = QFontMetrics(theme().font(11)), int(place.caption.width())
    return "\n".join(
        line
        if metrics.horizontalAdvance(line) <= room
        else metrics.elidedText(line, Qt.TextElideMode.ElideRight, room - theme().size(6))
        for line in place.tile.caption.splitlines()
    )


def paint_marker(painter: QPainter, place: Place, row: int, col: int) -> None:
    """A ring around a pixel, or its outline once it is large."""
    pixel, radius = place.rectangle(row, col, 1, 1), theme().size(5)
    if not place.area.intersects(pixel):
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for color, width in (Qt.GlobalColor.black, 3.2), (Qt.GlobalColor.white, 1.5):
        painter.setPen(QPen(color, width))
        if pixel.width() > 2 * radius:
            painter.drawRect(pixel.intersected(place.area))
        else:
            painter.drawEllipse(pixel.center(), radius, radius)


def paint_tag(painter: QPainter, corner: QPointF, text: str, color: str) -> None:
    look = theme()
    painter.setFont(look.font(11, bold=True))
    tag = QRectF(corner, corner + QPointF(*_tag_size(text)))
    painter.fillRect(tag, look.color(color))
    painter.setPen(look.color("surface"))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


def _tag_size(text: str) -> tuple[int, int]:
    width = QFontMetrics(theme().font(11, bold=True)).horizontalAdvance(text)
    return width + 7, theme().size(TAG_HEIGHT)


def _paint_box(painter: QPainter, box: Box, place: Place) -> None:
    look, area = theme(), place.rectangle(box.top, box.left, box.height, box.width)
    if box.filled:
        painter.fillRect(area.adjusted(1, 1, -1, -1), look.color(box.color, 0.45))
        return
    area = area.intersected(place.area.adjusted(1, 1, -1, -1))
    if area.isEmpty():
        return
    # The halo keeps a box visible on any colour.
    for color, width in ("surface", 3.5), (box.color, 2):
        painter.setPen(QPen(look.color(color), width * look.scale, join=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(area)
    if box.label:
        width, height = _tag_size(box.label)
        # B's tag hangs below, so that it cannot cover A's.
        below = box.color == "b" and area.bottom() + height <= place.area.bottom()
        above = not below and area.top() - height >= place.area.top()
        left = min(area.left() - 1, place.area.right() - width)
        corner = QPointF(left, area.top() - height if above else area.bottom())
        paint_tag(painter, corner, box.label, box.color)
