"""The window: its parts, and how they are wired together."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QPoint, QSize, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PyQt6.QtWidgets import QMainWindow, QMenu

from kdviewer.figures.catalog import PAGES
from kdviewer.figures.page import Progress
from kdviewer.gui.documents import Documents
from kdviewer.gui.exports import Exports
from kdviewer.gui.inputs_panel import InputsPanel
from kdviewer.gui.lesson_panel import LessonPanel
from kdviewer.gui.menus import Menus
from kdviewer.gui.page_stack import PageStack
from kdviewer.gui.page_view import Context, PageView
from kdviewer.gui.store import Store
from kdviewer.gui.theme import ASSETS, look
from kdviewer.gui.widgets.banner import Banner
from kdviewer.gui.widgets.card import Card
from kdviewer.gui.widgets.control import show_value
from kdviewer.gui.widgets.explain import ExplainPanel
from kdviewer.gui.widgets.form import ControlList
from kdviewer.gui.widgets.navigation import Navigation
from kdviewer.gui.widgets.parts import (
    STRETCH,
    Button,
    column,
    eliding_label,
    frame,
    label,
    row,
    scrolling,
)
from kdviewer.gui.widgets.status import Status
from kdviewer.params import Settings
from kdviewer.params.declare import declaration
from kdviewer.workspace.pins import pin_curves
from kdviewer.workspace.state import State

_DECORATION = QSize(0, 40)  # Room for a title bar
_SIDE_WIDTH = 264
_WARM_UP_MILLISECONDS = 1000
_TOLD_MILLISECONDS = 4000


class Window(QMainWindow):
    bug_found = pyqtSignal(str)

    def __init__(self, state: State) -> None:
        super().__init__()
        look()
        self.presenting = False
        self._page_error = ""
        self._lesson_moved = False
        # Whether Explain is open in ordinary use, and where room is short. The user may flip each.
        self._explaining = {False: True, True: False}
        self.store = Store(state, self)
        self.documents = Documents(self.store, self)
        context = Context(self.store, self.documents)
        self.exports = Exports(self.store, self)
        self.pages, self.inputs, self.lessons = (
            PageStack(context),
            InputsPanel(context),
            LessonPanel(context),
        )
        self.navigation, self.banner = Navigation(self.store), Banner()
        self.explain, self.status = ExplainPanel(), Status()
        self.quick_controls = ControlList(self.store, across=True)
        self.menus = Menus(self)
        self._lay_out()
        self._connect()
        self._follow()

    @property
    def progress(self) -> Progress | None:
        opening = Progress("Opening") if self.documents.runner.busy else None
        return opening or self.exports.progress or self.pages.progress

    @property
    def settled(self) -> bool:
        """Whether everything on show is final."""
        return not (self.progress or self.explain.busy or self.inputs.runner.busy)

    def begin(self, path: Path | None, changes: Mapping[str, Any], page: str | None) -> None:
        """Show the window to a user, who may have named a file, parameters and a page."""

        def apply_flags() -> None:
            self.documents.runner.idle.disconnect(apply_flags)
            untouched = not self.documents.unsaved or (path and path.suffix.lower() != ".kdv")
            self.store.enter(
                replace(self.store.state.with_values(changes), page=page or self.store.state.page)
            )
            if untouched and not self.documents.path:
                self.documents.take_as_saved(None)

        room = self.screen().availableSize() - _DECORATION
        if self.size().boundedTo(room) != self.size():
            self.resize(self.size().boundedTo(room))
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()
        self.documents.protect(recover=path is None)
        self.documents.runner.idle.connect(apply_flags)
        if path:
            self.documents.open(path)
        if not self.documents.runner.busy:
            apply_flags()
        QTimer.singleShot(_WARM_UP_MILLISECONDS, self.pages.warm_up)

    def shut_down(self) -> None:
        for runner in self.exports.runner, self.explain.runner, self.inputs.runner:
            runner.close()
        self.documents.shut_down()
        self.pages.shut_down()

    def pin(self) -> None:
        if (view := self.pages.view) is None:
            return
        state = self.store.state
        declared = {path: declaration(Settings, path) for path in view.controls().main}
        values = [
            f"{d.label} {show_value(state.settings.get(p))}"
            for p, d in declared.items()
            if not d.choices
        ]
        pin = pin_curves(state.page, "Pinned: " + ", ".join(values[:3]), view.grid.figures)
        if pin.curves:
            self.store.push(replace(state, pins=(*state.pins, pin)), "Pin")
        else:
            self.banner.say("There are no curves here to pin.", error=False)

    def clear_pins(self) -> None:
        state = self.store.state
        kept = tuple(pin for pin in state.pins if pin.page != state.page)
        self.store.push(replace(state, pins=kept), "Clear pins")

    def copy_page(self) -> None:
        if view := self.pages.view:
            self.exports.copy(view.grid)

    def copy_script(self) -> None:
        if view := self.pages.view:
            self.exports.copy_script(view)

    def toggle_playback(self) -> None:
        if self.pages.view and self.pages.view.player:
            self.pages.view.player.toggle()

    def enlarge_next(self) -> None:
        if view := self.pages.view:
            order = [None, *view.grid.cards.values(), None]
            view.grid.enlarge(order[order.index(view.grid.enlarged) + 1])

    def toggle_presentation(self) -> None:
        self.presenting = not self.presenting
        look().present(self.presenting)
        self._arrange()
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def stop(self) -> None:
        if self.documents.runner.busy or self.exports.runner.busy:
            self.documents.runner.cancel()
            self.exports.runner.cancel()
        else:
            self.pages.stop()
        self._show_progress()

    def escape(self) -> None:
        view = self.pages.view
        if view and view.grid.enlarged:
            view.grid.enlarge(None)
        elif self.presenting:
            self.toggle_presentation()
        elif view and (view.progress or not self.pages.progress):  # Never a run on another page
            self.stop()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event is not None
        event.setAccepted(self.lessons.end() and self.documents.may_discard())

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()) and (data.hasUrls() or data.hasImage()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        assert event is not None
        event.acceptProposedAction()
        self.documents.receive(event.mimeData())

    def _lay_out(self) -> None:
        self.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
        self.setAcceptDrops(True)
        self.setStatusBar(self.status)
        self._title, self._question = label(role="title"), eliding_label(role="question")
        header = row(self._title, (self._question, 1), self.menus.toolbar, spacing=12)
        parts = (
            header,
            self.banner,
            (self.pages, 1),
            self.quick_controls,
            self.lessons,
            self.explain,
        )
        self._panels = column(self.inputs, spacing=6)
        presets = row(
            (
                Button(
                    "Paper values",
                    "",
                    self.store.use_paper_values,
                    "Set every method as in the papers",
                ),
                1,
            ),
            (
                Button(
                    "Reset all",
                    "",
                    self.store.use_defaults,
                    "Return every parameter to its default",
                ),
                1,
            ),
            spacing=6,
            margins=(12, 8),
        )
        panels = scrolling(frame(column(self._panels, STRETCH, margins=(6, 10))))
        self.side = frame(column((panels, 1), presets, spacing=0), "side")
        self.side.setFixedWidth(_SIDE_WIDTH)
        middle = column(*parts, spacing=6, margins=(12, 8))
        self.setCentralWidget(frame(row(self.navigation, (middle, 1), self.side, spacing=0)))
        self.centralWidget().setFocus()
        self.resize(1366, 768)

    def _connect(self) -> None:
        self.store.changed.connect(self._follow)
        self.store.refused.connect(self.banner.say)
        self.bug_found.connect(self.banner.say)
        self.pages.built.connect(self._adopt)
        self.pages.entered.connect(self._enter)
        self.documents.changed.connect(self._show_title)
        self.documents.lesson_opened.connect(self.lessons.begin)
        self.documents.told.connect(lambda message: self.banner.say(message, error=False))
        self.exports.told.connect(
            lambda message: self.status.showMessage(message, _TOLD_MILLISECONDS)
        )
        self.exports.status_changed.connect(self._show_progress)
        for source in self.documents, self.exports, self.lessons:
            source.failed.connect(self.banner.say)
        self.inputs.described.connect(self.status.summary.setText)
        self.inputs.save_dictionary_asked.connect(
            lambda: self.exports.save_dictionary(self.pages.view)
        )
        self.status.stop_asked.connect(self.stop)
        self.explain.lit.connect(self._light)
        self.explain.toggle_asked.connect(self._toggle_explain)
        self.lessons.changed.connect(self._arrange)
        self.lessons.stepped.connect(self._start_step)

    def _adopt(self, view: PageView) -> None:
        self._panels.addWidget(view.panel)
        view.panel.hide()
        view.failed.connect(self._show_page_error)
        view.status_changed.connect(self._show_progress)
        view.menu_asked.connect(self._show_figure_menu)
        view.enlarged_changed.connect(self._arrange)
        view.explanation_changed.connect(lambda: self.explain.explain(view.explanation()))
        view.told.connect(self.exports.told)

    def _follow(self) -> None:
        if self.banner.message != self._page_error:
            self.banner.say("")
        self.pages.show_page(self.store.state.page)
        view = self.pages.view
        self.inputs.refresh(view.inputs if view else ())
        self.menus.refresh()
        if view:
            view.refresh()
            self.explain.explain(view.explanation())
            if not self.quick_controls.isHidden():
                self._show_quick_controls(view)
        self._show_title()

    def _enter(self) -> None:
        name = self.store.state.page
        self._title.setText(PAGES[name].title)
        self._question.setText(PAGES[name].question)
        self.navigation.buttons[name].setChecked(True)
        self._show_page_error("")
        self.inputs.setVisible(name != "lab")  # It has images of its own.
        for view in self.pages.views.values():
            view.panel.setVisible(view is self.pages.view)
        self._follow()
        self._arrange()
        if self._lesson_moved:
            self._start_step()

    def _arrange(self) -> None:
        """Put away what presenting, or a figure that fills the window, leaves no room for."""
        view = self.pages.view
        bare = self.presenting or bool(view and view.grid.enlarged)
        for part in self.navigation, self.side:
            part.setVisible(not bare)
        for trim in self.menuBar(), self.menus.toolbar:
            trim.setVisible(not self.presenting)
        self.explain.set_open(self._explaining[self._is_crowded()])
        self.explain.setVisible(self.explain.is_open or not bare)
        self.quick_controls.setVisible(bare)
        if view and bare:
            self._show_quick_controls(view)

    def _is_crowded(self) -> bool:
        return bool(self.side.isHidden() or self.lessons.lesson)

    def _toggle_explain(self) -> None:
        self._explaining[self._is_crowded()] = not self.explain.is_open
        self._arrange()

    def _show_quick_controls(self, view: PageView) -> None:
        controls = view.controls()
        self.quick_controls.show_controls(controls.main[:4], controls)

    def _start_step(self) -> None:
        view, step = self.pages.view, self.lessons.step
        self._lesson_moved = view is None  # It is tried again once the page has loaded.
        self._explaining[True] = self.lessons.focus == "explain"
        self._arrange()
        self._light("")
        if view and view.player:
            view.player.pause()
            if step and step.play:
                view.player.toggle()

    def _light(self, link: str) -> None:
        if view := self.pages.view:
            view.light(link or self.lessons.focus)

    def _show_page_error(self, message: str) -> None:
        if message or self.banner.message == self._page_error:
            self.banner.say(message)
        self._page_error = message

    def _show_title(self) -> None:
        path = self.documents.path
        self.setWindowTitle(f"{path.name.replace('[*]', '') if path else 'Untitled'}[*] – kdviewer")
        self.setWindowModified(self.documents.unsaved)
        self._show_progress()

    def _show_progress(self) -> None:
        self.status.show_progress(self.progress)

    def _show_figure_menu(self, card: Card, place: QPoint) -> None:
        if card.figure:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.exports.fill_figure_menu(menu, card)
            menu.popup(place)
