"""The table of everything that the menus, the toolbar and the keyboard can do."""

import platform
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import get_args

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMenu, QWidget

from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.host.page_view import Context, PageView
from kdviewer.gui.host.pinning import clear_pins, pin
from kdviewer.gui.lessons.staging import Staging
from kdviewer.gui.shell import help
from kdviewer.gui.shell.exports import Exports
from kdviewer.gui.shell.view_mode import ViewMode
from kdviewer.gui.theme import Choice, look
from kdviewer.io.image.sources import sample_photo
from kdviewer.io.samples import PHOTOS, SETS, set_path
from kdviewer.pages.catalog import PAGES
from kdviewer.workspace.lessons.file import bundled_lessons, lesson_title

SEPARATOR = None
Keys = QKeySequence.StandardKey
_PAGE_KEYS = {"start": "Alt+Home", "classify": "Ctrl+K", "lab": "Ctrl+L"}  # The rest take digits.


@dataclass(frozen=True)
class Action:
    id: str
    text: str
    do: Callable[[], object] | QAction  # Qt's undo and redo actions come ready-made.
    keys: str | Keys = ""
    enabled: Callable[[], object] | None = None
    checked: bool | None = None  # Given for each of a menu's alternatives


@dataclass(frozen=True)
class Menu:
    id: str
    text: str
    items: Sequence["Item"] = ()
    fill: Callable[[QMenu], object] | None = None  # Adds more items each time the menu opens.


Item = Action | Menu | str | None  # A string is the id of an action in another menu.


def menu_table(
    window: QWidget,
    context: Context,
    pages: PageStack,
    exports: Exports,
    staging: Staging,
    view_mode: ViewMode,
    escape: Callable[[], object],
) -> list[Menu]:
    store, documents = context.store, context.documents
    lessons, editor = staging.player, staging.editor
    undo, redo = store.history.createUndoAction(window), store.history.createRedoAction(window)
    assert undo is not None
    assert redo is not None

    def on_page(id: str, text: str, do: Callable[[PageView], object], keys: str | Keys) -> Action:
        return Action(id, text, lambda: pages.view and do(pages.view), keys, lambda: pages.view)

    def in_lesson(id: str, text: str, do: Callable[[], object], keys: str = "") -> Action:
        return Action(id, text, do, keys, lambda: lessons.lesson)

    def fill_export(menu: QMenu) -> None:
        if pages.view:
            exports.fill_page_menu(menu, pages.view)

    def list_shortcuts() -> None:
        help.list_shortcuts(window, [(each.keys, each.text) for each in actions_in(table)])

    photos = [(name, partial(documents.open_photo, partial(sample_photo, name))) for name in PHOTOS]
    sets = [(name, partial(documents.open, set_path(name), labelled=True)) for name in SETS]
    unpin, play = partial(clear_pins, store), lambda: pages.view.player.toggle()
    export_answers = partial(lessons.export, "answers")
    digits = chain((f"Ctrl+{digit}" for digit in "1234567890"), repeat(""))
    page_keys = {name: _PAGE_KEYS.get(name) or next(digits) for name in PAGES}
    present_key = "Ctrl+Shift+F" if platform.system() == "Darwin" else "F11"  # macOS takes F11.
    samples = [
        *(Action(f"photo.{name}", name.capitalize(), do) for name, do in photos),
        SEPARATOR,
        *(Action(f"set.{name}", f"{name.capitalize()}, a labelled set", do) for name, do in sets),
    ]
    themes = [
        Action(f"theme.{c}", c.capitalize(), partial(look().keep, c), checked=c == look().choice)
        for c in get_args(Choice)
    ]
    file: list[Item] = [
        Action("open", "Open…", documents.browse, Keys.Open),
        Action("open_folder", "Open folder…", documents.browse_folder, "Ctrl+Shift+O"),
        Menu("recent", "Open recent", fill=documents.fill_recent_menu),
        Menu("samples", "&Samples", samples),
        SEPARATOR,
        Action("save", "Save workspace", documents.save, Keys.Save),
        Action("save_as", "Save workspace as…", documents.save_as, "Ctrl+Shift+S"),
        Menu("export", "&Export", ["copy_page", "copy_script", SEPARATOR], fill_export),
        SEPARATOR,
        Action("quit", "Quit", window.close, "Ctrl+Q"),
    ]
    edit = [
        Action("undo", "Undo", undo, Keys.Undo),
        Action("redo", "Redo", redo, Keys.Redo),
        SEPARATOR,
        on_page("copy_page", "Copy page", lambda view: exports.copy(view.grid), Keys.Copy),
        on_page("copy_script", "Copy as Python", exports.copy_script, "Ctrl+Shift+C"),
        Action("paste", "Paste image", documents.paste, Keys.Paste),
        SEPARATOR,
        Action("paper_values", "Paper values", store.use_paper_values),
        Action("reset", "Reset all parameters", store.use_defaults),
    ]
    view = [
        *(
            Action(f"page.{name}", entry.title, partial(store.show_page, name), page_keys[name])
            for name, entry in PAGES.items()
        ),
        SEPARATOR,
        on_page("pin", "Pin the page", partial(pin, store), "Ctrl+P"),
        Action("clear_pins", "Clear pins", unpin, "Ctrl+Shift+P", lambda: store.state.page_pins),
        Action("play", "Play or pause", play, "F5", lambda: pages.view and pages.view.player),
        Action("escape", "Stop, or go back", escape, "Esc"),
        SEPARATOR,
        Action("enlarge", "Enlarge the next figure", view_mode.enlarge_next, "Ctrl+F"),
        Action("explain", "Fold or unfold Explain", view_mode.toggle_explain, "Ctrl+E"),
        Action("present", "Presentation", view_mode.toggle_presentation, present_key),
        Menu("theme", "Theme", themes),
    ]
    teaching = [
        *(
            Action(f"lesson.{path.stem}", lesson_title(path), partial(documents.open, path))
            for path in bundled_lessons()
        ),
        SEPARATOR,
        in_lesson("next_step", "Next step", partial(lessons.go, 1), "PgDown"),
        in_lesson("previous_step", "Previous step", partial(lessons.go, -1), "PgUp"),
        in_lesson("end_lesson", "End lesson", lessons.end),
        SEPARATOR,
        Action("open_lesson", "Open lesson…", documents.browse_lesson),
        Action("record_step", "Record this as a step", editor.record, "Ctrl+R"),
        in_lesson("edit_lesson", "Edit lesson", partial(editor.set_open, True)),
        in_lesson("record_again", "Record this step again", editor.record_again, "Ctrl+Shift+R"),
        in_lesson("delete_step", "Delete this step", editor.delete),
        in_lesson("save_lesson", "Save lesson…", lessons.save),
        SEPARATOR,
        in_lesson("export_slides", "Export slides…", partial(lessons.export, "slides")),
        in_lesson("export_worksheet", "Export worksheet…", partial(lessons.export, "worksheet")),
        Action(
            "export_answers", "Export answers…", export_answers, "", lambda: lessons.predictions
        ),
    ]
    about = [
        Action("manual", "Manual", lambda: help.read_about(window, store.state.page), "F1"),
        Action("glossary", "Glossary", partial(help.read, window, "glossary.md"), "Shift+F1"),
        Action("shortcuts", "Keyboard shortcuts", list_shortcuts, "Ctrl+/"),
        Action("about", "About kdviewer", partial(help.about, window)),
    ]
    table = [
        Menu("file", "&File", file),
        Menu("edit", "&Edit", edit),
        Menu("view", "&View", view),
        Menu("lessons", "&Lessons", teaching),
        Menu("help", "&Help", about),
    ]
    return table


def actions_in(items: Sequence[Item]) -> Iterator[Action]:
    for item in items:
        if isinstance(item, Menu):
            yield from actions_in(item.items)
        elif isinstance(item, Action):
            yield item
