import gc
from functools import partial

import driving
import pytest
from PyQt6.QtCore import QEvent, QSettings

from kdviewer.gui.accuracy.panel import OPEN_SETTING
from kdviewer.gui.files import dialogs
from kdviewer.gui.shell.window import Window
from kdviewer.gui.theme import look
from kdviewer.workspace.state import State


@pytest.fixture
def qtbot(qtbot):
    """Its time limit only ends a test that hangs, and is far too long for a busy machine to hit."""
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=300_000)
    return qtbot


@pytest.fixture
def make_window(qtbot, qapp):
    """Opens windows, and ends them cleanly. An exception in any slot fails the test."""
    qapp.setOrganizationName("kdviewer")
    QSettings().clear()
    QSettings().setValue(OPEN_SETTING, False)  # Live accuracy would keep both cores busy.
    gc.disable()  # As in the application: collecting in a worker could destroy a widget there.
    windows = []

    def make(state=None):
        windows.append(window := Window(state or State()))
        window.show()
        qtbot.waitUntil(lambda: window.settled)
        return window

    yield make
    for window in windows:
        window.hide()
        window.shut_down()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    look().choose("system")
    look().present(False)
    gc.enable()
    gc.collect()


@pytest.fixture
def window(make_window):
    return make_window()


@pytest.fixture
def settle(qtbot, window):
    """Waits until the window's figures are final, having first gone to a page if one is named."""

    def wait(page=None):
        if page:
            driving.click(window.navigation.buttons[page])
        qtbot.waitUntil(lambda: window.settled)
        return window.pages.view

    return wait


@pytest.fixture
def answers(monkeypatch):
    """Append what the next dialogs should answer: a path, a button's text, or None to cancel."""
    queue = []
    for name in "ask", "file_to_open", "file_to_save", "folder_to_open":
        monkeypatch.setattr(dialogs, name, lambda *_: queue.pop(0))
    yield queue
    assert not queue, "A dialog that was expected never came."
