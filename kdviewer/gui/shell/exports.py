"""Copying and exporting the current page."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QApplication, QInputDialog, QMenu, QWidget

from kdviewer.errors import InputError, message_for
from kdviewer.figures.tables import write_table
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.host.page_view import FigurePage, PageView
from kdviewer.gui.plots.card import Card
from kdviewer.gui.plots.figure_grid import FigureGrid
from kdviewer.gui.plots.painting import to_bytes, to_image
from kdviewer.gui.plots.sheet import Sheet
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import menu_text, submenu
from kdviewer.io.formats import atomic_write, check_writable, refuse_overwriting
from kdviewer.pages.catalog import PAGES, finished_frame
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Frame, Page
from kdviewer.progress import Progress
from kdviewer.workspace.state import State

_COPY_SCALE = 2


def sheet_of(widget: QWidget, view: PageView, state: State, with_equation: bool) -> Sheet:
    """A card brings its own title, and a page gets the window's."""
    entry, values = PAGES[state.page], view.values(only_telling=True)
    lines = [", ".join(f"{name} = {value}" for name, value in values.items())]
    if pins := state.page_pins:
        lines.append(f"Pinned → now. {pins[-1].differences(view.values())}")
    if isinstance(widget, Card):
        title, lines[0] = "", f"{entry.title}. {lines[0]}"
    else:
        title = f"{entry.title}: {entry.question}"
        lines.insert(0, ", ".join(f"{each.label} {each.text}" for each in view.numbers))
    equation = view.explanation().equation if with_equation else ()
    return Sheet(widget, title, "\n".join(filter(None, lines)), equation)


def export(path: Path, sheet: Sheet, format: str, scale: float, state: State) -> None:
    refuse_overwriting(path, state.inputs.files())
    if format == "csv":
        assert isinstance(sheet.widget, Card)
        assert sheet.widget.figure is not None
        write_table(path, sheet.widget.figure)
        return
    data = to_bytes(sheet, format, scale)
    with atomic_write(path) as file:
        file.write(data)


class Exports(QObject):
    failed = pyqtSignal(str)
    told = pyqtSignal(str)
    status_changed = pyqtSignal()

    def __init__(self, store: Store, pages: PageStack, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._pages, self._window = store, pages, window
        self.with_equation = False
        self.runner = Runner(self)
        self.runner.idle.connect(self.status_changed)
        self._progress = Progress("")

    @property
    def progress(self) -> Progress | None:
        return self._progress if self.runner.busy else None

    def fill_page_menu(self, menu: QMenu, view: PageView) -> None:
        for format in "png", "pdf", "svg":
            menu.addAction(f"Page as {format.upper()}…", partial(self.save, view.grid, format))
        if isinstance(view, FigurePage) and view.player:
            menu.addAction("Playback as GIF…", partial(self.save_animation, view))
        self._offer_equation(menu)
        menu.addSeparator()
        for card in view.grid.cards.values():
            if card.figure:
                self.fill_figure_menu(submenu(menu, menu_text(card.figure.title)), card)

    def fill_figure_menu(self, menu: QMenu, card: Card) -> None:
        menu.addAction("Copy", partial(self.copy, card))
        for format in "png", "pdf", "svg":
            menu.addAction(f"Save as {format.upper()}…", partial(self.save, card, format))
        menu.addAction("Save data as CSV…", partial(self.save, card, "csv"))

    def sheet(self, widget: QWidget) -> Sheet:
        assert self._pages.view is not None
        return sheet_of(widget, self._pages.view, self._store.state, self.with_equation)

    def copy(self, widget: QWidget) -> None:
        QApplication.clipboard().setImage(to_image(self.sheet(widget), _COPY_SCALE))
        self.told.emit("Copied the picture.")

    def copy_script(self, view: PageView) -> None:
        self._try(lambda: QApplication.clipboard().setText(view.script()), "Copied the script.")

    def save(self, widget: QWidget, format: str) -> None:
        state, scale = self._store.state, 1.0
        if format == "png":
            prompt = "Width in pixels", widget.width() * 2, 100, 12_000
            width, accepted = QInputDialog.getInt(self._window, "Export PNG", *prompt)
            if not accepted:
                return
            scale = width / widget.width()
        name = f"{state.page}-{widget.key}" if isinstance(widget, Card) else state.page
        if path := dialogs.file_to_save(self._window, "Export", f"{name}.{format}"):
            write = partial(export, path, self.sheet(widget), format, scale, state)
            self._try(write, f"Saved {path}")

    def save_dictionary(self, view: PageView | None) -> None:
        learned = view.controller.learned if isinstance(view, FigurePage) else None
        if learned is None:
            self.failed.emit("No dictionary has been learned yet.")
        elif path := dialogs.file_to_save(self._window, "Save dictionary", "dictionary.npz"):
            self._try(partial(learned.save, path, self._store.state.inputs), f"Saved {path}")

    def save_animation(self, view: FigurePage) -> None:
        """Draw every step of the page's playback, away from the screen, into a GIF."""
        state, playback = self._store.state, view.page.playback
        assert playback is not None
        if not (path := dialogs.file_to_save(self._window, "Export", f"{state.page}.gif")):
            return
        steps = range(playback.last(state.inputs) + 1)
        all_inputs = [state.with_values({playback.path: step}).page_inputs for step in steps]
        grid, pictures = FigureGrid(view.page.layout, view.page.tabs), []
        grid.resize(view.grid.size())
        for key in view.grid.in_front():
            grid.raise_card(key)
        grid.enlarge(grid.cards[view.grid.enlarged.key] if view.grid.enlarged else None)

        def add(frame: Frame) -> None:
            grid.show_figures(frame.figures)
            pictures.append(grid.grab().toImage())
            self._progress = Progress("Drawing the animation", len(pictures), len(all_inputs))
            self.status_changed.emit()
            if len(pictures) == len(all_inputs):
                write = partial(_write_gif, path, pictures, playback.milliseconds)
                self.runner.call(write, lambda _: self.told.emit(f"Saved {path}"), self._report)

        self._progress = Progress("Drawing the animation")
        self.runner.cancel()
        self.runner.submit(partial(_frames, view.page, all_inputs, path), add, self._report)
        self.status_changed.emit()

    def _offer_equation(self, menu: QMenu) -> None:
        action = menu.addAction("Include the equation")
        action.setCheckable(True)
        action.setChecked(self.with_equation)
        action.toggled.connect(partial(setattr, self, "with_equation"))

    def _try(self, work: Callable[[], Any], success: str) -> None:
        try:
            work()
        except (InputError, OSError) as error:
            self.failed.emit(message_for(error))
        else:
            self.told.emit(success)

    def _report(self, error: Exception) -> None:
        self.failed.emit(explain_failure(error))


def _frames(page: Page, all_inputs: list[PageInputs], destination: Path) -> Iterator[Frame]:
    refuse_overwriting(destination, all_inputs[0].files())
    check_writable(destination)
    for inputs in all_inputs:
        yield finished_frame(page, inputs)


def _write_gif(path: Path, pictures: list[QImage], milliseconds: int) -> None:
    from PIL import ImageQt

    first, *rest = (ImageQt.fromqimage(picture).convert("RGB") for picture in pictures)
    durations = [milliseconds] * len(rest) + [4 * milliseconds]
    with atomic_write(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
