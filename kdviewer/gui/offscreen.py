"""The real window, drawn to files with no display."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kdviewer.errors import InputError
from kdviewer.gui.app import start_qt
from kdviewer.io.outputs import FIGURE, FIGURE_TABLE
from kdviewer.io.writing import atomic_write
from kdviewer.workspace.state import State

if TYPE_CHECKING:
    from kdviewer.gui.shell.window import Window


_application = cache(start_qt)  # Qt ends when the last reference to it goes.


@dataclass(frozen=True)
class Request:
    folder: Path
    format: str
    figure: str | None  # A figure's key, "all" for each in turn, or None for the page
    size: tuple[int, int]
    scale: float
    theme: Literal["light", "dark"]
    with_equation: bool = False
    force: bool = False

    def path_for(self, name: str, state: State) -> Path:
        path = self.folder / f"{name}.{self.format}"
        kind = FIGURE_TABLE if self.format == "csv" else FIGURE
        kind.check(path, state.inputs.files(), self.force)
        return path


def start_offscreen(theme: Literal["light", "dark"], scale: float = 1) -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ["QT_SCALE_FACTOR"] = str(scale)
    _application()
    from PyQt6.QtCore import QLoggingCategory

    from kdviewer.gui.theme import look

    QLoggingCategory.setFilterRules("default.warning=false")  # The platform lists what it lacks.
    look().choose(theme)


@contextmanager
def offscreen_window(state: State) -> Iterator[tuple["Window", Callable[[], None]]]:
    """A window, and a function that waits until all in it is final. That raises any bug."""
    from PyQt6.QtCore import QCoreApplication, QEventLoop

    from kdviewer.gui.shell.window import Window

    window, bugs = Window(state), list[BaseException]()

    def settle() -> None:
        while not bugs and (window.accuracy.busy or not window.settled):
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QCoreApplication.processEvents()
        if bugs:
            raise bugs[0]

    window.show()
    earlier_hook, sys.excepthook = sys.excepthook, lambda _, error, __: bugs.append(error)
    try:
        yield window, settle
    finally:
        sys.excepthook = earlier_hook
        window.hide()
        window.shut_down()
    if bugs:
        raise bugs[0]


def render_pages(states: Sequence[State], request: Request) -> Iterator[Path]:
    """Write each state's page once it has settled. A page that fails does not stop the rest."""
    start_offscreen(request.theme, request.scale if request.format == "png" else 1)
    problems = []
    with offscreen_window(states[0]) as (window, settle):
        window.accuracy.set_open(request.figure == window.accuracy.card.key)  # It can take long.
        if window.accuracy.is_open:
            window.accuracy.toggle_enlarged()
        window.exports.with_equation = request.with_equation
        window.resize(*request.size)
        for state in states:
            window.store.enter(state)
            window.documents.take_as_saved(None)
            settle()
            if window.banner.message:
                problems.append(f"{state.page}: {window.banner.message}")
            else:
                yield from _write(window, request)
    if problems:
        raise InputError("\n".join(problems))


def _write(window: "Window", request: Request) -> Iterator[Path]:
    from kdviewer.gui.export.painting import png_bytes
    from kdviewer.gui.shell.exports import export

    state, view = window.store.state, window.pages.view
    assert view is not None
    if request.figure is None:
        path = request.path_for(state.page, state)
        if request.format == "png":
            with atomic_write(path) as file:
                file.write(png_bytes(window.grab().toImage()))
        else:
            export(path, window.exports.sheet(view.grid), request.format, request.scale, state)
        yield path
        return
    cards, keys, accuracy = dict(view.grid.cards), list(view.grid.figures), window.accuracy
    if accuracy.follower.failure:
        raise InputError(accuracy.follower.failure)
    if accuracy.follower.answer:
        cards[accuracy.card.key] = accuracy.card
        keys.append(accuracy.card.key)
    if request.figure not in ("all", *keys):
        raise InputError(f"{state.page} has no figure {request.figure!r}, but {', '.join(keys)}.")
    for key in keys if request.figure == "all" else [request.figure]:
        path = request.path_for(f"{state.page}-{key}", state)
        export(path, window.exports.sheet(cards[key]), request.format, request.scale, state)
        yield path
