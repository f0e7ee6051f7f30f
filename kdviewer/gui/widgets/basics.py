"""Short ways to make the labels, buttons and layouts that the style sheet knows."""

from collections.abc import Callable, Iterable
from html import escape

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMenuBar,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)
from superqt import QElidingLabel, QFlowLayout

from kdviewer.gui.theme import look, theme

STRETCH = None
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as markup."""
    made = QLabel(text)
    made.setObjectName(role)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    return made


def eliding_label(text: str = "", role: str = "") -> QElidingLabel:
    made = QElidingLabel(text)
    made.setObjectName(role)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setMinimumWidth(20)
    return made


def tip(text: str) -> str:
    """A tooltip that wraps, and in which users' text stays text."""
    return f"<p>{escape(text)}</p>"


def menu_text(text: str) -> str:
    """Users' text on a button or in a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def submenu(parent: QMenu | QMenuBar, title: str) -> QMenu:
    menu = QMenu(title, parent)
    parent.addMenu(menu)
    return menu


class Button(QPushButton):
    """A button whose icon follows the theme. `help` is its tooltip, and its name without text."""

    def __init__(
        self,
        text: str = "",
        icon: str = "",
        action: Callable[[], object] | QMenu | None = None,
        help: str = "",
        role: str = "",
    ) -> None:
        super().__init__(text)
        self.setObjectName(role)
        self.setAccessibleName(text.strip() or help)
        self.setToolTip(tip(help) if help else "")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCheckable(role in ("page", "chip-button", "segment", "toggle"))
        self.setAutoExclusive(role == "page")
        if isinstance(action, QMenu):
            self.setMenu(action)
        elif action:
            self.clicked.connect(lambda: action())
        self.show_icon(icon)
        look().changed.connect(self._restyle)

    def show_icon(self, icon: str) -> None:
        self._icon = icon
        self._restyle()

    def _restyle(self) -> None:
        if self._icon:
            color = "surface" if self.objectName() == "primary" else "muted"
            self.setIcon(theme().icon(self._icon, color))
            self.setIconSize(QSize(theme().size(16), theme().size(16)))


class ComboBox(QComboBox):
    """Until it has the focus, it leaves the wheel to the panel that scrolls behind it."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # By default the wheel gives the focus.

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


def combo_box(name: str, items: Iterable[str], choose: Callable[[int], object]) -> QComboBox:
    made = ComboBox()
    made.setAccessibleName(name)
    made.setMaxVisibleItems(24)
    made.addItems(items)
    made.activated.connect(choose)
    return made


def row(*items: Item, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    """Items side by side. A pair gives an item its share of spare room; margins are (x, y)."""
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def flow(*items: QWidget, spacing: tuple[int, int]) -> QLayout:
    """A row that wraps. The spacing is (x, y)."""
    layout = QFlowLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(spacing[0])
    layout.setVerticalSpacing(spacing[1])
    for item in items:
        layout.addWidget(item)
    return layout


def _filled(
    layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margins: tuple[int, int]
) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins, *margins)
    for item in items:
        part, share = item if isinstance(item, tuple) else (item, 0)
        if isinstance(part, QWidget):
            layout.addWidget(part, share)
        elif part is STRETCH:
            layout.addStretch(1)
        else:
            layout.addLayout(part, share)
    return layout


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setObjectName(role)
    made.setLayout(layout)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def set_flag(widget: QWidget, name: str, value: bool) -> None:
    """Set a property that the style sheet selects on."""
    if bool(widget.property(name)) != value:
        widget.setProperty(name, value)
        for each in widget, *widget.findChildren(QLabel):
            each.style().polish(each)
        widget.update()
