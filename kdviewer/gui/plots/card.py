"""One figure with its title, legend, colour bar and read-out."""

from typing import cast

from PyQt6.QtCore import QEvent, QPoint, Qt, pyqtSignal
from PyQt6.QtGui import QContextMenuEvent, QEnterEvent, QMouseEvent, QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy

from kdviewer.figures.elements import Figure, Plot
from kdviewer.gui.plots.colors import ColorBar
from kdviewer.gui.plots.legend import Legend
from kdviewer.gui.plots.looking import Looking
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

    def __init__(self, key: str, looking: Looking | None = None) -> None:
        super().__init__()
        self.key = key
        self.figure: Figure | None = None
        self._view: PlotView | PicturesView | None = None
        self._is_due = False
        self._is_exporting = False
        self.looking = looking or Looking(self)
        self.setObjectName("card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.title, self.legend, self._bar = eliding_label(role="heading"), Legend(), ColorBar()
        self.hint = label(role="hint")
        top = row((self.title, 1), self.hint)
        self._layout = column(top, self.legend, self._bar, spacing=2, margins=(10, 6))
        self.setLayout(self._layout)
        self.reading = label(role="badge")
        self.enlarge = Button(
            "", "arrow-expand", self._ask_to_enlarge, "Fill the window, or go back", "flat"
        )
        more = Button("", "dots-horizontal", self._ask_for_menu, "Copy or export", "flat")
        self.tools = frame(row(self.enlarge, more, spacing=0, margins=(2, 1)), "card")
        self.unzoom = Button("Reset zoom", "magnify-minus-outline", self._unzoom, "Key: 0", "link")
        self.veil = label("Hidden until the answer", "veil")
        self.veil.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for floating in self.reading, self.tools, self.unzoom, self.veil:
            floating.setParent(self)
            floating.hide()
        look().changed.connect(self._redraw)
        self.looking.zoomed.connect(self.show_aids)

    @property
    def view(self) -> PlotView | PicturesView | None:
        self._catch_up()
        return self._view

    def show_figure(self, figure: Figure) -> None:
        """A card behind a tab draws it only when it is wanted."""
        if figure is not self.figure:
            self.figure, self._is_due = figure, True
            if not self.isHidden():
                self._redraw()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._catch_up()

    def light(self, link: str) -> None:
        set_flag(self, "lit", link == self.key)
        if isinstance(self.view, PlotView):
            self.view.light(link)

    def enterEvent(self, event: QEnterEvent | None) -> None:
        self.tools.show()
        self.tools.raise_()
        self.show_aids()

    def leaveEvent(self, event: QEvent | None) -> None:
        self.tools.hide()
        self.show_aids()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.veil.setGeometry(self.rect())
        self.tools.adjustSize()
        self.tools.move(self.width() - self.tools.width() - 4, 4)
        self.show_aids()

    def show_aids(self) -> None:
        """The hint shows only where it leaves the title whole."""
        title = self.title.fontMetrics().horizontalAdvance(self.title.text())
        room = self.width() - title - self.hint.sizeHint().width()
        has_room = room > 36 and self.tools.isHidden()
        self.hint.setVisible(bool(self.hint.text()) and has_room and not self._is_exporting)
        is_zoomed = bool(self._view and self._view.scenes & self.looking.zooms.keys())
        self.unzoom.setVisible(is_zoomed and not self._is_exporting)
        if not self.unzoom.isHidden():
            self.unzoom.adjustSize()
            self.unzoom.move(
                self.rect().bottomRight() - self.unzoom.rect().bottomRight() - QPoint(4, 3)
            )
            self.unzoom.raise_()

    def set_exporting(self, is_exporting: bool) -> None:
        self._catch_up()
        self._is_exporting = is_exporting
        self.show_aids()

    def _unzoom(self) -> None:
        self.looking.set_zooms(dict.fromkeys(self.view.scenes))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self._ask_to_enlarge()

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        self.menu_asked.emit(self, event.globalPos())

    def _ask_to_enlarge(self) -> None:
        self.enlarge_asked.emit(self)

    def _ask_for_menu(self) -> None:
        self.menu_asked.emit(self, self.tools.mapToGlobal(self.tools.rect().bottomLeft()))

    def _catch_up(self) -> None:
        if self._is_due:
            self._redraw()

    def _redraw(self) -> None:
        self._is_due = False
        if (figure := self.figure) is None:
            return
        view = self._view_of(PlotView if isinstance(figure, Plot) else PicturesView)
        if (figure.title, figure.hint) != (self.title.text(), self.hint.text()):
            self.title.setText(figure.title)
            self.title.setToolTip(tip(". ".join(filter(None, [figure.title, figure.hint]))))
            self.hint.setText(figure.hint)
            view.setAccessibleName(figure.title)
        if isinstance(figure, Plot):
            cast(PlotView, view).show_figure(figure)
            self.legend.show_series(figure.series)
            self._bar.show_scale(figure.heat.scale if figure.heat else None)
        else:
            cast(PicturesView, view).show_figure(figure)
            self.legend.show_series(())
            self._bar.show_scale(figure.scale)
        self.show_aids()

    def _view_of(self, kind: type[PlotView | PicturesView]) -> PlotView | PicturesView:
        if not isinstance(self._view, kind):
            if self._view:
                self._view.hide()
                self._view.deleteLater()
            self._view = kind(self.key, self.looking)
            self._view.pointed.connect(self.pointed)
            self._view.hovered.connect(self._show_reading)
            self._layout.insertWidget(2, self._view, 1)
            self.veil.raise_()
        return self._view

    def _show_reading(self, text: str) -> None:
        self.reading.setText(text)
        self.reading.adjustSize()
        self.reading.move(6, self.height() - self.reading.height() - 5)
        self.reading.setVisible(bool(text))
        self.reading.raise_()
