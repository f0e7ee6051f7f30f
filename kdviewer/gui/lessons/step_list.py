"""A lesson's steps as a list, with thumbnails that are drawn in the background."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from PyQt6.QtCore import QSize, Qt, pyqtSignal
from PyQt6.QtGui import QDropEvent, QIcon
from PyQt6.QtWidgets import QListWidget, QListWidgetItem

from kdviewer.errors import USERS_ERRORS
from kdviewer.gui.plots.figure_grid import FigureGrid
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.theme import theme
from kdviewer.pages.catalog import PAGES, finished_frame, load_page
from kdviewer.pages.page import Frame
from kdviewer.workspace.lessons.steps import Lesson, Shot

_THUMBNAIL, _DRAWN = QSize(88, 46), QSize(760, 400)


class StepList(QListWidget):
    moved = pyqtSignal(int, int)  # From one row to another

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Steps")
        self.setIconSize(_THUMBNAIL)
        self.setWordWrap(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setDragDropMode(self.DragDropMode.InternalMove)
        self.runner = Runner(self)
        self._shots: list[Shot] = []
        self._icons: list[tuple[Shot, QIcon]] = []

    def show_lesson(self, lesson: Lesson, current: int) -> None:
        self.blockSignals(True)
        while self.count() > len(lesson.steps):
            self.takeItem(self.count() - 1)
        for number, step in enumerate(lesson.steps):
            if number == self.count():
                self.addItem(QListWidgetItem())
            words = " ".join((step.ask or step.text).split()) or PAGES[step.shot.state.page].title
            self.item(number).setText(f"{number + 1}. {words[:60]}")
            self.item(number).setSizeHint(QSize(1, _THUMBNAIL.height() + 8))
        self.setCurrentRow(current)
        self.blockSignals(False)
        if (shots := [step.shot for step in lesson.steps]) != self._shots:
            self._shots = shots
            self._icons = [each for each in self._icons if each[0] in shots]
            self._show_icons()
            known = [shot for shot, _ in self._icons]
            work = partial(_frames, [shot for shot in shots if shot not in known])
            self.runner.submit(work, self._draw, explain_failure)

    def forget(self) -> None:
        self.runner.cancel()
        self._shots = []

    def dropEvent(self, event: QDropEvent | None) -> None:
        """The lesson is changed, and the list then follows it."""
        target = self.indexAt(event.position().toPoint()).row()
        event.ignore()
        self.moved.emit(self.currentRow(), target if target >= 0 else self.count() - 1)

    def _draw(self, drawn: tuple[Shot, Frame]) -> None:
        shot, frame = drawn
        grid = FigureGrid(load_page(shot.state.page).layout)
        grid.resize(_DRAWN)
        grid.show_only([shot.enlarged] if shot.enlarged else shot.show)
        grid.show_figures(frame.figures)
        grid.show_pins(shot.state.page_pins, {})
        grid.looking.set_zooms(shot.zooms)
        smooth = Qt.TransformationMode.SmoothTransformation
        self._icons.append((shot, QIcon(grid.grab().scaledToWidth(2 * _THUMBNAIL.width(), smooth))))
        grid.deleteLater()
        self._show_icons()

    def _show_icons(self) -> None:
        for number, shot in enumerate(self._shots):
            drawn = (icon for known, icon in self._icons if known == shot)
            self.item(number).setIcon(
                next(drawn, None) or theme().icon(PAGES[shot.state.page].icon)
            )


def _frames(shots: list[Shot]) -> Iterator[tuple[Shot, Frame]]:
    for shot in (shot for shot in shots if not PAGES[shot.state.page].own_widget):
        with suppress(*USERS_ERRORS):  # The page itself says why, when the step is shown.
            yield shot, finished_frame(load_page(shot.state.page), shot.state.page_inputs)
