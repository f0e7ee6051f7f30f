"""The real window, drawn to files with no display."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kdviewer.errors import InputError
from kdviewer.gui.app import start_qt
from kdviewer.io.formats import atomic_write, refuse_overwriting
from kdviewer.workspace.state import State

if TYPE_CHECKING:
    from kdviewer.gui.shell.window import Window


@dataclass(frozen=True)
class Request:
    folder: Path
    format: str
    figure: str | None  # A figure's key, "all" for each in turn, or None for the page
    size: tuple[int, int]
    scale: float
    theme: Literal["light", "dark"]
    with_equation: bool = False


def render_pages(states: Sequence[State], request: Request) -> Iterator[Path]:
    """Write each state's page once it has settled. A page that fails does not stop the rest."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ["QT_SCALE_FACTOR"] = str(request.scale if request.format == "png" else 1)
    application = start_qt()
    from PyQt6.QtCore import QEventLoop, QLoggingCategory

    from kdviewer.gui.shell.window import Window
    from kdviewer.gui.theme import look

    QLoggingCategory.setFilterRules("default.warning=false")  # The platform lists what it lacks.
    look().choose(request.theme)
    window = Window(states[0])
    window.accuracy.set_open(request.figure == window.accuracy.card.key)  # It can take long.
    if window.accuracy.is_open:
        window.accuracy.toggle_enlarged()
    window.exports.with_equation = request.with_equation
    window.resize(*request.size)
    window.show()
    bugs: list[BaseException] = []
    earlier_hook, sys.excepthook = sys.excepthook, lambda _, error, __: bugs.append(error)
    problems = []
    try:
        for state in states:
            window.store.enter(state)
            window.documents.take_as_saved(None)
            while not bugs and (window.accuracy.busy or not window.settled):
                application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            application.processEvents()
            if bugs:
                raise bugs[0]
            if window.banner.message:
                problems.append(f"{state.page}: {window.banner.message}")
            else:
                yield from _write(window, request)
    finally:
        sys.excepthook = earlier_hook
        window.hide()
        window.shut_down()
    if problems:
        raise InputError("\n".join(problems))


def _write(window: "Window", request: Request) -> Iterator[Path]:
    from PIL import ImageQt

    from kdviewer.gui.shell.exports import export

    state, view = window.store.state, window.pages.view
    assert view is not None
    if request.figure is None:
        path = request.folder / f"{state.page}.{request.format}"
        if request.format == "png":
            refuse_overwriting(path, state.inputs.files())
            with atomic_write(path) as file:
                ImageQt.fromqpixmap(window.grab()).save(file, "PNG")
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
        path = request.folder / f"{state.page}-{key}.{request.format}"
        export(path, window.exports.sheet(cards[key]), request.format, request.scale, state)
        yield path
