"""The menus, their shortcuts, and the buttons beside the page's title."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, get_args

from PyQt6.QtCore import QObject, QSettings
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QApplication, QMenu, QMenuBar

from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import PageView
from kdviewer.gui.host.pinning import clear_pins, pin
from kdviewer.gui.shell import help
from kdviewer.gui.theme import Choice, look
from kdviewer.gui.widgets.basics import Button, frame, menu_text, row, submenu
from kdviewer.io.image.sources import sample_photo
from kdviewer.io.samples import PHOTOS, SETS, set_path
from kdviewer.pages.catalog import PAGES
from kdviewer.workspace.lessons import bundled_lessons, lesson_title

if TYPE_CHECKING:
    from kdviewer.gui.shell.window import Window

THEME_SETTING = "theme"
_Keys = QKeySequence.StandardKey


class Menus(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self.actions: dict[str, QAction] = {}
        self.samples, self.export = QMenu("&Samples", window), QMenu("&Export", window)
        self.export.aboutToShow.connect(self._fill_export)
        bar = QMenuBar()
        window.setMenuBar(bar)
        self._file(submenu(bar, "&File"))
        self._edit(submenu(bar, "&Edit"))
        self._view(submenu(bar, "&View"))
        self._lessons(submenu(bar, "&Lessons"))
        self._help(submenu(bar, "&Help"))
        history = window.store.history
        self.undo = Button("", "undo", history.undo, "Undo")
        self.redo = Button("", "redo", history.redo, "Redo")
        self.pin = Button(
            "Pin",
            "pin-outline",
            self._on_page(partial(pin, window.store)),
            "Freeze these curves for comparison",
        )
        self.unpin = Button(
            "", "pin-off-outline", partial(clear_pins, window.store), "Clear this page's pins"
        )
        self.toolbar = frame(
            row(
                Button(
                    "Open",
                    "folder-open-outline",
                    window.documents.browse,
                    "Open an image or workspace",
                ),
                Button("Samples", "image-multiple-outline", self.samples),
                self.undo,
                self.redo,
                self.pin,
                self.unpin,
                Button("Export", "export-variant", self.export),
                spacing=4,
            )
        )
        for button, able in (
            (self.undo, history.canUndoChanged),
            (self.redo, history.canRedoChanged),
        ):
            button.setEnabled(False)
            able.connect(button.setEnabled)
        window.lessons.changed.connect(self.refresh)

    def refresh(self) -> None:
        window, state = self._window, self._window.store.state
        pinned = any(pin.page == state.page for pin in state.pins)
        self.unpin.setVisible(pinned)
        self.actions["Clear pins"].setEnabled(pinned)
        self.actions["Play or pause"].setEnabled(
            bool(window.pages.view and window.pages.view.player)
        )
        for name in "Next step", "Previous step", "Delete this step", "Save lesson…", "End lesson":
            self.actions[name].setEnabled(window.lessons.lesson is not None)

    def _add(
        self, menu: QMenu, text: str, do: Callable[[], object], keys: str | _Keys = ""
    ) -> QAction:
        action = QAction(text, self)
        menu.addAction(action)
        action.triggered.connect(lambda: do())
        return self._register(action, text, keys)

    def _on_page(self, do: Callable[[PageView], object]) -> Callable[[], object]:
        """An action on the page on show, which does nothing while that page loads."""
        return lambda: (view := self._window.pages.view) and do(view)

    def _register(self, action: QAction | None, name: str, keys: str | _Keys) -> QAction:
        assert action is not None
        action.setShortcuts(
            QKeySequence.keyBindings(keys) if isinstance(keys, _Keys) else [QKeySequence(keys)]
        )
        self._window.addAction(action)  # So that it works while the menu bar is put away
        self.actions[name] = action
        return action

    def _file(self, menu: QMenu) -> None:
        documents = self._window.documents
        self._add(menu, "Open…", documents.browse, _Keys.Open)
        self._add(menu, "Open folder…", self._open_folder, "Ctrl+Shift+O")
        recent = submenu(menu, "Open recent")
        recent.aboutToShow.connect(partial(self._fill_recent, recent))
        menu.addMenu(self.samples)
        for name in PHOTOS:
            self._add(
                self.samples,
                name.capitalize(),
                partial(documents.open_photo, partial(sample_photo, name)),
            )
        self.samples.addSeparator()
        for name in SETS:
            self._add(
                self.samples,
                f"{name.capitalize()}, a labelled set",
                partial(documents.open, set_path(name)),
            )
        menu.addSeparator()
        self._add(menu, "Save workspace", documents.save, _Keys.Save)
        self._add(menu, "Save workspace as…", documents.save_as, "Ctrl+Shift+S")
        menu.addMenu(self.export)
        menu.addSeparator()
        self._add(menu, "Quit", self._window.close, "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        window, history = self._window, self._window.store.history
        menu.addAction(self._register(history.createUndoAction(self), "Undo", _Keys.Undo))
        menu.addAction(self._register(history.createRedoAction(self), "Redo", _Keys.Redo))
        menu.addSeparator()
        self._add(
            menu,
            "Copy page",
            self._on_page(lambda view: window.exports.copy(view.grid)),
            _Keys.Copy,
        )
        self._add(menu, "Copy as Python", self._on_page(window.exports.copy_script), "Ctrl+Shift+C")
        self._add(
            menu,
            "Paste image",
            lambda: window.documents.receive(QApplication.clipboard().mimeData()),
            _Keys.Paste,
        )
        menu.addSeparator()
        self._add(menu, "Paper values", window.store.use_paper_values)
        self._add(menu, "Reset all parameters", window.store.use_defaults)

    def _view(self, menu: QMenu) -> None:
        window = self._window
        for number, (name, entry) in enumerate(PAGES.items(), start=1):
            self._add(menu, entry.title, partial(window.store.show_page, name), f"Ctrl+{number}")
        menu.addSeparator()
        self._add(menu, "Pin curves", self._on_page(partial(pin, window.store)), "Ctrl+P")
        self._add(menu, "Clear pins", partial(clear_pins, window.store), "Ctrl+Shift+P")
        self._add(
            menu,
            "Play or pause",
            self._on_page(lambda view: view.player.toggle() if view.player else None),
            "F5",
        )
        self._add(menu, "Stop, or go back", window.escape, "Esc")
        menu.addSeparator()
        self._add(menu, "Enlarge the next figure", window.view_mode.enlarge_next, "Ctrl+F")
        self._add(menu, "Fold or unfold Explain", window.explain.toggle_asked.emit, "Ctrl+E")
        self._add(menu, "Presentation", window.view_mode.toggle_presentation, "F11")
        themes, group = submenu(menu, "Theme"), QActionGroup(self)
        for choice in get_args(Choice):
            action = group.addAction(
                self._add(themes, choice.capitalize(), partial(_choose_theme, choice))
            )
            action.setCheckable(True)
            action.setChecked(choice == look().choice)

    def _lessons(self, menu: QMenu) -> None:
        window = self._window
        for path in bundled_lessons():
            self._add(menu, lesson_title(path), partial(window.documents.open, path))
        menu.addSeparator()
        self._add(menu, "Next step", partial(window.lessons.go, 1), "PgDown")
        self._add(menu, "Previous step", partial(window.lessons.go, -1), "PgUp")
        self._add(menu, "End lesson", window.lessons.end)
        menu.addSeparator()
        self._add(menu, "Open lesson…", self._open_lesson)
        self._add(menu, "Record this as a step…", window.lessons.record, "Ctrl+R")
        self._add(menu, "Delete this step", window.lessons.delete_step)
        self._add(menu, "Save lesson…", window.lessons.save)

    def _help(self, menu: QMenu) -> None:
        self._add(
            menu,
            "Keyboard shortcuts",
            partial(help.list_shortcuts, self._window, self.actions),
            "F1",
        )
        self._add(menu, "About kdviewer", partial(help.about, self._window))

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._window.documents.recent():
            menu.addAction(menu_text(path.name), partial(self._window.documents.open, path))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _fill_export(self) -> None:
        for earlier in self.export.findChildren(QMenu):
            earlier.deleteLater()
        self.export.clear()
        self.export.addActions([self.actions["Copy page"], self.actions["Copy as Python"]])
        self.export.addSeparator()
        if view := self._window.pages.view:
            self._window.exports.fill_page_menu(self.export, view)

    def _open_folder(self) -> None:
        if path := dialogs.folder_to_open(self._window, "Open a folder of labelled images"):
            self._window.documents.open(path)

    def _open_lesson(self) -> None:
        if path := dialogs.file_to_open(self._window, "Open a lesson", "Lessons (*.toml)"):
            self._window.documents.open(path)


def _choose_theme(choice: Choice) -> None:
    look().choose(choice)
    QSettings().setValue(THEME_SETTING, choice)
