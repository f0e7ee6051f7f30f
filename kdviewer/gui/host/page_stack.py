"""The pages, each loaded off the GUI thread and built when it is first wanted."""

import gc
from collections.abc import Callable
from functools import partial
from importlib import import_module

from PyQt6.QtCore import QProcess, Qt, pyqtSignal
from PyQt6.QtWidgets import QSizePolicy, QStackedWidget

from kdviewer.gui.host.page_view import Context, FigurePage, PageView
from kdviewer.gui.memory import spare_lasting_objects
from kdviewer.gui.processes import end, start_module
from kdviewer.gui.runner import Runner, explain_failure, single_shot
from kdviewer.gui.widgets.basics import label
from kdviewer.pages import warming
from kdviewer.pages.catalog import PAGES, load_page
from kdviewer.progress import Progress

Builder = Callable[[str, Context], PageView]
_COLLECT_MILLISECONDS = 500


class PageStack(QStackedWidget):
    built = pyqtSignal(PageView)
    entered = pyqtSignal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        # Otherwise the largest page, though hidden, could push the window past the screen.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(480, 260)
        self._context = context
        self._name = ""
        self._wanted_figure = ""
        self.views: dict[str, PageView] = {}
        self._loader, self._warmer = Runner(self, in_order=True), Runner(self)
        self._warmer.idle.connect(spare_lasting_objects)
        self._compiler = QProcess(self)
        # A page's stopped work leaves large arrays in cycles, too few to set off the collector.
        self._collector = single_shot(self, _COLLECT_MILLISECONDS, gc.collect)
        self._waiting = label("Loading…", "question")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(self._waiting)

    @property
    def view(self) -> PageView | None:
        return self.views.get(self._name)

    @property
    def progress(self) -> Progress | None:
        """The progress of the current page, or else of a page that works in the background."""
        return self._working_view().progress if self.view else Progress("Loading")

    @property
    def is_warming_up(self) -> bool:
        return self._warmer.busy or self._compiler.state() != QProcess.ProcessState.NotRunning

    def show_page(self, name: str) -> None:
        if name == self._name:
            return
        if self.view:
            self.view.leave()
            self._collector.start()
        self._name = name
        if name not in self.views:
            self._loader.call(partial(_load, name), partial(self._build, name), explain_failure)
        self._enter()

    def stop(self) -> None:
        if view := self._working_view():
            view.stop()

    def warm_up(self) -> None:
        """Import and compile what the other pages need, before they are asked for."""
        start_module(self._compiler, warming.__name__)
        self._warmer.submit(warming.warming_steps, id, explain_failure)

    def shut_down(self) -> None:
        end(self._compiler)
        for view in self.views.values():
            view.shut_down()

    def _working_view(self) -> PageView | None:
        return next((v for v in (self.view, *self.views.values()) if v and v.progress), self.view)

    def _build(self, name: str, builder: Builder) -> None:
        if name not in self.views:
            self.views[name] = view = builder(name, self._context)
            self.addWidget(view)
            view.figure_asked.connect(self._raise_figure)
            self.built.emit(view)
            if name == self._name:
                self._enter()

    def _enter(self) -> None:
        self.setCurrentWidget(self.view or self._waiting)
        self.entered.emit()
        self._raise_figure(self._wanted_figure)

    def _raise_figure(self, key: str) -> None:
        """Now, or once the page has loaded."""
        self._wanted_figure = "" if self.view else key
        if self.view and key:
            self.view.grid.raise_card(key)


def _load(name: str) -> Builder:
    entry, view = PAGES[name], FigurePage
    if entry.own_widget or entry.adds_widgets:
        view = import_module(f"kdviewer.gui.{name}.page").VIEW
    return view if entry.own_widget else partial(view, load_page(name))  # type: ignore[return-value]
