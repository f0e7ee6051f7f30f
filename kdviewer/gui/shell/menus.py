"""The menu bar and the toolbar, built from the table of actions."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMainWindow, QMenu, QMenuBar

from kdviewer.gui.shell.actions import Action, Keys, Menu, actions_in
from kdviewer.gui.widgets.basics import Button, frame, row, submenu

_TOOLBAR = {  # The id of an action or menu: text, icon, tooltip
    "open": ("Open", "folder-open-outline", "Open an image or workspace"),
    "samples": ("Samples", "image-multiple-outline", ""),
    "undo": ("", "undo", "Undo"),
    "redo": ("", "redo", "Redo"),
    "pin": (
        "Pin",
        "pin-outline",
        "Freeze this page, to compare it with other values or another image",
    ),
    "clear_pins": ("", "pin-off-outline", "Clear this page's pins"),
    "export": ("Export", "export-variant", ""),
}


class Menus:
    """`actions`, `menus` and `buttons` are all keyed by the table's ids."""

    def __init__(self, window: QMainWindow, table: Sequence[Menu]) -> None:
        self._table = list(actions_in(table))
        self.actions = {each.id: _qt_action(each, window) for each in self._table}
        self.menus: dict[str, QMenu] = {}
        window.setMenuBar(bar := QMenuBar())
        for menu in table:
            self._build(submenu(bar, menu.text), menu)
        self.buttons: dict[str, Button] = {}
        for id, (text, icon, help) in _TOOLBAR.items():
            action = self.actions.get(id)
            button = Button(text, icon, action.trigger if action else self.menus[id], help)
            if action:
                button.setEnabled(action.isEnabled())
                action.enabledChanged.connect(button.setEnabled)
            self.buttons[id] = button
        self.toolbar = frame(row(*self.buttons.values(), spacing=4))

    def refresh(self) -> None:
        for each in self._table:
            if each.enabled:
                self.actions[each.id].setEnabled(bool(each.enabled()))
        self.buttons["clear_pins"].setVisible(self.actions["clear_pins"].isEnabled())

    def _build(self, made: QMenu, menu: Menu) -> None:
        self.menus[menu.id] = made
        if menu.fill:
            made.aboutToShow.connect(partial(self._fill, made, menu))
        else:
            self._fill(made, menu)

    def _fill(self, made: QMenu, menu: Menu) -> None:
        for earlier in made.findChildren((QMenu, QActionGroup)):
            earlier.deleteLater()
        made.clear()
        alternatives = QActionGroup(made)
        for item in menu.items:
            if item is None:
                made.addSeparator()
            elif isinstance(item, Menu):
                self._build(submenu(made, item.text), item)
            else:
                made.addAction(action := self.actions[item if isinstance(item, str) else item.id])
                if action.isCheckable():
                    alternatives.addAction(action)
        if menu.fill:
            menu.fill(made)


def _qt_action(action: Action, window: QMainWindow) -> QAction:
    do, keys = action.do, action.keys
    if isinstance(do, QAction):
        made = do
    else:
        made = QAction(action.text, window)
        made.triggered.connect(lambda: do())
    made.setShortcuts(
        QKeySequence.keyBindings(keys) if isinstance(keys, Keys) else [QKeySequence(keys)]
    )
    made.setCheckable(action.checked is not None)
    made.setChecked(bool(action.checked))
    window.addAction(made)  # Its shortcut then works while the menu bar is hidden.
    return made
