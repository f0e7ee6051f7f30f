"""The real window under real input: the time from an event to its painted result.

Run it on a display, or under `xvfb-run`, to count the cost of showing pixels too. As a module it
lists every control of the pages that are named. With `--folded`, no accuracy is scored meanwhile.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PyQt6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from benchmarks.timing import Row, best_time
from kdviewer.gui.app import start_qt
from kdviewer.gui.host.page_view import FigurePage, PageView
from kdviewer.gui.plots.card import Card
from kdviewer.gui.shell.window import Window
from kdviewer.gui.widgets.control import Control, NumberControl
from kdviewer.gui.widgets.form import Form
from kdviewer.pages.catalog import PAGES
from kdviewer.workspace.state import State

_TICKS = 40
_LEFT = Qt.MouseButton.LeftButton


@contextmanager
def shown_window() -> Iterator[Window]:
    application = start_qt()
    window = Window(State())
    window.show()
    window.pages.warm_up()
    wait_until(lambda: not window.pages.is_warming_up)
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
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # As the real event loop does


def visit(window: Window, name: str) -> PageView:
    window.store.use_defaults()
    window.store.show_page(name)
    wait_until(lambda: window.settled)
    view = window.pages.view
    form = view.panel if isinstance(view.panel, Form) else view.panel.findChild(Form)
    if form.more.isHidden():
        form.fold.click()
    return view


def controls_of(window: Window) -> list[Control]:
    controls = window.side.findChildren(Control)
    return [c for c in controls if c.isVisible() and hasattr(c, "slider") | hasattr(c, "buttons")]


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
    keys = ([Qt.Key.Key_Down] * 3 + [Qt.Key.Key_Up] * 3) * 2
    for key in keys if control.list.isVisible() else ():
        QTest.keyClick(control.list, key)
        yield


def latencies(window: Window, view: PageView, control: Control) -> list[float]:
    """Seconds to each painted result or, where a page must learn first, out-of-date mark."""
    answers: list[object] = []
    draws = isinstance(view, FigurePage)
    signals = (view.controller.drawn, view.controller.failed) if draws else ()
    for signal in signals:
        signal.connect(answers.append)
    times, state, start = [], window.store.state, time.perf_counter()
    for _ in gestures(control):
        if window.store.state != state:
            wait_until(lambda: not draws or answers or view.stale_mark.isVisible())
            times.append(time.perf_counter() - start)
        answers.clear()
        state, start = window.store.state, time.perf_counter()
    wait_until(lambda: not view.is_out_of_date or window.banner.message)
    for signal in signals:
        signal.disconnect(answers.append)
    return times


def looking_latencies(card: Card) -> tuple[list[float], list[float]]:
    """For turning the wheel in and out, and for moving the pointer across."""
    target = card.view.viewport() if hasattr(card.view, "viewport") else card.view
    middle = QPointF(target.rect().center())
    rest = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase

    def timed(event: Callable[..., object], *arguments: object) -> float:
        start = time.perf_counter()
        event(target, *arguments)
        QApplication.processEvents()
        return time.perf_counter() - start

    turns = (
        QWheelEvent(middle, middle, QPoint(), QPoint(0, turn), *rest, False)
        for turn in [120] * 10 + [-120] * 10
    )
    zooms = [timed(QApplication.sendEvent, turn) for turn in turns]
    places = np.linspace(0.2, 0.8, 20)[:, None] * (target.width(), target.height())
    return zooms, [timed(QTest.mouseMove, QPoint(*place)) for place in places.astype(int).tolist()]


def rows(pages: list[str] | None = None, accuracy: bool = True) -> Iterator[Row]:
    """Each control, and each figure, counts by its 95th percentile."""
    found: dict[str, dict[str, float]] = {"control": {}, "zoom": {}, "hover": {}}
    with shown_window() as window:
        window.accuracy.set_open(accuracy)
        visit(window, "descriptors")
        repaint = best_time(window.repaint, 0.2)
        for name in pages or PAGES:
            view = visit(window, name)
            wait_until(lambda: not window.accuracy.busy)
            for key in view.grid.figures:
                view.grid.raise_card(key)
                QApplication.processEvents()
                for kind, times in zip(
                    ("zoom", "hover"), looking_latencies(view.grid.cards[key]), strict=True
                ):
                    found[kind][f"{key} on {name}"] = float(np.percentile(times, 95))
            for key in reversed(view.grid.cards):
                view.grid.raise_card(key)
            for control in controls_of(window):
                visit(window, name)
                times = latencies(window, view, control) or [0]
                found["control"][f"{control.path} on {name}"] = float(np.percentile(times, 95))
                if pages:
                    print(name, control.path, *np.round(1000 * np.percentile(times, [50, 95])))
    for kind, times in found.items():
        worst, median = max(times, key=times.__getitem__), float(np.median([*times.values()]))
        quick = sum(each <= 1 / 30 for each in times.values())
        note = (
            f"{quick} of {len(times)} within 33 ms; slowest {1000 * times[worst]:.0f} ms, {worst}"
        )
        yield Row(f"The window's median {kind}", median, repaint, "repainting the window", note)


if __name__ == "__main__":
    names = [name for name in sys.argv[1:] if name != "--folded"]
    print(*rows(names or list(PAGES), accuracy="--folded" not in sys.argv), sep="\n")
