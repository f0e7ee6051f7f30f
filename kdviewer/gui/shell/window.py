"""The window: its parts, and how they are wired together."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QPoint, QSize, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QResizeEvent
from PyQt6.QtWidgets import QMainWindow, QMenu

from kdviewer.gui.accuracy.panel import AccuracyPanel
from kdviewer.gui.files.documents import Documents
from kdviewer.gui.host.explain import ExplainPanel
from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.host.page_view import Context, PageView
from kdviewer.gui.lessons.player import LessonPlayer
from kdviewer.gui.lessons.staging import Staging
from kdviewer.gui.plots.card import Card
from kdviewer.gui.runner import Runner
from kdviewer.gui.shell.actions import menu_table
from kdviewer.gui.shell.banner import Banner
from kdviewer.gui.shell.exports import Exports
from kdviewer.gui.shell.inputs_panel import InputsPanel
from kdviewer.gui.shell.menus import Menus
from kdviewer.gui.shell.navigation import Navigation
from kdviewer.gui.shell.side_bar import SideBar
from kdviewer.gui.shell.status import Status
from kdviewer.gui.shell.view_mode import ViewMode
from kdviewer.gui.store import Store
from kdviewer.gui.theme import ASSETS, look
from kdviewer.gui.widgets.basics import column, eliding_label, frame, label, row
from kdviewer.gui.widgets.form import ControlList
from kdviewer.pages.catalog import PAGES
from kdviewer.progress import Progress
from kdviewer.workspace.state import State

_DECORATION = QSize(0, 40)  # Room for a title bar
_WARM_UP_MILLISECONDS = 300
_TOLD_MILLISECONDS = 4000
_RECOVERED = "The lesson that you were writing has been brought back. It is not saved yet."


class Window(QMainWindow):
    bug_found = pyqtSignal(str)

    def __init__(self, state: State) -> None:
        super().__init__()
        look()
        self._page_error = ""
        self.store = Store(state, self)
        self.documents = Documents(self.store, self)
        context = Context(self.store, self.documents)
        self.pages, self.lessons = PageStack(context), LessonPlayer(context, self)
        self.exports = Exports(self.store, self.pages, self)
        self.inputs_panel = InputsPanel(context)
        self.side = SideBar(self.store, self.inputs_panel)
        self.navigation, self.banner = Navigation(self.store), Banner()
        self.explain, self.status = ExplainPanel(), Status()
        self.quick_controls = ControlList(self.store, across=True)
        self.accuracy = AccuracyPanel(self.store, self.pages)
        self.staging = Staging(self.store, self.pages, self.accuracy, self.lessons)
        panels = self.explain, self.navigation, self.side, self.quick_controls, self.accuracy
        self.view_mode = ViewMode(self, self.pages, self.staging, *panels)
        parts = self.pages, self.exports, self.staging, self.view_mode
        self.menus = Menus(self, menu_table(self, context, *parts, self.escape))
        self._lay_out()
        self._connect()
        self._follow()

    @property
    def progress(self) -> Progress | None:
        opening = (
            Progress("Opening") if self.documents.runner.busy or self.lessons.runner.busy else None
        )
        exporting = self.exports.progress or self.lessons.printer.progress
        return opening or exporting or self.pages.progress

    @property
    def settled(self) -> bool:
        """Whether everything visible is final, but for `accuracy`, which has its own `busy`."""
        return not (self.progress or self.explain.busy or self.inputs_panel.runner.busy)

    def begin(self, path: Path | None, changes: Mapping[str, Any], page: str | None) -> None:
        """Show the window to a user, who may have named a file, parameters and a page."""

        def apply_flags() -> None:
            self.documents.runner.idle.disconnect(apply_flags)
            # What the command line gave needs no saving, unlike recovered or relinked work.
            repeatable = not self.documents.rescued
            state = self.store.state
            self.store.enter(replace(state.with_values(changes), page=page or state.page))
            if repeatable and not self.documents.path:
                self.documents.take_as_saved(None)

        room = self.screen().availableSize() - _DECORATION
        if self.size().boundedTo(room) != self.size():
            self.resize(self.size().boundedTo(room))
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()
        for owner in self.documents, self.lessons:
            owner.protect(recover=path is None)
        self.documents.runner.idle.connect(apply_flags)
        if path:
            self.documents.open(path)
        if not self.documents.runner.busy:
            apply_flags()
        QTimer.singleShot(_WARM_UP_MILLISECONDS, self.pages.warm_up)

    def shut_down(self) -> None:
        runners = self.findChildren(Runner)
        for runner in runners:
            runner.cancel()  # All first, so that they end side by side
        self.accuracy.follower.forget()
        self.lessons.shut_down()
        self.documents.shut_down()
        self.pages.shut_down()
        for runner in runners:
            runner.close()

    def stop(self) -> None:
        if errands := self._errands():
            for runner in errands:
                runner.cancel()
        elif self.lessons.printer.progress:
            self.lessons.printer.stop()
        else:
            self.pages.stop()
            self.accuracy.follower.stop()
            self.staging.editor.steps.runner.cancel()
        self._show_progress()

    def escape(self) -> None:
        view = self.pages.view
        # Esc never stops a run that belongs to another page.
        is_own = view and (view.progress or not self.pages.progress)
        if not self.view_mode.go_back() and (is_own or self._errands()):
            self.stop()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.view_mode.arrange()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.lessons.printer.wait()
        event.setAccepted(self.lessons.end() and self.documents.may_discard())

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()) and (data.hasUrls() or data.hasImage()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        event.acceptProposedAction()
        self.documents.receive(event.mimeData())

    def _errands(self) -> list[Runner]:
        """The opening and exporting that are under way."""
        runners = self.documents.runner, self.lessons.runner, self.exports.runner
        return [runner for runner in runners if runner.busy]

    def _lay_out(self) -> None:
        self.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
        self.setAcceptDrops(True)
        self.setStatusBar(self.status)
        self._title, self._question = label(role="title"), eliding_label(role="question")
        header = row(self._title, (self._question, 1), self.menus.toolbar, spacing=12)
        below = self.quick_controls, self.staging.panel, self.staging.editor.words, self.explain
        stage = self.view_mode.stage
        middle = column(header, self.banner, (stage, 1), *below, spacing=6, margins=(12, 8))
        self.setCentralWidget(
            frame(row(self.navigation, self.staging.editor, (middle, 1), self.side, spacing=0))
        )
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
        self.lessons.printer.told.connect(self.exports.told)
        for exporter in self.exports, self.lessons.printer:
            exporter.status_changed.connect(self._show_progress)
        for source in self.documents, self.exports, self.lessons, self.lessons.printer:
            source.failed.connect(self.banner.say)
        self.inputs_panel.described.connect(self.status.summary.setText)
        self.inputs_panel.save_dictionary_asked.connect(
            lambda: self.exports.save_dictionary(self.pages.view)
        )
        self.accuracy.card.menu_asked.connect(self._show_figure_menu)
        self.status.stop_asked.connect(self.stop)
        self.lessons.changed.connect(self.menus.refresh)
        self.lessons.runner.idle.connect(self._show_progress)
        self.lessons.recovered.connect(lambda: self.banner.say(_RECOVERED, error=False))
        for bar in self.menuBar(), self.menus.toolbar, self.status:
            self.view_mode.presenting_changed.connect(bar.setHidden)

    def _adopt(self, view: PageView) -> None:
        self.side.add_panel(view.panel)
        view.failed.connect(self._show_page_error)
        view.status_changed.connect(self._show_progress)
        view.menu_asked.connect(self._show_figure_menu)
        view.explanation_changed.connect(lambda: self.explain.explain(view.explanation()))
        view.told.connect(self.exports.told)

    def _follow(self) -> None:
        if self.banner.message != self._page_error:
            self.banner.say("")
        self.pages.show_page(self.store.state.page)
        view = self.pages.view
        self.inputs_panel.refresh(PAGES[self.store.state.page])
        self.menus.refresh()
        if view:
            view.refresh()
            self.explain.explain(view.explanation())
            self.view_mode.refresh_controls()
        self.accuracy.refresh()
        self._show_title()

    def _enter(self) -> None:
        name = self.store.state.page
        self._title.setText(PAGES[name].title)
        self._question.setText(PAGES[name].question)
        self.navigation.buttons[name].setChecked(True)
        self._show_page_error("")
        for about_the_photo in self.inputs_panel, self.status.summary:
            about_the_photo.setVisible(not {"folder", "model"} & {*PAGES[name].reads})
        self.side.show_panel(self.pages.view.panel if self.pages.view else None)
        self._follow()
        self.view_mode.arrange()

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
