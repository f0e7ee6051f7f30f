"""The ready-made experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from kdviewer.features.params import MethodParams
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.session import Job, Session
from kdviewer.gui.lab.tab import Figures, Starter, Tab, failures
from kdviewer.gui.widgets.basics import STRETCH, Button, column, frame, label, row
from kdviewer.io.dataset.names import counted
from kdviewer.pages.lab.scores import panel_plot
from kdviewer.tuning.commands import experiment_command
from kdviewer.tuning.experiments.catalog import (
    EXPERIMENTS,
    Findings,
    Panel,
    Point,
    experiment_steps,
    points_of,
    tabulate,
)
from kdviewer.tuning.trials import Trial, Update


@dataclass(frozen=True)
class _PlannedExperiment:
    name: str
    params: MethodParams
    panels: Sequence[Panel]


class ExperimentsTab(Tab):
    def __init__(self, session: Session, context: Context) -> None:
        super().__init__(session, context)
        self._running: _PlannedExperiment | None = None
        self._plan: _PlannedExperiment | None = None
        self._generated: dict[Point, Trial] = {}  # Trials on generated images, not the folder's
        self._results: Mapping[Point, Trial] = {}
        self._drawn: object = None
        self.choices, self.plays, entries = {}, {}, []
        for name, each in EXPERIMENTS.items():
            choose, play = partial(self._choose, name), partial(self._play, name)
            self.choices[name] = Button(each.title, "", choose, each.summary, "page")
            self.plays[name] = Button("", "play", play, f"Run: {each.title}", "flat")
            entries.append(row((self.choices[name], 1), self.plays[name], spacing=2))
        self.starter = Starter(self, "Run", self._job)
        self.starter.setFixedWidth(270)
        self.figures = Figures(("panel0",))
        self._summary, self._failures = label(wrap=True), label(role="hint", wrap=True)
        self.copy = Button("Copy command", "console-line", self._copy, "Repeat this in a terminal")
        self.csv = Button("CSV", "table-arrow-down", self._export, "Export these trials as CSV")
        buttons = row((self.copy, 1), self.csv, spacing=4)
        menu = frame(
            column(*entries, STRETCH, self._failures, buttons, spacing=2, margins=(8, 8)), "card"
        )
        menu.setFixedWidth(236)
        bar = frame(row((self._summary, 1), self.starter, margins=(10, 6)), "card")
        self.setLayout(column(bar, (row(menu, (self.figures, 1)), 1)))
        self.surroundings = bar, menu
        session.data_changed.connect(self._generated.clear)

    @property
    def _name(self) -> str:
        chosen = self.store.state.lab.experiment
        return chosen if chosen in EXPERIMENTS else next(iter(EXPERIMENTS))

    @property
    def methods(self) -> Sequence[str]:
        points = points_of(self._plan.panels) if self._plan else []
        return list(dict.fromkeys(point.setting.method for point in points))

    def refresh(self) -> None:
        for name, choice in self.choices.items():
            choice.setChecked(name == self._name)
            self.plays[name].setEnabled(not self.session.progress)
        self._summary.setText(EXPERIMENTS[self._name].summary)
        running = self._running if self.starter.running else None
        self._plan = plan = running if running and running.name == self._name else self._planned()
        points = points_of(plan.panels) if plan else []
        known = self.session.trials
        found = {
            p: self._generated.get(p) if p.n_features else known.get(p.setting) for p in points
        }
        self._results = results = {point: trial for point, trial in found.items() if trial}
        waiting = {(p.setting, p.n_features): p.setting for p in points if p not in results}
        total = len({(point.setting, point.n_features) for point in points})
        generates = any(n_features for _, n_features in waiting)
        forecast = "a few minutes" if generates else self.session.forecast(list(waiting.values()))
        self.starter.offer(f"{counted(total, 'trial')}, {forecast}" if plan else "")
        self._failures.setText(failures(results.values()))
        self.copy.setEnabled(plan is not None)
        self.csv.setEnabled(bool(results))
        if plan and (drawn := (plan.panels, results)) != self._drawn:
            self._drawn = drawn
            plots = {f"panel{k}": panel_plot(panel, results) for k, panel in enumerate(plan.panels)}
            self.figures.arrange_evenly(list(plots))
            self.draw(plots)

    def _planned(self) -> _PlannedExperiment | None:
        if self.session.data is None:
            return None
        settings = self.store.state.settings
        params = MethodParams(**{group: settings.get(group) for group in MethodParams.model_fields})
        panels = EXPERIMENTS[self._name].panels(params, self.session.data)
        return _PlannedExperiment(self._name, params, panels)

    def _choose(self, name: str) -> None:
        self.store.set_lab("Choose experiment", experiment=name)

    def _play(self, name: str) -> None:
        self._choose(name)
        self.starter.button.click()

    def _job(self) -> Job | None:
        self._running = plan = self._planned()
        if plan is None:
            return None
        return Job(lambda tuner: experiment_steps(tuner, plan.panels), self, self._follow)

    def _follow(self, update: Update) -> None:
        assert isinstance(update, Findings)
        generated = {point: trial for point, trial in update.results.items() if point.n_features}
        if generated.keys() - self._generated.keys():
            self._generated.update(generated)
            self.changed.emit()

    def _copy(self) -> None:
        if self.session.data and self._plan:
            self.copy_command(experiment_command(self.session.data, self._name, self._plan.params))

    def _export(self) -> None:
        if self._plan:
            self.export(*tabulate(self._plan.panels, self._results))
