"""The pages, each loaded off the GUI thread and built when it is first wanted."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QStackedWidget

from kdviewer.gui.host.controller import Runners
from kdviewer.gui.host.page_view import Context, FigurePage, PageView
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.widgets.basics import label
from kdviewer.pages.catalog import PAGES, load_page
from kdviewer.pages.inputs import PageInputs
from kdviewer.progress import Progress

Builder = Callable[[Context], PageView]


class PageStack(QStackedWidget):
    built = pyqtSignal(PageView)
    entered = pyqtSignal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._name = ""
        self.views: dict[str, PageView] = {}
        self._runners = Runners(self)
        self._loader, self._warmer = Runner(self), Runner(self)
        self._waiting = label("Loading…", "question")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(self._waiting)

    @property
    def view(self) -> PageView | None:
        return self.views.get(self._name)

    @property
    def progress(self) -> Progress | None:
        """The work of the page on show, or else of one that runs on behind it."""
        if self.view is None:
            return Progress("Loading")
        return next(
            filter(None, (view.progress for view in (self.view, *self.views.values()))), None
        )

    def show_page(self, name: str) -> None:
        if name == self._name:
            return
        if self.view:
            self.view.leave()
        self._name = name
        if name not in self.views:
            self._loader.call(
                partial(_load, name, self._runners), partial(self._build, name), explain_failure
            )
        self._enter()

    def stop(self) -> None:
        if busy := next(
            (v for v in (self.view, *self.views.values()) if v and v.progress), self.view
        ):
            busy.stop()

    def warm_up(self) -> None:
        """Import and compile what the other pages need, before they are asked for."""
        self._warmer.submit(_warm_up, id, explain_failure)

    def shut_down(self) -> None:
        self._warmer.cancel()
        for view in self.views.values():
            view.shut_down()
        self._runners.close()
        self._loader.close()
        self._warmer.close()

    def _build(self, name: str, builder: Builder) -> None:
        if name not in self.views:
            self.views[name] = view = builder(self._context)
            self.addWidget(view)
            self.built.emit(view)
            if name == self._name:
                self._enter()

    def _enter(self) -> None:
        self.setCurrentWidget(self.view or self._waiting)
        self.entered.emit()


def _load(name: str, runners: Runners) -> Builder:
    if name == "lab":
        from kdviewer.gui.lab.page import LabPage

        return LabPage
    return partial(FigurePage, name, load_page(name), runners)


def _warm_up() -> Iterator[None]:
    for name in PAGES.keys() - {"lab"}:
        load_page(name)
        yield None
    for name in "descriptors", "kpca":
        list(islice(load_page(name).draw(PageInputs(), None), 1))
        yield None
