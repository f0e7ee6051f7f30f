"""What is on show and what is lit, in presentations, lessons and enlarged figures."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, Qt

from kdviewer.gui.theme import look

if TYPE_CHECKING:
    from kdviewer.gui.shell.window import Window

_QUICK_CONTROLS = 4
_NARROW, _LOW = 1150, 640  # Pixels


class ViewMode(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self.presenting = False
        self._step_is_due = False
        # Whether Explain is open in ordinary use, and where room is short. The user may flip each.
        self._explaining = {False: True, True: False}
        window.explain.lit.connect(self._light)
        window.explain.toggle_asked.connect(self._toggle_explain)
        window.lessons.changed.connect(self.arrange)
        window.lessons.stepped.connect(self._start_step)
        window.pages.built.connect(lambda view: view.enlarged_changed.connect(self.arrange))

    def toggle_presentation(self) -> None:
        self.presenting = not self.presenting
        look().present(self.presenting)
        self.arrange()
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def enlarge_next(self) -> None:
        if view := self._window.pages.view:
            order = [None, *view.grid.cards.values(), None]
            view.grid.enlarge(order[order.index(view.grid.enlarged) + 1])

    def go_back(self) -> bool:
        """Put back an enlarged figure, or else end a presentation. False if there is neither."""
        view = self._window.pages.view
        if view and view.grid.enlarged:
            view.grid.enlarge(None)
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
        window, view = self._window, self._window.pages.view
        bare = self.presenting or bool(view and view.grid.enlarged)
        for part in window.navigation, window.side:
            part.setVisible(not bare)
        for trim in window.menuBar(), window.menus.toolbar:
            trim.setVisible(not self.presenting)
        crowded = self._is_crowded()
        window.explain.set_open(
            self._explaining[crowded], with_prose=not (bare or window.lessons.lesson)
        )
        window.navigation.set_compact(window.width() < _NARROW)
        window.explain.setVisible(window.explain.is_open or not bare)
        window.quick_controls.setVisible(bare)
        self.refresh_controls()

    def refresh_controls(self) -> None:
        view, quick = self._window.pages.view, self._window.quick_controls
        if view and not quick.isHidden():
            controls = view.controls()
            quick.show_controls(controls.main[:_QUICK_CONTROLS], controls)

    def _is_crowded(self) -> bool:
        window = self._window
        return bool(window.side.isHidden() or window.lessons.lesson) or window.height() < _LOW

    def _toggle_explain(self) -> None:
        self._explaining[self._is_crowded()] = not self._window.explain.is_open
        self.arrange()

    def _start_step(self) -> None:
        view, lessons = self._window.pages.view, self._window.lessons
        self._step_is_due = view is None  # Its page is still loading.
        self._explaining[True] = lessons.focus == "explain"
        self.arrange()
        for each in self._window.pages.views.values():
            each.light(lessons.focus if each is view else "")
            each.veil(lessons.hidden if each is view else ())
        if (
            view
            and view.grid.enlarged
            and lessons.focus in view.grid.cards.keys() - {view.grid.enlarged.key}
        ):
            view.grid.enlarge(view.grid.cards[lessons.focus])
        if view and view.player:
            view.player.pause()
            if lessons.step and lessons.step.play:
                view.player.toggle()

    def _light(self, link: str) -> None:
        if view := self._window.pages.view:
            view.light(link or self._window.lessons.focus)
