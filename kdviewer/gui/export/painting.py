"""Drawings as PNG, PDF or SVG."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from PyQt6.QtCore import (
    QBuffer,
    QIODevice,
    QMarginsF,
    QPoint,
    QRect,
    QRectF,
    QSize,
    QSizeF,
)
from PyQt6.QtGui import (
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PyQt6.QtSvg import QSvgGenerator

from kdviewer.errors import InputError
from kdviewer.gui.theme import FONT_FAMILY, theme
from kdviewer.io.outputs import FIGURE_MARK

_DOTS_PER_INCH = 96
_MAX_PIXELS = 200_000_000


class Drawing(Protocol):
    @property
    def size(self) -> QSize: ...

    def paint(self, painter: QPainter) -> None: ...


def to_image(drawing: Drawing, scale: float) -> QImage:
    size = drawing.size * scale
    if size.width() * size.height() > _MAX_PIXELS:
        raise InputError(f"{size.width():,}×{size.height():,} pixels is too large a picture.")
    image = QImage(size, QImage.Format.Format_RGB32)
    with painting(image) as painter:
        painter.scale(scale, scale)
        drawing.paint(painter)
    return image


def to_bytes(drawing: Drawing, format: str, scale: float = 1.0) -> bytes:
    if format == "png":
        return png_bytes(to_image(drawing, scale))
    buffer, size = QBuffer(), drawing.size
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if format == "pdf":
        with painting(pdf_writer(buffer, size)) as painter:
            drawing.paint(painter)
        return buffer.data().data()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setResolution(_DOTS_PER_INCH)
    generator.setSize(size)
    generator.setViewBox(QRect(QPoint(), size))
    generator.setTitle(FIGURE_MARK)
    with painting(generator) as painter:
        drawing.paint(painter)
    family = f'font-family="{FONT_FAMILY}'.encode()
    return buffer.data().data().replace(family, family + b", Helvetica, Arial, sans-serif")


def png_bytes(image: QImage) -> bytes:
    image.setText("Software", FIGURE_MARK)
    image.save(buffer := QBuffer(), "PNG")
    return buffer.data().data()


def pdf_writer(output: QIODevice, size: QSize) -> QPdfWriter:
    """For pages of this many pixels, with no margins."""
    writer, inches = QPdfWriter(output), QSizeF(size) / _DOTS_PER_INCH
    writer.setResolution(_DOTS_PER_INCH)
    writer.setCreator(FIGURE_MARK)
    exact = QPageSize.SizeMatchPolicy.ExactMatch
    writer.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exact))
    writer.setPageMargins(QMarginsF())
    return writer


@contextmanager
def painting(device: QPaintDevice) -> Iterator[QPainter]:
    with QPainter(device) as painter:
        hints = QPainter.RenderHint
        painter.setRenderHints(hints.Antialiasing | hints.TextAntialiasing)
        painter.setRenderHint(hints.LosslessImageRendering)  # Or a PDF would hold JPEGs.
        painter.fillRect(QRectF(0, 0, device.width(), device.height()), theme().color("surface"))
        yield painter
