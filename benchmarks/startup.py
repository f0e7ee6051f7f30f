"""The time from starting the process to a drawn page, and a newcomer's first visit to each."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.timing import Row, best_time
from kdviewer.pages.catalog import PAGES

_EMPTY_WINDOW = """
import numpy, pyqtgraph
pyqtgraph.plot([0, 1]).repaint()
"""
# The real entry point. It prints the seconds from asking for a page to its painted figures.
_WATCHED = """
import os, sys, time
from kdviewer.cli import main
from kdviewer.gui import app

def start_qt(start=app.start_qt):
    from PyQt6.QtCore import QTimer
    application, page, asked = start(), sys.argv[1], []

    def window():
        return next((w for w in application.topLevelWidgets() if hasattr(w, "pages")), None)

    def visit():
        asked.append(time.perf_counter())
        window().store.show_page(page)

    def look():
        view = window() and window().pages.view
        if view and (asked or page == "start") and (view.numbers or page == "lab"):
            window().repaint()
            print(time.perf_counter() - asked[0] if asked else 0, flush=True)
            window().shut_down() if asked else None
            os._exit(0)

    QTimer(application, timeout=look).start(5)
    QTimer.singleShot(5000, visit)
    return application

app.start_qt = start_qt
main([])
"""
_FOLDERS = "KDVIEWER_STATE", "KDVIEWER_CACHE", "XDG_CONFIG_HOME"
_run = partial(subprocess.run, check=True, stdout=subprocess.PIPE)


def _visit(page: str, *empty_folders: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        private = os.environ | dict.fromkeys(empty_folders, empty)
        return float(_run([sys.executable, "-c", _WATCHED, page], env=private).stdout)


def rows(verbose: bool = False) -> Iterator[Row]:
    empty = best_time(partial(_run, [sys.executable, "-c", _EMPTY_WINDOW]))
    ours = best_time(partial(_visit, "start", *_FOLDERS))
    yield Row("Starting, to a drawn page", ours, empty, "an empty pyqtgraph window")
    times = {name: _visit(name, *_FOLDERS, "NUMBA_CACHE_DIR") for name in [*PAGES][1:]}
    if verbose:
        print(times)
    worst, quick = max(times, key=times.__getitem__), sum(each <= 1 for each in times.values())
    work = "The slowest page's first visit, 5 s after the very first start"
    note = f"{worst}; {quick} of {len(times)} within 1 s"
    yield Row(work, times[worst], _visit(worst, *_FOLDERS), "the same, once compiled", note)


if __name__ == "__main__":
    print(*rows(verbose=True), sep="\n")
