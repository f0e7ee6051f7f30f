"""What the lab's tabs have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QPoint, Qt, pyqtSignal
from PyQt6.QtWidgets import QApplication, QStackedWidget, QWidget

from kdviewer.errors import InputError, message_for
from kdviewer.figures.elements import Figure
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.session import Job, Session
from kdviewer.gui.plots.figure_grid import FigureGrid
from kdviewer.gui.widgets.basics import Button, eliding_label, row
from kdviewer.io.dataset.folder import files_of
from kdviewer.io.dataset.names import counted
from kdviewer.io.writing import refuse_overwriting
from kdviewer.tuning.trials import Trial, write_trials


class Figures(QStackedWidget):
    """A grid of cards whose layout may change."""

    pointed = pyqtSignal(object, object)
    menu_asked = pyqtSignal(object, QPoint)
    enlarged_changed = pyqtSignal()

    def __init__(self, layout: tuple[str, ...]) -> None:
        super().__init__()
        self._grids: dict[tuple[str, ...], FigureGrid] = {}
        self._arrange(layout)

    def arrange_evenly(self, keys: list[str]) -> None:
        """Up to six cards, in one or two full rows."""
        rows = [keys] if len(keys) < 3 else [keys[: len(keys) // 2], keys[len(keys) // 2 :]]
        self._arrange(tuple(" ".join(k for k in own for _ in range(6 // len(own))) for own in rows))

    def _arrange(self, layout: tuple[str, ...]) -> None:
        if layout not in self._grids:
            self._grids[layout] = grid = FigureGrid(layout)
            grid.setMinimumSize(200, 120)
            grid.pointed.connect(self.pointed)
            grid.menu_asked.connect(self.menu_asked)
            grid.enlarged_changed.connect(self.enlarged_changed)
            self.addWidget(grid)
        self.grid = self._grids[layout]
        self.setCurrentWidget(self.grid)


class Tab(QWidget):
    changed = pyqtSignal()  # Its chosen trial or its results
    run_asked = pyqtSignal(object)  # A candidate to show on the Runs tab
    told = pyqtSignal(str)

    figures: Figures
    surroundings: Sequence[QWidget] = ()  # Hidden while a figure fills the window

    def __init__(self, session: Session, context: Context) -> None:
        super().__init__()
        self.session, self.store, self.documents = session, context.store, context.documents

    @property
    def methods(self) -> Sequence[str]:
        """The methods whose parameters the side bar should show."""
        return ()

    @property
    def trial(self) -> Trial | None:
        return None

    def refresh(self) -> None:
        raise NotImplementedError

    def draw(self, figures: Mapping[str, Figure]) -> None:
        self.figures.grid.show_figures(figures)

    def copy_command(self, command: str) -> None:
        QApplication.clipboard().setText(command)
        self.told.emit("Copied the command.")

    def export(self, trials: Sequence[Trial], leading: Sequence[Mapping[str, Any]] = ()) -> None:
        self.save_table("trials.csv", lambda path: write_trials(path, trials, leading))

    def save_table(self, name: str, write: Callable[[Path], None]) -> None:
        if self.session.data and (path := dialogs.file_to_save(self, "Export", name)):
            try:
                refuse_overwriting(path, files_of(self.session.data.folder))
                write(path)
                self.told.emit(f"Saved {path}")
            except (InputError, OSError) as error:
                self.session.failed.emit(message_for(error))


class Starter(QWidget):
    """A tab's Run button, with a time estimate. While the tab's job runs, it is a Stop button."""

    def __init__(self, tab: Tab, text: str, make_job: Callable[[], Job | None]) -> None:
        super().__init__()
        self._tab, self._session, self._make_job = tab, tab.session, make_job
        self._text, self._forecast = text, ""
        self.hint = eliding_label(role="hint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.button = Button(text, "play", self._press, role="primary")
        self.button.setMinimumWidth(92)
        self.setLayout(row((self.hint, 1), self.button))
        self._session.progressed.connect(self._show)

    @property
    def running(self) -> bool:
        return self._session.job is not None and self._session.job.owner is self._tab

    def offer(self, forecast: str, text: str = "") -> None:
        self._forecast, self._text = forecast, text or self._text
        self._show()

    def _show(self) -> None:
        session, running = self._session, self.running
        if (text := "Stop" if running else self._text) != self.button.text():
            self.button.setText(text)
            self.button.setAccessibleName(text)
            self.button.show_icon("stop" if running else "play")
        self.button.setEnabled(running or session.progress is None)
        waiting = "Another job is running" if session.job else self._forecast
        self.hint.setText(session.status if running else waiting)

    def _press(self) -> None:
        if self.running:
            self._session.stop()
            return
        try:
            if job := self._make_job():
                self._session.start(job)
        except InputError as error:
            self._session.failed.emit(str(error))


def failures(trials: Iterable[Trial]) -> str:
    errors = [trial.error for trial in trials if trial.error]
    return f"{counted(len(errors), 'trial')} failed: {errors[0]}" if errors else ""
