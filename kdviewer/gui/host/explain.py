"""The equation with live values, its symbols, what to notice and one thing to try."""

from collections.abc import Sequence
from functools import partial
from html import escape

from PyQt6.QtCore import QEvent, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QEnterEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QFrame, QLabel, QWidget

from kdviewer.figures.typeset import Typeset, typeset
from kdviewer.gui.plots.equation import equation_areas, paint_piece
from kdviewer.gui.runner import Runner, explain_failure, single_shot
from kdviewer.gui.theme import look, theme
from kdviewer.gui.widgets.basics import STRETCH, Button, column, flow, frame, label, row, set_flag
from kdviewer.pages.page import Explanation, Term
from kdviewer.pages.wording import ABBREVIATIONS

_THROTTLE_MILLISECONDS = 150  # Typesetting is pure Python, and would slow a drag.


class Equation(QWidget):
    hovered = pyqtSignal(int)  # A term's index, or -1

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setAccessibleName("Equation")
        self._terms: Sequence[Term] = ()
        self._pieces: Sequence[Typeset] = ()
        self._lit = -1

    def show_terms(self, terms: Sequence[Term], pieces: Sequence[Typeset]) -> None:
        self._terms, self._pieces = terms, pieces
        self.setAccessibleDescription(" ".join(term.latex for term in terms))
        self.update()

    def light(self, index: int) -> None:
        self._lit = index
        self.update()

    def areas(self) -> list[QRectF]:
        return equation_areas(self._pieces, QRectF(self.rect()))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for index, area in enumerate(self.areas()):
                term = self._terms[index]
                if index == self._lit:
                    painter.setBrush(theme().color("wash"))
                    painter.drawRoundedRect(area.adjusted(-2, -2, 2, 2), 4, 4)
                paint_piece(painter, term, self._pieces[index], area)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        x = event.position().x()
        under = [
            i for i, area in enumerate(self.areas()) if area.left() - 2 <= x <= area.right() + 2
        ]
        self.hovered.emit(under[0] if under and self._terms[under[0]].name else -1)

    def leaveEvent(self, event: QEvent | None) -> None:
        self.hovered.emit(-1)


class _Definition(QLabel):
    hovered = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("chip")
        self.index = -1

    def define(self, index: int, term: Term) -> None:
        self.index = index
        name = f"{term.name} = {term.latex}" if term.is_value else term.name
        muted = theme().colors["muted"]
        self.setText(
            f"<b>{escape(name)}</b> <span style='color:{muted}'>{escape(term.meaning)}</span>"
        )

    def enterEvent(self, event: QEnterEvent | None) -> None:
        self.hovered.emit(self.index)

    def leaveEvent(self, event: QEvent | None) -> None:
        self.hovered.emit(-1)


class ExplainPanel(QFrame):
    lit = pyqtSignal(str)
    toggle_asked = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.runner = Runner(self)
        self.equation = Equation()
        self.equation.hovered.connect(self._light)
        self.definitions: list[_Definition] = []
        self._wanted: Explanation | None = None
        self._symbols = flow(spacing=(6, 0))
        self._source = label(role="hint", wrap=True)
        self._notice, self._attempt = QLabel(), QLabel()
        for text in self._notice, self._attempt:
            text.setWordWrap(True)
            text.setObjectName("small")
        toggle = self.toggle_asked.emit
        self._fold = Button(
            "Explain",
            "chevron-down",
            toggle,
            "Show or hide the symbols, what to notice and the source",
            "flat",
        )
        self._mathematics = frame(column(self._symbols, self._source, STRETCH, spacing=2))
        self._prose = frame(column(self._notice, self._attempt, STRETCH, spacing=4, margins=(0, 2)))
        left = column(row(self._fold, (self.equation, 1)), self._mathematics, spacing=0)
        self.setLayout(row((left, 8), (self._prose, 5), spacing=16, margins=(10, 4)))
        self._throttle = single_shot(self, _THROTTLE_MILLISECONDS, self._typeset)
        look().changed.connect(self._show_words)

    @property
    def busy(self) -> bool:
        return self._throttle.isActive() or self.runner.busy

    def explain(self, explanation: Explanation) -> None:
        earlier, self._wanted = self._wanted, explanation
        if explanation == earlier:
            return
        if earlier is None or earlier.source != explanation.source:
            self.equation.show_terms((), ())
            self._show_words()
        if not self._throttle.isActive():
            self._throttle.start()

    @property
    def is_open(self) -> bool:
        return not self._mathematics.isHidden()

    def set_open(self, is_open: bool, with_prose: bool) -> None:
        """Folded, it keeps the equation and the thing to try."""
        self._prose.setVisible(with_prose)
        self._notice.setVisible(is_open)
        self._mathematics.setVisible(is_open)
        self._fold.show_icon("chevron-down" if is_open else "chevron-right")

    def _show_words(self) -> None:
        if (wanted := self._wanted) is None:
            return
        self.equation.setFixedHeight(theme().size(46))
        spelt = (f"{name}: {ABBREVIATIONS[name]}." for name in wanted.abbreviations)
        self._source.setText(f"{' '.join(spelt)}\n{wanted.source}".strip())
        self._notice.setText(f"<b>Notice.</b> {escape(wanted.notice)}")
        self._attempt.setText(f"<b>Try.</b> {escape(wanted.attempt)}")
        named = [index for index, term in enumerate(wanted.equation) if term.name]
        while len(self.definitions) < len(named):
            self.definitions.append(definition := _Definition())
            definition.hovered.connect(self._light)
            self._symbols.addWidget(definition)
        while len(self.definitions) > len(named):
            self._symbols.removeWidget(definition := self.definitions.pop())
            definition.hide()
            definition.deleteLater()
        for definition, index in zip(self.definitions, named, strict=True):
            definition.define(index, wanted.equation[index])

    def _typeset(self) -> None:
        self._show_words()
        if wanted := self._wanted:
            show = partial(self.equation.show_terms, wanted.equation)
            self.runner.call(partial(_pieces_of, wanted.equation), show, explain_failure)

    def _light(self, index: int) -> None:
        terms = self._wanted.equation if self._wanted else ()
        self.equation.light(index)
        for definition in self.definitions:
            set_flag(definition, "lit", definition.index == index)
        self.lit.emit(terms[index].link if 0 <= index < len(terms) else "")


def _pieces_of(terms: Sequence[Term]) -> list[Typeset]:
    return [typeset(term.latex) for term in terms]
