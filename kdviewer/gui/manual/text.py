"""One page of the manual, set in the theme's type and colours."""

import re
from collections.abc import Iterator
from pathlib import Path

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import (
    QFont,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PyQt6.QtWidgets import QTextBrowser

from kdviewer.gui.theme import ASSETS, theme

MANUAL = Path(str(ASSETS)).parent / "docs"
_MARGIN = 28
_PICTURE = re.compile(r"!\[[^]]*\]\(([^)]+)\)")
_MARKDOWN = QTextDocument.MarkdownFeature


def anchor_of(heading: str) -> str:
    """As GitHub makes it, so that one link works in both places."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


class ManualText(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("manual")
        self.setAccessibleName("Manual")
        self.setOpenLinks(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._pictures: dict[str, QImage] = {}

    def show_page(self, name: str) -> None:
        markdown = (MANUAL / name).read_text("utf-8")
        self._pictures = {link: QImage(str(MANUAL / link)) for link in _PICTURE.findall(markdown)}
        self.clear()
        self.document().setMarkdown(
            markdown, _MARKDOWN.MarkdownDialectGitHub | _MARKDOWN.MarkdownNoHTML
        )
        self.document().setDocumentMargin(_MARGIN)
        (edit := QTextCursor(self.document())).beginEditBlock()  # The page is then laid out once.
        for block in self._blocks():
            _style_block(block)
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                _style_table(table)
        edit.endEditBlock()
        self._fit_pictures()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def headings(self) -> dict[str, QTextBlock]:
        """By their anchors."""
        return {anchor_of(b.text()): b for b in self._blocks() if b.blockFormat().headingLevel()}

    def scroll_to(self, anchor: str) -> None:
        top = 0.0
        if block := self.headings().get(anchor):
            self.setTextCursor(QTextCursor(block))
            top = self.document().documentLayout().blockBoundingRect(block).top() - _MARGIN / 2
        self.scroll_down(round(top))

    def scroll_down(self, top: int) -> None:
        self.document().size()  # Qt lays a long page out lazily, and would stop short.
        self.verticalScrollBar().setValue(top)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit_pictures()

    def _blocks(self) -> Iterator[QTextBlock]:
        return map(self.document().findBlockByNumber, range(self.document().blockCount()))

    def _fit_pictures(self) -> None:
        document, ratio = self.document(), self.devicePixelRatioF()
        for link, picture in self._pictures.items():
            width = min(picture.width(), self.viewport().width() - 2 * _MARGIN - 2)
            smooth = Qt.TransformationMode.SmoothTransformation
            fitted = picture.scaledToWidth(round(width * ratio), smooth)
            fitted.setDevicePixelRatio(ratio)
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(link), fitted)
        document.markContentsDirty(0, document.characterCount())


def _style_block(block: QTextBlock) -> None:
    cursor, form = QTextCursor(block), block.blockFormat()
    is_code = form.hasProperty(QTextFormat.Property.BlockCodeFence)
    if is_code:
        form.setBackground(theme().color("grid"))
        form.setNonBreakableLines(False)
    elif form.headingLevel():
        form.setTopMargin(24 * (form.headingLevel() > 1))
        form.setBottomMargin(8)
    elif not cursor.currentTable():
        margin = 3 if block.textList() else 10
        form.setTopMargin(margin)
        form.setBottomMargin(margin)
    form.setLineHeight(3, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value * (not is_code))
    cursor.setBlockFormat(form)
    for span in block.textFormats():
        change = QTextCharFormat()
        if span.format.isAnchor():
            change.setForeground(theme().color("accent"))
        if span.format.fontWeight() > QFont.Weight.Normal:
            change.setFontWeight(QFont.Weight.DemiBold)
        if is_code or span.format.fontFixedPitch():
            change.setProperty(QTextFormat.Property.FontPixelSize, theme().size(13))
        cursor.setPosition(block.position() + span.start)
        cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(change)


def _style_table(table: QTextTable) -> None:
    form = table.format()
    form.setBorder(1)
    form.setBorderCollapse(True)
    form.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    form.setBorderBrush(theme().color("border"))
    form.setCellSpacing(0)
    form.setCellPadding(6)
    form.setTopMargin(8)
    form.setBottomMargin(12)
    table.setFormat(form)
    for index in range(table.columns()):
        cell = table.cellAt(0, index)
        header = cell.format()
        header.setBackground(theme().color("grid"))
        cell.setFormat(header)
