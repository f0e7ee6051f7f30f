"""The window's side of a page: its figures, its controls and its progress."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PyQt6.QtCore import QPoint, pyqtSignal
from PyQt6.QtWidgets import QWidget

from kdviewer.errors import InputError
from kdviewer.figures.elements import Changes
from kdviewer.gui.files.documents import Documents
from kdviewer.gui.host.controller import PageController
from kdviewer.gui.host.number_line import NumberLine
from kdviewer.gui.host.player import Player
from kdviewer.gui.plots.figure_grid import FigureGrid
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import Button, column, eliding_label, frame, label, row, tip
from kdviewer.gui.widgets.form import Form
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page
from kdviewer.progress import Progress
from kdviewer.workspace.values import values_in_use


@dataclass(frozen=True)
class Context:
    store: Store
    documents: Documents


class PageView(QWidget):
    """What the window asks of every page. The widget itself is the middle of the window."""

    failed = pyqtSignal(str)  # An empty message withdraws the last one.
    status_changed = pyqtSignal()
    menu_asked = pyqtSignal(object, QPoint)  # A card, and where
    enlarged_changed = pyqtSignal()
    explanation_changed = pyqtSignal()  # Not needed after a change in the store
    told = pyqtSignal(str)
    figure_asked = pyqtSignal(str)  # The key of a figure on the page that is being opened

    panel: QWidget  # Goes in the side bar.
    grid: FigureGrid  # The visible figures, for pinning and export
    player: Player | None = None
    is_out_of_date = False
    tab_name = ""  # Of a page that has tabs of its own
    numbers: tuple[Number, ...] = ()

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store

    @property
    def progress(self) -> Progress | None:
        """None once the figures are final."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Follow the store. Called on entering the page and on every change while it shows."""
        raise NotImplementedError

    def controls(self) -> Controls:
        raise NotImplementedError

    def explanation(self) -> Explanation:
        raise NotImplementedError

    def script(self) -> str:
        raise NotImplementedError

    def light(self, link: str) -> None:
        raise NotImplementedError

    def values(self, only_telling: bool = False) -> dict[str, str]:
        """What the figures depend on, in words; or just the main values and those changed."""
        return values_in_use(self._store.state, self.controls(), self.grid.figures, only_telling)

    def show_pins(self) -> None:
        pins = self._store.state.page_pins
        self.grid.show_pins(pins, self.values() if pins else {})

    def veil(self, keys: Sequence[str]) -> None:
        """Cover the figures that would give away the answer to a lesson's question."""
        for key, card in self.grid.cards.items():
            card.veil.setVisible(key in keys)

    def leave(self) -> None:
        """Another page is about to show."""

    def stop(self) -> None:
        raise NotImplementedError

    def shut_down(self) -> None:
        """End all threads and processes."""
        self.leave()


class FigurePage(PageView):
    """Shows any `Page` from `kdviewer.pages`."""

    grid_kind = FigureGrid

    def __init__(self, page: Page, name: str, context: Context) -> None:
        super().__init__(context.store)
        self.name, self.page = name, page
        self.controller = PageController(page, self)
        self.grid = self.grid_kind(page.layout, page.tabs)
        self.panel = self.form = Form(self._store)
        self.pin_note = eliding_label(role="small")
        self.pin_note.hide()
        self.number_line = NumberLine()
        self.stale_mark = label("Out of date", "badge")
        self.resume = Button("Resume", "play", self._resume, "Continue the computation", "flat")
        self.footer = row((self.number_line, 1), self.stale_mark, self.resume, margins=(2, 0))
        self.footer.addStrut(22)
        self.warning, self._offered = label(wrap=True), dict[str, Any]()
        self.offer = Button(action=lambda: self._store.set(self._offered))
        self._notice = frame(row((self.warning, 1), self.offer, margins=(12, 4)), "banner")
        self._notice.hide()
        self.body = column(self._notice, self.pin_note, (self.grid, 1), self.footer, spacing=4)
        if page.playback:
            self.player = Player(self._store, page.playback)
            self.body.insertWidget(3, self.player)
        self.setLayout(self.body)
        self.grid.pointed.connect(self.point)
        self.grid.menu_asked.connect(self.menu_asked)
        self.grid.enlarged_changed.connect(self.enlarged_changed)
        self.controller.drawn.connect(self._show_frame)
        self.controller.failed.connect(self.failed)
        self.controller.status_changed.connect(self._show_status)

    @property
    def progress(self) -> Progress | None:
        return self.controller.progress

    def refresh(self) -> None:
        state = self._store.state
        self.controller.show(state.page_inputs)
        self.form.show_controls(self.controls())
        if self.player:
            self.player.refresh()
        self.show_pins()

    def show_pins(self) -> None:
        super().show_pins()
        pins = self._store.state.page_pins
        self.pin_note.setVisible(bool(pins))
        if pins:
            changes = pins[-1].differences(self.values())
            same = pins[-1].label or "Pinned. Change a value, or open another image, to compare."
            self.pin_note.setText(f"Pinned → now.  {changes}" if changes else same)
            self.pin_note.setToolTip(tip(self.pin_note.text()))
        self.number_line.show_numbers(self.numbers, pins[-1].numbers if pins else {})

    def controls(self) -> Controls:
        return self.page.controls(self._store.state.page_inputs)

    def explanation(self) -> Explanation:
        return self.page.explain(self._store.state.settings)

    def script(self) -> str:
        if self.page.training and self.controller.learned is None:
            raise InputError("This page has no numbers yet.")
        return self.page.script(self._store.state.page_inputs, self.controller.learned)

    def light(self, link: str) -> None:
        self.form.light(link)
        self.grid.light(link)

    def veil(self, keys: Sequence[str]) -> None:
        super().veil(keys)
        self.number_line.setVisible(not keys)

    def leave(self) -> None:
        self.controller.forget()

    def stop(self) -> None:
        self.controller.stop()
        if self.player:
            self.player.pause()

    def point(self, changes: Changes, gesture: Any) -> None:
        """A press or a drag in a figure."""
        self._store.set(changes, gesture)

    def _resume(self) -> None:
        self.controller.forget()
        self.refresh()

    def _show_frame(self, frame: Frame) -> None:
        self.grid.show_figures(frame.figures)
        self.numbers = frame.numbers
        if self._store.state.page == self.name:
            self.show_pins()
        self.number_line.show_remark(frame.remark)
        text, changes = frame.offer or ("", {})
        self._offered = dict(changes)
        self.offer.setText(text)
        self.offer.setAccessibleName(text)
        self.offer.setVisible(bool(text))
        self.warning.setText(frame.warning)
        self._notice.setVisible(bool(frame.warning))
        self.failed.emit("")

    def _show_status(self) -> None:
        self.is_out_of_date = self.controller.out_of_date
        self.stale_mark.setVisible(self.controller.out_of_date and bool(self.numbers))
        self.resume.setVisible(self.controller.stopped)
        self.status_changed.emit()
