"""The lab page: its tabs, its side bar, and what the window asks of it."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QStackedWidget, QTabBar

from kdviewer.errors import InputError
from kdviewer.gui.host.page_view import Context, PageView
from kdviewer.gui.lab.data_tab import DataTab
from kdviewer.gui.lab.experiments_tab import ExperimentsTab
from kdviewer.gui.lab.runs_tab import RunsTab
from kdviewer.gui.lab.session import BUNDLED, Session
from kdviewer.gui.lab.settings_panel import SettingsPanel, controls_for, reading_choices
from kdviewer.gui.lab.sweep_tab import SweepTab
from kdviewer.gui.lab.tab import Tab
from kdviewer.gui.widgets.basics import column, eliding_label, frame, row, set_flag
from kdviewer.io.dataset.names import counted
from kdviewer.pages.lab import explanation as words
from kdviewer.pages.page import Controls, Explanation
from kdviewer.progress import Progress
from kdviewer.tuning.trials import Candidate, Trial


class LabPage(PageView):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(context.store)
        self._name = name
        self.session = session = Session(self)
        self.data = DataTab(session, context, lambda: self.show_tab(self.runs))
        self.runs = RunsTab(session, context)
        self.sweep = SweepTab(session, context)
        self.experiments = ExperimentsTab(session, context)
        self.panel = self.settings = SettingsPanel(context)
        self.tabs: list[Tab] = [self.data, self.runs, self.sweep, self.experiments]
        self.tab_bar, self._stack = QTabBar(), QStackedWidget()
        self.tab_bar.setAccessibleName("Parts of the lab")
        self.tab_bar.setDrawBase(False)
        self.tab_bar.setExpanding(False)
        self.tab_bar.setUsesScrollButtons(False)
        for title, tab in zip(("Data", "Runs", "Sweep", "Experiments"), self.tabs, strict=True):
            self.tab_bar.addTab(title)
            self._stack.addWidget(tab)
            tab.changed.connect(self._redraw)
            tab.told.connect(self.told)
            tab.run_asked.connect(self._show_run)
            tab.figures.menu_asked.connect(self.menu_asked)
            tab.figures.enlarged_changed.connect(self._arrange)
        self._split = eliding_label(role="hint")
        self._split.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._header = frame(row(self.tab_bar, (self._split, 1)))
        self.setLayout(column(self._header, (self._stack, 1), spacing=6))
        self.grid = self.data.figures.grid
        self.tab_bar.currentChanged.connect(self._redraw)
        session.changed.connect(self._redraw)
        session.progressed.connect(self.status_changed)
        session.failed.connect(self.failed)

    @property
    def tab(self) -> Tab:
        return self.tabs[self.tab_bar.currentIndex()]

    @property
    def trial(self) -> Trial | None:
        """The run that the equation, the numbers and the script are about."""
        return self.tab.trial or self.runs.trial

    @property
    def progress(self) -> Progress | None:
        reading = self.data.pager.runner.busy or self.runs.pager.runner.busy
        return self.session.progress or (Progress("Reading images") if reading else None)

    def show_tab(self, tab: Tab) -> None:
        self.tab_bar.setCurrentIndex(self.tabs.index(tab))

    def show_sweep(self) -> None:
        self.refresh()  # New images would otherwise lead on to another tab.
        self.show_tab(self.sweep)

    def refresh(self) -> None:
        state, session = self._store.state, self.session
        root, holdout = state.page_inputs.labelled.folder, state.lab.holdout
        session.read_with(state.settings.image)
        if (root, state.labels) != (session.root, session.labels):
            # A bundled set is small enough to run without being asked.
            bundled = root in BUNDLED and not state.labels
            session.use(root, state.labels, holdout, self.runs.first_job() if bundled else None)
            self.grid.enlarge(None)
            self.show_tab(self.runs if bundled else self.data)
        elif holdout != session.holdout:
            session.use(root, state.labels, holdout)
        else:
            self._redraw()

    def controls(self) -> Controls:
        data = self.session.data
        choices = reading_choices(data.folder) if data else ()
        return controls_for(tuple(self.tab.methods or self.runs.methods), choices)

    def explanation(self) -> Explanation:
        return words.explain(self.session.data, self.trial)

    def script(self) -> str:
        if not (self.session.data and self.trial and self.numbers):
            raise InputError("This page has no numbers yet.")
        return words.script(self.session.data, self.trial)

    def light(self, link: str) -> None:
        self.grid.light(link)
        self.settings.form.light(link)
        for name, part in self.settings.rows.items():
            set_flag(part, "lit", name == link)

    def stop(self) -> None:
        self.session.stop()

    def shut_down(self) -> None:
        self.session.close()
        for tab in self.data, self.runs:
            tab.pager.runner.close()

    def _show_run(self, setting: Candidate) -> None:
        if not self.grid.enlarged:
            self.runs.choose(setting)
            self.show_tab(self.runs)

    def _redraw(self) -> None:
        if self._store.state.page != self._name:
            return  # Entering the page refreshes it.
        tab, data = self.tab, self.session.data
        self._stack.setCurrentWidget(tab)
        tab.refresh()
        self.grid, self.numbers = tab.figures.grid, words.numbers(self.trial)
        self.show_pins()
        self.settings.refresh(self.controls(), data.folder if data else None)
        first = data and data.validation[0]
        self._split.setText(
            f"{len(first.train):,} images to train on, {len(first.test):,} to validate, "
            f"{len(data.reserved.test):,} reserved for the test "
            f"({counted(self.session.looks, 'look')} so far)"
            if data and first
            else ""
        )
        self.explanation_changed.emit()

    def _arrange(self) -> None:
        for part in self._header, *self.tab.surroundings:
            part.setVisible(self.grid.enlarged is None)
        self.enlarged_changed.emit()


VIEW = LabPage
