"""Which panels are visible and what is highlighted, in presentations, lessons and normal use."""

from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtWidgets import QBoxLayout, QWidget

from kdviewer.gui.accuracy.panel import AccuracyPanel
from kdviewer.gui.host.explain import ExplainPanel
from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.lessons.staging import Staging
from kdviewer.gui.shell.navigation import Navigation
from kdviewer.gui.shell.side_bar import SideBar
from kdviewer.gui.theme import look
from kdviewer.gui.widgets.basics import row
from kdviewer.gui.widgets.form import ControlList
from kdviewer.workspace.lessons.steps import ACCURACY

_QUICK_CONTROLS = 4
_NARROW, _LOW = 1150, 850  # Pixels


class ViewMode(QObject):
    presenting_changed = pyqtSignal(bool)

    def __init__(
        self,
        window: QWidget,
        pages: PageStack,
        staging: Staging,
        explain: ExplainPanel,
        navigation: Navigation,
        side: SideBar,
        quick_controls: ControlList,
        accuracy: AccuracyPanel,
    ) -> None:
        super().__init__(window)
        self._window, self._pages, self._explain = window, pages, explain
        self._staging, self._lessons = staging, staging.player
        self._navigation, self._side, self._quick = navigation, side, quick_controls
        self._accuracy = accuracy
        self.stage: QBoxLayout = row((pages, 2))  # The accuracy joins it when it is large.
        self.presenting = False
        # Whether Explain is open, keyed by whether the window is crowded
        self._explaining = {False: True, True: False}
        explain.lit.connect(self._light)
        explain.toggle_asked.connect(self.toggle_explain)
        staging.changed.connect(self.arrange)
        accuracy.enlarged_changed.connect(self.arrange)
        self._lessons.stepped.connect(self._start_step)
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

    def arrange(self) -> None:
        view, editor, in_lesson = self._pages.view, self._staging.editor, bool(self._lessons.lesson)
        bare = self.presenting or bool(view and view.grid.enlarged)
        editing = in_lesson and editor.is_open and not self.presenting
        for part in self._navigation, self._side:
            part.setVisible(not bare)
        for own in editor, editor.words:
            own.setVisible(editing)
        self._staging.panel.edit.setVisible(not self.presenting)
        self._explain.set_open(self._explaining[self._is_crowded()], not (bare or in_lesson))
        self._navigation.set_compact(editing or self._window.width() < _NARROW)
        self._explain.setVisible(self._explain.is_open or not (bare or in_lesson))
        self._quick.setVisible(bare)
        self.refresh_controls()
        self._place_accuracy(bare)

    def refresh_controls(self) -> None:
        view, quick, focus = self._pages.view, self._quick, self._lessons.focus
        if view and not quick.isHidden():
            controls = view.controls()
            paths = controls.main[:_QUICK_CONTROLS]
            if focus in (*controls.main, *controls.more) and focus not in paths:
                paths = (*paths[: _QUICK_CONTROLS - 1], focus)
            quick.show_controls(paths, controls)
            quick.light(focus)

    def toggle_explain(self) -> None:
        self._explaining[self._is_crowded()] = not self._explain.is_open
        self.arrange()

    def _place_accuracy(self, bare: bool) -> None:
        accuracy, shown, lit = self._accuracy, self._staging.shown, self._lessons.focus == ACCURACY
        large = accuracy.enlarged or ACCURACY in shown or (bare and lit and not shown)
        place = self.stage if large else self._side.slot
        if place.indexOf(accuracy) < 0:
            place.addWidget(accuracy, 1)
        self._pages.setVisible(shown != (ACCURACY,))
        self.stage.setStretch(0, max(1, len(shown) - 1) if ACCURACY in shown else 2)
        accuracy.present(large, lit, in_sight=large or not bare)

    def _is_crowded(self) -> bool:
        return bool(self._side.isHidden() or self._lessons.lesson) or self._window.height() < _LOW

    def _start_step(self) -> None:
        self._explaining[True] = self._lessons.focus == "explain"
        self.arrange()

    def _light(self, link: str) -> None:
        if view := self._pages.view:
            view.light(link or self._lessons.focus)
