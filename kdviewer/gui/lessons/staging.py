"""Between a step and the screen: taking a shot, putting one up, and the numbers to quote."""

from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from kdviewer.gui.accuracy.panel import AccuracyPanel
from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.host.page_view import FigurePage, PageView
from kdviewer.gui.lessons.editor import LessonEditor
from kdviewer.gui.lessons.panel import LessonPanel
from kdviewer.gui.lessons.player import LessonPlayer
from kdviewer.gui.store import Store
from kdviewer.pages.page import Number
from kdviewer.workspace.lessons.steps import ACCURACY, MOST_SHOWN, Shot
from kdviewer.workspace.lessons.text import live_values


class Staging(QObject):
    changed = pyqtSignal()  # Which figures and panels should show

    def __init__(
        self, store: Store, pages: PageStack, accuracy: AccuracyPanel, player: LessonPlayer
    ) -> None:
        super().__init__(player)
        self._store, self._pages, self._accuracy, self.player = store, pages, accuracy, player
        self.panel = LessonPanel(player)
        self.editor = LessonEditor(player, self.take_shot, self._list_numbers)
        self._is_due = False
        player.stepped.connect(self._put_up)
        player.changed.connect(self._show_values)
        player.changed.connect(self.changed)
        self.editor.toggled.connect(self.changed)
        self.panel.edit_asked.connect(lambda: self.editor.set_open(not self.editor.is_open))
        self.panel.all_figures.clicked.connect(self._show_figures)
        pages.entered.connect(self._enter_page)
        pages.built.connect(self._adopt)
        accuracy.follower.changed.connect(self._show_values)

    @property
    def shown(self) -> tuple[str, ...]:
        """The step's own figures, while its page is on show. Otherwise none."""
        shot = self.player.shot
        is_here = shot and shot.state.page == self._store.state.page
        return shot.show if shot and is_here and not self.panel.all_figures.isChecked() else ()

    @property
    def numbers(self) -> list[Number]:
        """Those of the step's page, as far as they are up to date."""
        view, shot, follower = self._pages.view, self.player.shot, self._accuracy.follower
        if not (view and shot and shot.state.page == self._store.state.page) or view.is_out_of_date:
            return []
        score = follower.answer.curve.score if follower.answer and follower.is_current else None
        live = [Number("live_accuracy", "Accuracy", score.accuracy, "{:.1%}")] if score else []
        return [*view.numbers, *live]

    def take_shot(self) -> Shot:
        state, view = self._store.state, self._pages.view
        state = replace(state, pins=tuple(state.page_pins))
        if view is None:
            return Shot(state)
        grid, own = view.grid, [ACCURACY] * (self._accuracy.enlarged or ACCURACY in self.shown)
        enlarged = grid.enlarged.key if grid.enlarged else ""
        shown = grid.in_front()[: MOST_SHOWN - len(own)] if isinstance(view, FigurePage) else []
        show = self.shown if self.shown and not enlarged else (*shown, *own)
        return Shot(state, show, enlarged, dict(grid.looking.zooms), view.tab_name)

    def _adopt(self, view: PageView) -> None:
        view.status_changed.connect(self._show_values)

    def _enter_page(self) -> None:
        if self._is_due:
            self._put_up()
        self._show_figures()

    def _put_up(self) -> None:
        view, player, shot = self._pages.view, self.player, self.player.shot
        self._is_due = view is None and shot is not None  # Its page is still loading.
        self.panel.all_figures.setChecked(False)
        if view and shot:
            view.tab_name = shot.tab
            grid = view.grid
            grid.looking.set_zooms({**dict.fromkeys(grid.looking.zooms), **shot.zooms})
            if grid.cards.get(shot.enlarged) is not grid.enlarged:
                grid.enlarge(grid.cards.get(shot.enlarged))
        for each in self._pages.views.values():
            each.light(player.focus if each is view else "")
            each.veil(player.hidden if each is view else ())
        self._accuracy.veil(ACCURACY in player.hidden)
        self._show_figures()
        if view and view.player:
            view.player.pause()
            if player.step and player.step.play and not player.stop.asking:
                view.player.toggle()

    def _show_figures(self) -> None:
        for view in self._pages.views.values():
            if isinstance(view, FigurePage):
                view.grid.show_only(self.shown if view is self._pages.view else ())
        self._show_values()
        self.changed.emit()

    def _show_values(self) -> None:
        if self.player.lesson:
            view = self._pages.view
            is_final = bool(self.numbers and view and not (view.progress or self._accuracy.busy))
            self.panel.show_values(live_values(self._store.state, self.numbers), is_final)

    def _list_numbers(self) -> dict[str, str]:
        """For the editor's menu: the page's numbers, those of its pin, and its controls."""
        view, numbers = self._pages.view, self.numbers
        labels = {number.name: number.label for number in numbers}
        labels |= {f"pinned.{number.name}": f"Pinned: {number.label}" for number in numbers}
        labels |= {path: path for path in (view.controls().main if view else ())}
        values = live_values(self._store.state, numbers)
        return {name: f"{text} ({values[name]})" for name, text in labels.items() if name in values}
