"""Copying and exporting the current page."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QApplication, QInputDialog, QMenu, QWidget

from kdviewer.errors import InputError, message_for
from kdviewer.figures.elements import Figure
from kdviewer.figures.tables import write_table
from kdviewer.gui.export.painting import to_bytes, to_image
from kdviewer.gui.export.sheet import Sheet
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.host.page_view import FigurePage, PageView
from kdviewer.gui.plots.card import Card
from kdviewer.gui.plots.figure_grid import FigureGrid
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import menu_text, submenu
from kdviewer.io.writing import atomic_write, refuse_overwriting
from kdviewer.pages.catalog import PAGES, finished_frame, learn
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
        self.runner = Runner(self, ahead=0)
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
        if not (path := dialogs.file_to_save(self._window, "Export", f"{name}.{format}")):
            return
        if format == "csv":
            assert isinstance(widget, Card)
            assert widget.figure is not None
            self._start(path, Progress("Writing the table"), partial(_table, path, widget.figure))
        else:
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
        count = playback.last(state.inputs) + 1
        grid, drawn = FigureGrid(view.page.layout, view.page.tabs), list[QImage]()
        grid.resize(view.grid.size())
        for key in view.grid.in_front():
            grid.raise_card(key)
        grid.enlarge(grid.cards[view.grid.enlarged.key] if view.grid.enlarged else None)

        def draw(step: tuple[int, Frame]) -> None:
            grid.show_figures(step[1].figures)
            drawn.append(grid.grab().toImage())
            self._progress = Progress("Drawing the animation", step[0], count)
            self.status_changed.emit()

        work = partial(_animation, path, view.page, state, drawn.pop)
        self._start(path, Progress("Drawing the animation"), work, draw)

    def _start(
        self,
        path: Path,
        progress: Progress,
        work: Callable[[], Iterator[Any]],
        on_step: Callable[[Any], object] = id,
    ) -> None:
        """Write a file in the background. `work` yields its steps, and None once it is saved."""
        if self.runner.busy:
            self.failed.emit("Another export is under way. Wait for it, or stop it with Esc.")
            return
        inputs = self._store.state.inputs

        def steps() -> Iterator[Any]:
            refuse_overwriting(path, inputs.files())
            yield from work()

        def take(step: Any) -> None:
            on_step(step) if step else self.told.emit(f"Saved {path}")

        self._progress = progress
        self.runner.submit(steps, take, self._report)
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


def _table(path: Path, figure: Figure) -> Iterator[None]:
    write_table(path, figure)
    yield None


def _animation(
    path: Path, page: Page, state: State, take_picture: Callable[[], QImage]
) -> Iterator[tuple[int, Frame] | None]:
    """Yields each frame for the GUI's thread to draw, and then takes its picture."""
    from PIL import ImageQt

    from kdviewer.gui.shell.animation import GifWriter

    playback = page.playback
    assert playback is not None
    with atomic_write(path) as file:
        gif, last = GifWriter(file), playback.last(state.inputs)
        learned = learn(page, state.page_inputs)
        for step in range(last + 1):
            inputs = state.with_values({playback.path: step}).page_inputs
            yield step, finished_frame(page, inputs, learned)
            picture = ImageQt.fromqimage(take_picture()).convert("RGB")
            gif.add(picture, playback.milliseconds * (4 if step == last else 1))
        gif.end()
    yield None
