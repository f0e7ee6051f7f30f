"""Time from starting the process to help, to a window that answers, and to a drawn page."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.timing import Row, best_time

# The real entry point, which reports once the first page's figures have been painted.
_WATCHED = """
import os
from kdviewer.cli import main
from kdviewer.gui import app

def start_qt(start=app.start_qt):
    from PyQt6.QtCore import QTimer
    application = start()
    def look():
        windows = [w for w in application.topLevelWidgets() if hasattr(w, "pages")]
        if windows and windows[0].pages.view and windows[0].pages.view.numbers:
            windows[0].repaint()
            os._exit(0)
    QTimer(application, timeout=look).start(5)
    return application

app.start_qt = start_qt
main([])
"""


def rows() -> Iterator[Row]:
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    yield Row(
        "--help",
        best_time(partial(run, [sys.executable, "-m", "kdviewer", "--help"])),
        0.3,
        "0.3 s",
        1,
    )
    with tempfile.TemporaryDirectory() as empty:
        private = os.environ | {"KDVIEWER_STATE": empty, "XDG_CONFIG_HOME": empty}
        window = partial(run, [sys.executable, "-c", _WATCHED], env=private)
        yield Row("start to a drawn first page", best_time(window), 1.5, "1.5 s", 1)
        start = time.perf_counter()
        window(env=private | {"NUMBA_CACHE_DIR": empty})
        yield Row("the same with nothing compiled", time.perf_counter() - start, 2, "2 s", 1)
