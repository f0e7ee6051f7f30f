"""What the Help menu opens."""

from collections.abc import Iterable
from html import escape
from importlib.metadata import version

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMessageBox, QWidget

from kdviewer.gui.manual.reader import ManualReader
from kdviewer.gui.manual.text import anchor_of
from kdviewer.pages.catalog import PAGES

_OTHER_KEYS = {
    "Arrow keys": "Move a focused slider, or the patch in a focused picture (Shift: by 8)",
    "Space": "In a focused picture, switch to the other patch",
}


def read(parent: QWidget, link: str) -> None:
    """Show a place in the manual, in the window's one reader."""
    reader = parent.findChild(ManualReader) or ManualReader(parent)
    reader.showNormal() if reader.isMinimized() else reader.show()
    reader.raise_()
    reader.activateWindow()
    reader.go(link)


def read_about(parent: QWidget, page: str) -> None:
    read(parent, f"pages.md#{anchor_of(PAGES[page].title)}")


def list_shortcuts(
    parent: QWidget, actions: Iterable[tuple[str | QKeySequence.StandardKey, str]]
) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    keys = {QKeySequence(key).toString(native): text for key, text in actions}
    lines = (
        f"<tr><td><b>{escape(key)}</b>&nbsp;&nbsp;</td><td>{escape(name.rstrip('…'))}</td></tr>"
        for key, name in (keys | _OTHER_KEYS).items()
        if key
    )
    QMessageBox.about(parent, "Keyboard shortcuts", f"<table>{''.join(lines)}</table>")


def about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About kdviewer",
        f"<h3>kdviewer {version('kdviewer')}</h3><p>Kernel descriptors and hierarchical matching "
        "pursuit, to explore, teach and tune. Free software under the GPL, version 3 or later.</p>"
        "<p>After Bo, Ren and Fox (2010), <i>Kernel Descriptors for Visual Recognition</i>, and "
        "Reubold, <i>Kernel Descriptors in comparison with Hierarchical Matching Pursuit</i>.</p>",
    )
