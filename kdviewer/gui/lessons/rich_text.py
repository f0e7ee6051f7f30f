"""A step's text, laid out with its formulas as outlines."""

from math import ceil

from PyQt6.QtCore import QObject, QRectF, QSize, QSizeF
from PyQt6.QtGui import (
    QAbstractTextDocumentLayout,
    QPainter,
    QPaintEvent,
    QPalette,
    QTextCharFormat,
    QTextDocument,
    QTextFormat,
    QTextObjectInterface,
)
from PyQt6.QtWidgets import QSizePolicy, QWidget

from kdviewer.figures.typeset import SIZE, Typeset
from kdviewer.gui.plots.equation import paint_piece
from kdviewer.gui.theme import look, theme
from kdviewer.pages.page import Term
from kdviewer.workspace.lessons.text import FORMULA, to_html

_FORMULA_TYPE = QTextFormat.ObjectTypes.UserObject.value
_INDEX = QTextFormat.Property.UserProperty.value
_MARK = "\ue000"  # Qt would drop `FORMULA` as it reads the HTML.
_STYLE = "p, ul, ol, h1, h2, h3, h4 { margin: 0 0 4px 0; } h1, h2, h3 { font-size: medium; }"


class _Formulas(QObject, QTextObjectInterface):
    def __init__(self, parent: QObject, pieces: list[Typeset], zoom: float) -> None:
        super().__init__(parent)
        self._pieces, self._zoom = pieces, zoom

    def intrinsicSize(self, _: QTextDocument | None, __: int, format: QTextFormat) -> QSizeF:
        """Qt stands this on the baseline, so the descent is left out."""
        piece = self._pieces[format.intProperty(_INDEX)]
        return QSizeF(piece.width, max(piece.ascent, 1)) * self._zoom

    def drawObject(
        self,
        painter: QPainter | None,
        area: QRectF,
        _: QTextDocument | None,
        __: int,
        format: QTextFormat,
    ) -> None:
        assert painter is not None
        piece = self._pieces[format.intProperty(_INDEX)]
        top = area.bottom() - self._zoom * piece.ascent
        whole = QRectF(area.left(), top, area.width(), self._zoom * (piece.ascent + piece.descent))
        paint_piece(painter, Term(""), piece, whole)


def rich_document(text: str, pixels: float) -> QTextDocument:
    """Markdown, in type of this size before the theme's scale."""
    html, pieces = to_html(text.replace(_MARK, ""))
    document, font = QTextDocument(), theme().font(pixels)
    document.setDefaultFont(font)
    document.setDocumentMargin(0)
    document.setIndentWidth(1.5 * font.pixelSize())
    document.setDefaultStyleSheet(_STYLE)
    document.setHtml(html.replace(FORMULA, _MARK))
    handler = _Formulas(document, pieces, 1.12 * font.pixelSize() / SIZE)
    document.documentLayout().registerHandler(_FORMULA_TYPE, handler)
    for index in range(len(pieces)):
        format = QTextCharFormat()
        format.setObjectType(_FORMULA_TYPE)
        format.setProperty(_INDEX, index)
        document.find(_MARK).insertText(FORMULA, format)
    return document


def paint_document(painter: QPainter, document: QTextDocument, color: str = "ink") -> None:
    context = QAbstractTextDocumentLayout.PaintContext()
    context.palette.setColor(QPalette.ColorRole.Text, theme().color(color))
    document.documentLayout().draw(painter, context)


class RichText(QWidget):
    def __init__(self, pixels: float = 14) -> None:
        super().__init__()
        self._pixels, self._markdown = pixels, ""
        self.document = QTextDocument()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        look().changed.connect(self._lay_out)

    def show_text(self, markdown: str) -> None:
        if markdown != self._markdown:
            self._markdown = markdown
            self.setAccessibleName(markdown)
            self._lay_out()

    def heightForWidth(self, width: int) -> int:
        self.document.setTextWidth(width)
        return ceil(self.document.size().height())

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        self.document.setTextWidth(self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_document(painter, self.document)

    def _lay_out(self) -> None:
        self.document = rich_document(self._markdown, self._pixels)
        self.updateGeometry()
        self.update()
