"""The layout of a slide, and of a sheet of paper. Long text gets smaller type, and is never cut."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PyQt6.QtCore import QLineF, QMarginsF, QRectF, QSize, QSizeF
from PyQt6.QtGui import QPainter, QPen, QTextDocument

from kdviewer.gui.export.relay import selectable
from kdviewer.gui.handouts.figures import paint_equation, paint_figures, zoomed
from kdviewer.gui.handouts.scenes import Scene
from kdviewer.gui.lessons.rich_text import paint_document, rich_document
from kdviewer.gui.theme import theme
from kdviewer.workspace.lessons.steps import MOST_SHOWN, Lesson

SLIDE, A4 = QSize(1280, 720), QSize(794, 1123)

_GAP = 12
_SHRINKING = 0.94
_UNDER_FIGURES = 0.32  # The most of a slide's body that text takes before it moves to the side
_FOOTER, _RULING = 72, 34


class _Words(NamedTuple):
    text: str
    pixels: int
    color: str = "ink"
    is_markdown: bool = False
    bold: bool = False

    @property
    def space_above(self) -> float:
        return self.pixels * (1.2 if self.bold else 0.3)

    def document(self) -> QTextDocument:
        if self.is_markdown:
            document = rich_document(self.text, self.pixels)
        else:
            document = QTextDocument()
            document.setDefaultFont(theme().font(self.pixels, self.bold))
            document.setDocumentMargin(0)
            document.setPlainText(self.text)
        document.setDefaultFont(selectable(document.defaultFont()))
        document.setUseDesignMetrics(True)  # The screen's would space the letters unevenly.
        return document


class _Passage:
    """Paragraphs, one under the other, shrunk until they fit."""

    def __init__(self, words: Sequence[_Words], width: float, most_height: float) -> None:
        self._parts = [(each, each.document()) for each in words if each.text.strip()]
        self.zoom = 1.0
        while True:
            for _, document in self._parts:
                document.setTextWidth(width / self.zoom)
            sizes = [document.size() * self.zoom for _, document in self._parts]
            spaces = sum(each.space_above for each, _ in self._parts[1:]) * self.zoom
            self.height = sum(size.height() for size in sizes) + spaces
            if self.height <= most_height and all(size.width() < width + 1 for size in sizes):
                return
            self.zoom *= _SHRINKING

    def paint(self, painter: QPainter, area: QRectF) -> None:
        with zoomed(painter, area, self.zoom):
            for index, (words, document) in enumerate(self._parts):
                painter.translate(0, words.space_above if index else 0)
                paint_document(painter, document, words.color)
                painter.translate(0, document.size().height())


class _Room(QRectF):
    """What is still free of a page."""

    def take(self, height: float, from_bottom: bool = False) -> QRectF:
        top = self.bottom() - height if from_bottom else self.top()
        taken, used = QRectF(self.left(), top, self.width(), height), height + _GAP * bool(height)
        self.adjust(0, 0 if from_bottom else used, 0, -used if from_bottom else 0)
        return taken

    def write(
        self, painter: QPainter, words: Sequence[_Words], most: float, from_bottom: bool = False
    ) -> None:
        passage = _Passage(words, self.width(), most)
        passage.paint(painter, self.take(passage.height, from_bottom))


def paint_slide(painter: QPainter, lesson: Lesson, scene: Scene) -> None:
    room = _page(SLIDE, QMarginsF(36, 20, 36, 16))
    _paint_heading(painter, room, lesson.title, f"{scene.stop.number + 1}/{len(lesson.steps)}", 24)
    facts = [_Words(scene.numbers, 16), _Words(scene.values, 14, "muted")]
    if scene.equation:
        footer = room.take(_FOOTER, from_bottom=True)
        paint_equation(painter, scene.equation, footer.adjusted(0, 0, -footer.width() / 2, 0), 1.3)
        side = footer.adjusted(footer.width() / 2 + 2 * _GAP, 0, 0, 0)
        passage = _Passage(facts, side.width(), side.height())
        passage.paint(painter, side.translated(0, (side.height() - passage.height) / 2))
    else:
        room.write(painter, facts, _FOOTER, from_bottom=True)
    _rule(painter, room, room.bottom() + _GAP * 0.8, "border")
    room.adjust(0, 0, 0, -_GAP / 2)  # A formula can reach below its line.
    question = scene.question and f"**Predict:** {scene.question}"
    answer = f"**Answer:** {scene.text}" if question and scene.text[:1].isalnum() else scene.text
    pixels = 25 if len(scene.figures) <= MOST_SHOWN else 21
    words = [_Words(text, pixels, is_markdown=True) for text in (question, answer)]
    has_figures = bool(scene.figures or scene.widget)
    most = room.height() * (_UNDER_FIGURES if has_figures else 1)
    passage = _Passage(words, room.width(), most)
    if passage.zoom * pixels > 18 or not has_figures:
        passage.paint(painter, room.take(passage.height, from_bottom=has_figures))
    else:
        column = room.adjusted(0.52 * room.width(), 0, 0, 0)
        _Passage(words, column.width(), column.height()).paint(painter, column)
        room.setRight(column.left() - 2 * _GAP)
    paint_figures(painter, scene, room, most_zoom=1.6)


def paint_paper(
    painter: QPainter, lesson: Lesson, scene: Scene, predictions: Mapping[str, str], is_first: bool
) -> None:
    """A question with lines to write on, or with its prediction and its answer."""
    room, stop = _page(A4, QMarginsF(60, 54, 60, 54)), scene.stop
    asked = [each.number for each in lesson.stops if each.asking]
    place = f"Question {asked.index(stop.number) + 1} of {len(asked)}"
    _paint_heading(painter, room, lesson.title, place, 19)
    if is_first:
        room.take(6)
        room.write(painter, [_Words("Name", 15, "muted")], 30)
        _rule(painter, room.adjusted(52, 0, 0, 0), room.top() - _GAP, "faint")
    room.take(4)
    words = [_Words(scene.question, 17, "ink", True)]
    if not stop.asking:
        words += [_label("Your prediction"), _Words(predictions[lesson.steps[stop.number].ask], 16)]
        words += [_label("The answer"), _Words(scene.text, 16, "ink", True)]
    room.write(painter, words, 0.5 * room.height())
    if count := len(scene.figures) + bool(scene.widget):
        left_free = 130 + 4 * _RULING * stop.asking
        height = min(room.height() - left_free, 380 if count < 3 else 620)
        paint_figures(painter, scene, room.take(height), most_zoom=1.1)
    if scene.equation:
        paint_equation(painter, scene.equation, room.take(48), 1)
    room.write(painter, [_Words(scene.numbers, 13), _Words(scene.values, 12, "muted")], 56)
    if stop.asking:
        room.take(4)
        room.write(painter, [_label("Your prediction, and why")], 30)
        for line in range(1, int((room.height() + _GAP) / _RULING) + 1):
            _rule(painter, room, room.top() - _GAP + line * _RULING, "faint")


def _page(size: QSize, margins: QMarginsF) -> _Room:
    page = QRectF()
    page.setSize(QSizeF(size))
    return _Room(*page.marginsRemoved(margins).getRect())


def _label(text: str) -> _Words:
    return _Words(text, 14, "accent", bold=True)


def _paint_heading(painter: QPainter, room: _Room, title: str, place: str, pixels: int) -> None:
    count = _Words(place, round(0.8 * pixels), "muted").document()
    width = count.idealWidth()
    with zoomed(painter, room.adjusted(room.width() - width, 0.2 * pixels, 0, 0), 1):
        paint_document(painter, count, "muted")
    passage = _Passage([_Words(title, pixels, bold=True)], room.width() - width - 24, 2.6 * pixels)
    passage.paint(painter, room.take(max(passage.height, pixels)))


def _rule(painter: QPainter, across: QRectF, y: float, color: str) -> None:
    painter.setPen(QPen(theme().color(color), 1))
    painter.drawLine(QLineF(across.left(), y, across.right(), y))
