"""Which panels are visible and what is highlighted, in presentations, lessons and normal use."""

from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtWidgets import QBoxLayout, QWidget

from kdviewer.gui.accuracy.panel import AccuracyPanel
from kdviewer.gui.host.explain import ExplainPanel
from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.shell.lesson_panel import LessonPanel
from kdviewer.gui.shell.navigation import Navigation
from kdviewer.gui.shell.side_bar import SideBar
from kdviewer.gui.theme import look
from kdviewer.gui.widgets.basics import row
from kdviewer.gui.widgets.form import ControlList

_QUICK_CONTROLS = 4
_NARROW, _LOW = 1150, 850  # Pixels


class ViewMode(QObject):
    presenting_changed = pyqtSignal(bool)

    def __init__(
        self,
        window: QWidget,
        pages: PageStack,
        lessons: LessonPanel,
        explain: ExplainPanel,
        navigation: Navigation,
        side: SideBar,
        quick_controls: ControlList,
        accuracy: AccuracyPanel,
    ) -> None:
        super().__init__(window)
        self._window, self._pages, self._lessons, self._explain = window, pages, lessons, explain
        self._navigation, self._side, self._quick = navigation, side, quick_controls
        self._accuracy = accuracy
        self.stage: QBoxLayout = row((pages, 2))  # The accuracy joins it when it is large.
        self.presenting = False
        self._step_is_due = False
        # Whether Explain is open, keyed by whether the window is crowded
        self._explaining = {False: True, True: False}
        explain.lit.connect(self._light)
        explain.toggle_asked.connect(self.toggle_explain)
        lessons.changed.connect(self.arrange)
        accuracy.enlarged_changed.connect(self.arrange)
        lessons.stepped.connect(self._start_step)
        pages.built.connect(lambda view: view.enlarged_changed.connect(self.arrange))

    def toggle_presentation(self) -> None:
        self.presenting = not self.presenting
        look().present(self.presenting)
        self.presenting_changed.emit(self.presenting)
        self.arrange()
        full, others = Qt.WindowState.WindowFullScreen, self._window.windowState()
        self._window.setWindowState(others | full if self.presenting else others & ~full)

    def enlarge_next(self) -> None:
        if view := self._pages.view:
            order = [None, *view.grid.cards.values(), None]
            view.grid.enlarge(order[order.index(view.grid.enlarged) + 1])

    def go_back(self) -> bool:
        """Shrink an enlarged figure, or else end a presentation. False if there is neither."""
        view = self._pages.view
        if view and view.grid.enlarged:
            view.grid.enlarge(None)
        elif self._accuracy.enlarged:
            self._accuracy.toggle_enlarged()
        elif self.presenting:
            self.toggle_presentation()
        else:
            return False
        return True

    def enter_page(self) -> None:
        if self._step_is_due:
            self._start_step()
        self.arrange()

    def arrange(self) -> None:
        view = self._pages.view
        bare = self.presenting or bool(view and view.grid.enlarged)
        for part in self._navigation, self._side:
            part.setVisible(not bare)
        self._explain.set_open(
            self._explaining[self._is_crowded()], with_prose=not (bare or self._lessons.lesson)
        )
        self._navigation.set_compact(self._window.width() < _NARROW)
        self._explain.setVisible(self._explain.is_open or not (bare or self._lessons.lesson))
        self._quick.setVisible(bare)
        self.refresh_controls()
        self._place_accuracy(bare)

    def _place_accuracy(self, bare: bool) -> None:
        accuracy, lit = self._accuracy, self._lessons.focus == self._accuracy.card.key
        large = accuracy.enlarged or (bare and lit)
        place = self.stage if large else self._side.slot
        if place.indexOf(accuracy) < 0:
            place.addWidget(accuracy, 1)
        accuracy.present(large, lit, in_sight=large or not bare)

    def refresh_controls(self) -> None:
        view, quick = self._pages.view, self._quick
        if view and not quick.isHidden():
            controls = view.controls()
            quick.show_controls(controls.main[:_QUICK_CONTROLS], controls)

    def _is_crowded(self) -> bool:
        return bool(self._side.isHidden() or self._lessons.lesson) or self._window.height() < _LOW

    def toggle_explain(self) -> None:
        self._explaining[self._is_crowded()] = not self._explain.is_open
        self.arrange()

    def _start_step(self) -> None:
        view, lessons = self._pages.view, self._lessons
        self._step_is_due = view is None  # Its page is still loading.
        self._explaining[True] = lessons.focus == "explain"
        self.arrange()
        for each in self._pages.views.values():
            each.light(lessons.focus if each is view else "")
            each.veil(lessons.hidden if each is view else ())
        if view and view.grid.enlarged:
            focused = view.grid.cards.get(lessons.focus)
            if focused not in (None, view.grid.enlarged):
                view.grid.enlarge(focused)
        if view and view.player:
            view.player.pause()
            if lessons.step and lessons.step.play:
                view.player.toggle()

    def _light(self, link: str) -> None:
        if view := self._pages.view:
            view.light(link or self._lessons.focus)
