"""The real window under real input: time from an event to its painted result.

Run it on a display, or under `xvfb-run`, to count the cost of showing pixels too. With `--folded`,
no live accuracy is scored meanwhile.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PyQt6.QtCore import QEvent, QEventLoop, QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from benchmarks.timing import Row, best_time
from kdviewer.gui.app import start_qt
from kdviewer.gui.host.page_view import FigurePage
from kdviewer.gui.shell.window import Window
from kdviewer.gui.widgets.control import Control, NumberControl
from kdviewer.pages.catalog import PAGES
from kdviewer.workspace.state import State

FIGURE_PAGES = [name for name, entry in PAGES.items() if not entry.own_widget]
_FRAME = 0.033
_TICKS = 40
_LEFT = Qt.MouseButton.LeftButton


@contextmanager
def shown_window() -> Iterator[Window]:
    application = start_qt()
    window = Window(State())
    window.show()
    try:
        yield window
    finally:
        window.hide()
        window.shut_down()
        window.deleteLater()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()  # The painting that is due


def visit(window: Window, name: str) -> FigurePage:
    window.store.use_defaults()
    window.store.show_page(name)
    wait_until(lambda: window.settled)
    view = window.pages.view
    assert isinstance(view, FigurePage)
    if view.form.more.isHidden():
        view.form.fold.click()
    return view


def controls_of(window: Window, view: FigurePage) -> list[Control]:
    lists = view.form.main, view.form.more, window.inputs_panel.working_size
    return [control for each in lists for control in each.controls.values() if control.isVisible()]


def gestures(control: Control) -> Iterator[None]:
    """One input event per step: a drag over a slider's whole length, or each choice in turn."""
    if isinstance(control, NumberControl):
        slider = control.slider
        places = [QPoint(round(x), 9) for x in np.linspace(7, slider.width() - 7, _TICKS)]
        QTest.mousePress(slider, _LEFT, pos=places[0])
        yield
        for place in places[1:]:
            QTest.mouseMove(slider, place)
            yield
        QTest.mouseRelease(slider, _LEFT, pos=places[-1])
        return
    for button in control.buttons.buttons()[::-1] * 4:
        QTest.mouseClick(button, _LEFT)
        yield
    for key in [Qt.Key.Key_Down] * 3 + [Qt.Key.Key_Up] * 3 if control.list.isVisible() else ():
        QTest.keyClick(control.list, key)
        yield


def latencies(window: Window, view: FigurePage, control: Control) -> tuple[list[float], float]:
    """Seconds to each painted result or out-of-date mark; and to a retraining's first result."""
    answers: list[object] = []
    for signal in view.controller.drawn, view.controller.failed:
        signal.connect(answers.append)
    times, state, start = [], window.store.state, time.perf_counter()
    for _ in gestures(control):
        if window.store.state != state:
            wait_until(lambda: answers or view.stale_mark.isVisible())
            times.append(time.perf_counter() - start)
        answers.clear()
        state, start = window.store.state, time.perf_counter()
    wait_until(lambda: not view.controller.out_of_date or window.banner.message)
    for signal in view.controller.drawn, view.controller.failed:
        signal.disconnect(answers.append)
    return times, time.perf_counter() - start


def rows(
    pages: list[str] = FIGURE_PAGES, verbose: bool = False, accuracy: bool = True
) -> Iterator[Row]:
    with shown_window() as window:
        window.accuracy.set_open(accuracy)
        for name in pages:
            view = visit(window, name)
            repaint = best_time(window.repaint, 0.2)
            slowest, retrained = {}, {}
            for control in controls_of(window, view):
                visit(window, name)
                times, retrained[control.path] = latencies(window, view, control)
                slowest[control.path] = float(np.percentile(times, 95))
                if verbose:
                    shown = np.median(times), slowest[control.path], retrained[control.path]
                    print(
                        name, control.path, *(f"{1000 * each:.0f} ms" for each in shown), sep="\t"
                    )
            worst, late = (
                max(slowest, key=slowest.__getitem__),
                max(retrained, key=retrained.__getitem__),
            )
            allowed = max(2 * repaint, _FRAME)
            note = f"{worst}; median control {1000 * np.median(list(slowest.values())):.0f} ms"
            yield Row(
                f"{name}: slowest control, 95th percentile",
                slowest[worst],
                allowed,
                "33 ms or two repaints",
                1,
                note,
            )
            if view.page.training:
                yield Row(
                    f"{name}: first result after retraining", retrained[late], 1, "1 s", 1, late
                )
        visit(window, "kpca")
        start = time.perf_counter()
        window.store.set({"position.gamma": 3.21})
        wait_until(lambda: window.settled)
        yield Row(
            "kpca: all curves refined to 10,000 pairs", time.perf_counter() - start, 1, "1 s", 1
        )


if __name__ == "__main__":
    names = [name for name in sys.argv[1:] if name != "--folded"]
    for row in rows(names or FIGURE_PAGES, verbose=True, accuracy="--folded" not in sys.argv):
        print(row)
