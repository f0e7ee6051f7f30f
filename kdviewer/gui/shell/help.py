"""The Help menu's two boxes."""

from collections.abc import Iterable
from html import escape
from importlib.metadata import version

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMessageBox, QWidget

_OTHER_KEYS = {
    "Arrow keys": "Move a focused slider, or the patch in a focused picture (Shift: by 8)",
    "Space": "In a focused picture, switch to the other patch",
}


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
