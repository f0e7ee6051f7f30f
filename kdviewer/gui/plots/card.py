"""One figure with its title, legend, colour bar and read-out."""

from collections.abc import Sequence
from typing import cast

from PyQt6.QtCore import QEvent, QPoint, Qt, pyqtSignal
from PyQt6.QtGui import QContextMenuEvent, QEnterEvent, QMouseEvent, QResizeEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy

from kdviewer.figures.elements import Figure, Plot, Series
from kdviewer.gui.plots.colors import ColorBar
from kdviewer.gui.plots.legend import Legend
from kdviewer.gui.plots.pictures_view import PicturesView
from kdviewer.gui.plots.plot_view import PlotView
from kdviewer.gui.theme import look
from kdviewer.gui.widgets.basics import (
    Button,
    column,
    eliding_label,
    frame,
    label,
    row,
    set_flag,
    tip,
)


class Card(QFrame):
    pointed = pyqtSignal(object, object)
    enlarge_asked = pyqtSignal(object)  # This card
    menu_asked = pyqtSignal(object, QPoint)

    def __init__(self, key: str) -> None:
        super().__init__()
        self.key = key
        self.figure: Figure | None = None
        self.view: PlotView | PicturesView | None = None
        self._ghosts: Sequence[Series] = ()
        self.setObjectName("card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._title, self._legend, self._bar = eliding_label(role="heading"), Legend(), ColorBar()
        self.hint = label(role="hint")
        top = row((self._title, 1), self.hint)
        self._layout = column(top, self._legend, self._bar, spacing=3, margins=(10, 8))
        self.setLayout(self._layout)
        self.reading = label(role="badge")
        self.enlarge = Button(
            "", "arrow-expand", self._ask_to_enlarge, "Fill the window, or go back", "flat"
        )
        more = Button("", "dots-horizontal", self._ask_for_menu, "Copy or export", "flat")
        self.tools = frame(row(self.enlarge, more, spacing=0, margins=(2, 1)), "card")
        self.veil = label("Hidden until the answer", "veil")
        self.veil.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for floating in self.reading, self.tools, self.veil:
            floating.setParent(self)
            floating.hide()
        look().changed.connect(self._redraw)

    def show_figure(self, figure: Figure, ghosts: Sequence[Series] = ()) -> None:
        if figure is not self.figure or ghosts or self._ghosts:
            self.figure, self._ghosts = figure, ghosts
            self._redraw()

    def light(self, link: str) -> None:
        set_flag(self, "lit", link == self.key)
        if isinstance(self.view, PlotView):
            self.view.light(link)

    def enterEvent(self, event: QEnterEvent | None) -> None:
        self.tools.show()
        self.tools.raise_()

    def leaveEvent(self, event: QEvent | None) -> None:
        self.tools.hide()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.veil.setGeometry(self.rect())
        self.tools.adjustSize()
        self.tools.move(self.width() - self.tools.width() - 4, 4)
        self.fit_hint()

    def fit_hint(self) -> None:
        """The hint shows only where it leaves the title whole."""
        title = self._title.fontMetrics().horizontalAdvance(self._title.text())
        room = self.width() - title - self.hint.sizeHint().width()
        self.hint.setVisible(bool(self.hint.text()) and room > 36)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self._ask_to_enlarge()

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        self.menu_asked.emit(self, event.globalPos())

    def _ask_to_enlarge(self) -> None:
        self.enlarge_asked.emit(self)

    def _ask_for_menu(self) -> None:
        self.menu_asked.emit(self, self.tools.mapToGlobal(self.tools.rect().bottomLeft()))

    def _redraw(self) -> None:
        if (figure := self.figure) is None:
            return
        view = self._view_of(PlotView if isinstance(figure, Plot) else PicturesView)
        if (figure.title, figure.hint) != (self._title.text(), self.hint.text()):
            self._title.setText(figure.title)
            self._title.setToolTip(tip(". ".join(filter(None, [figure.title, figure.hint]))))
            self.hint.setText(figure.hint)
            self.fit_hint()
            view.setAccessibleName(figure.title)
        if isinstance(figure, Plot):
            cast(PlotView, view).show_figure(figure, self._ghosts)
            self._legend.show_series(figure.series, self._ghosts)
            self._bar.show_scale(figure.heat.scale if figure.heat else None)
        else:
            cast(PicturesView, view).show_figure(figure)
            self._legend.show_series((), ())
            self._bar.show_scale(figure.scale)

    def _view_of(self, kind: type[PlotView | PicturesView]) -> PlotView | PicturesView:
        if not isinstance(self.view, kind):
            if self.view:
                self.view.hide()
                self.view.deleteLater()
            self.view = kind()
            self.view.pointed.connect(self.pointed)
            self.view.hovered.connect(self._show_reading)
            self._layout.insertWidget(2, self.view, 1)
            self.veil.raise_()
        return self.view

    def _show_reading(self, text: str) -> None:
        self.reading.setText(text)
        self.reading.adjustSize()
        self.reading.move(6, self.height() - self.reading.height() - 5)
        self.reading.setVisible(bool(text))
        self.reading.raise_()
