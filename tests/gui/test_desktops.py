"""What Windows and macOS need of the window."""

import platform

from driving import press
from PyQt6.QtCore import QSettings
from PyQt6.QtGui import QFontDatabase

from kdviewer.gui.naming import name_application
from kdviewer.gui.theme import theme


def test_a_mac_presents_without_f11(make_window, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    window = make_window()

    press(window, "Ctrl+Shift+F")

    assert window.view_mode.presenting


def test_icons_come_from_one_private_font(window):
    picture = theme().icon("undo").pixmap(24).toImage()

    assert any(picture.pixelColor(x, 12).alpha() for x in range(24))
    # qtawesome loads this with the rest of its fonts, when it also installs them on Windows.
    assert "codicon" not in QFontDatabase.families()


def test_settings_stored_under_pythons_name_are_found_once(qapp):
    def start():
        qapp.setApplicationName("python")
        name_application()
        return QSettings()

    start().clear()
    qapp.setApplicationName("python")
    QSettings().setValue("recent", ["a.kdv", "b.kdv"])

    assert start().value("recent") == ["a.kdv", "b.kdv"]
    assert qapp.applicationName() == "kdviewer"
    QSettings().setValue("recent", ["c.kdv", "d.kdv"])
    assert start().value("recent") == ["c.kdv", "d.kdv"]
