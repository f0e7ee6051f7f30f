"""Starting and ending the application."""

import os
import signal
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from kdviewer.errors import InputError
from kdviewer.io.ending import end_process

if TYPE_CHECKING:
    from PyQt6.QtWidgets import QApplication

_PAGE_SETTING = "page"
_NO_DISPLAY = (
    "There is no display to open the window on. "
    "`kdviewer render --page all --out DIR` draws the pages to files without one."
)


def start_qt() -> "QApplication":
    """The application object, or a plain message where Qt itself would abort."""
    try:
        from PyQt6.QtCore import QtMsgType, qInstallMessageHandler
        from PyQt6.QtWidgets import QApplication
    except ImportError as error:
        raise InputError(f"Qt needs a system library ({error}). `make run` installs it.") from None
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    warnings: list[str] = []

    def listen(kind: QtMsgType, context: object, message: str | None) -> None:
        if kind != QtMsgType.QtFatalMsg:
            warnings.append(message or "")
            return
        # With no display at all, Qt's own reasons blame libraries that are not at fault.
        has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        reasons = [f"Qt reports: {warning}" for warning in warnings[:2] if has_display]
        print(f"kdviewer: {_NO_DISPLAY}", *reasons, sep="\n", file=sys.stderr, flush=True)
        os._exit(1)

    qInstallMessageHandler(listen)
    application = QApplication(["kdviewer"])
    qInstallMessageHandler(None)
    from pyqtgraph.util.garbage_collector import GarbageCollector

    from kdviewer.gui.memory import return_freed_memory
    from kdviewer.gui.naming import name_application

    name_application()
    return_freed_memory(application)
    # Collecting in a worker thread could destroy a widget there, so a GUI timer does it instead.
    application.setProperty("collector", GarbageCollector())
    sys.setswitchinterval(0.001)  # A worker that is compiling then delays the window less.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Unsaved work comes back at the next start.
    return application


def run(
    path: Path | None, changes: Mapping[str, Any] | None = None, page: str | None = None
) -> None:
    """Show the window until it is closed."""
    if path and not path.exists():
        raise InputError(f"{path} is neither a file nor a command. `kdviewer --help` lists those.")
    application = start_qt()
    from PyQt6.QtCore import QSettings

    from kdviewer.gui.runner import job_threads
    from kdviewer.gui.shell.window import Window
    from kdviewer.gui.theme import THEME_SETTING, look
    from kdviewer.pages.catalog import PAGES
    from kdviewer.workspace.state import State

    look().choose(QSettings().value(THEME_SETTING, "system"))
    first = page or QSettings().value(_PAGE_SETTING)
    # A file leads to the page that suits it.
    window = Window(State() if path else State(page=first if first in PAGES else "start"))

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        traceback.print_exception(error)
        window.bug_found.emit(f"Something went wrong inside kdviewer ({kind.__name__}: {error}).")

    sys.excepthook = report
    window.begin(path, changes or {}, page)
    application.exec()
    QSettings().setValue(_PAGE_SETTING, window.store.state.page)
    window.shut_down()
    if job_threads():
        QSettings().sync()
        end_process(0)
