"""Numbers as colours, and the bar that explains them."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import Scale, Values
from kdviewer.gui.theme import theme

_BAND_PIXELS = 2**15  # Converted at once. They stay in the cache, so the window is held up less.
_OWN_MAPS = {
    "signed": ("#1a4f96", "#6fa8d6", "#f7f7f7", "#ec8f66", "#a81626"),
    "grey": ("#000000", "#ffffff"),
    "evidence": ("#2d77d2", "#808080", "#d28030"),  # What `overlay` makes of mid grey
}


@cache
def _table(colors: str) -> Values:
    palette = pg.ColorMap(None, own) if (own := _OWN_MAPS.get(colors)) else pg.colormap.get(colors)
    return palette.getLookupTable(nPts=255, alpha=True)  # An odd count has a middle for zero.


def to_rgba(values: Values, scale: Scale | None) -> Values:
    """(H, W, 4) bytes. RGB stays as it is, grey too if there is no scale; NaN is clear."""
    blank = np.isnan(values if values.ndim == 2 else values[..., 0])
    if values.ndim == 2 and scale:
        share = (np.where(blank, 0, values) - scale.low) / (scale.high - scale.low or 1)
        rgba = _table(scale.colors)[(share.clip(0, 1) * 254 + 0.5).astype(np.uint8)]
    else:
        rgba = np.empty((*blank.shape, 4), np.uint8)
        levels = np.atleast_3d((np.fmin(np.fmax(values, 0), 1) * 255 + 0.5).astype(np.uint8))
        for channel in range(3):  # numpy is slow to copy three values at a time.
            rgba[..., channel] = levels[..., channel % levels.shape[2]]
    rgba[..., 3] = ~blank * np.uint8(255)
    return rgba


def to_qimage(values: Values, scale: Scale | None = None) -> QImage:
    rgba = np.empty((*values.shape[:2], 4), np.uint8)
    band = max(1, _BAND_PIXELS // values.shape[1])
    for top in range(0, len(values), band):
        rgba[top : top + band] = to_rgba(values[top : top + band], scale)
    image = QImage(rgba.tobytes(), rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class ColorBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._scale: Scale | None = None
        self.hide()

    def show_scale(self, scale: Scale | None) -> None:
        self.setFixedHeight(theme().size(14))
        self.setVisible(scale is not None)
        if scale != self._scale:
            self._scale = scale
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if (scale := self._scale) is None:
            return
        size = theme().size
        bar = QRectF(0, 0, min(self.width() - size(100), size(150)), size(7))
        bar.moveCenter(QRectF(self.rect()).center())
        align = Qt.AlignmentFlag
        with QPainter(self) as painter:
            painter.drawImage(bar, to_qimage(np.linspace(scale.low, scale.high, 128)[None], scale))
            painter.setFont(theme().font(11))
            painter.setPen(theme().color("muted"))
            left = QRectF(0, 0, bar.left() - 6, self.height())
            low, high = scale.ends or (
                f"{end:.3g}".replace("-", "−") for end in (scale.low, scale.high)
            )
            painter.drawText(left, align.AlignRight | align.AlignVCenter, low)
            right = left.translated(bar.right() + 6, 0)
            painter.drawText(right, align.AlignLeft | align.AlignVCenter, high)
