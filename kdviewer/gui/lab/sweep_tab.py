"""A sweep or a search, drawn while it runs, and the test score of its best trial."""

from collections.abc import Sequence
from dataclasses import dataclass

from PyQt6.QtWidgets import QSizePolicy

from kdviewer.errors import InputError
from kdviewer.figures.elements import Changes
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.actions import RunActions
from kdviewer.gui.lab.session import Job, Session
from kdviewer.gui.lab.sweep_form import SweepForm
from kdviewer.gui.lab.tab import Figures, Starter, Tab, failures
from kdviewer.gui.lab.table import Cell, Row, Table
from kdviewer.gui.widgets.basics import STRETCH, column, eliding_label, frame, label, row, tip
from kdviewer.io.dataset.names import counted
from kdviewer.pages.lab.scores import sweep_plots
from kdviewer.params.declare import show_value
from kdviewer.tuning.commands import sweep_command
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Score, Trial, Update, best_of, ties_of


@dataclass(frozen=True)
class _Shown:
    sweep: Sweep
    trials: tuple[Trial, ...]


class SweepTab(Tab):
    def __init__(self, session: Session, context: Context) -> None:
        super().__init__(session, context)
        self._last: _Shown | None = None  # What was run. It stays until the form is edited.
        self._shown: _Shown | None = None
        self._drawn: object = None
        self.starter = Starter(self, "Sweep", self._job)
        self.form = SweepForm(self.store, self.starter)
        self._settings = self.form.settings
        self.figures = Figures(("sweep",))
        self.run_actions = RunActions(self, self._command, self._export)
        self.validation, self.test = label(role="title"), label(role="title")
        self.choice, self._test_hint = label(role="small", wrap=True), label(role="hint", wrap=True)
        self._failures = eliding_label(role="hint")
        self.stale_mark = label("Out of date", "badge")
        self.ranking = Table("Trials, the best first")
        self.ranking.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.ranking.clicked.connect(lambda: self.run_asked.emit(self.ranking.key))
        apply, classify, save, copy, export = self.run_actions.buttons
        chosen = column(
            label("Chosen on validation", "heading"),
            row(self.validation, STRETCH, self.stale_mark),
            self.choice,
            self._failures,
            (self.ranking, 99),
            STRETCH,
            row((apply, 1), (classify, 1), spacing=4),
            save,
            row((copy, 1), export, spacing=4),
            spacing=4,
            margins=(10, 8),
        )
        heading = label("Reserved test images", "heading")
        tested = column(heading, self.test, self._test_hint, spacing=2, margins=(10, 8))
        verdicts = frame(column((frame(chosen, "card"), 1), frame(tested, "card")))
        verdicts.setFixedWidth(236)
        self.setLayout(column(self.form, (row((self.figures, 1), verdicts), 1)))
        self.surroundings = self.form, verdicts
        self.figures.pointed.connect(self._point)
        session.data_changed.connect(self._forget)

    @property
    def methods(self) -> Sequence[str]:
        return [self.form.settings.method]

    @property
    def trial(self) -> Trial | None:
        return best_of(self._shown.trials) if self._shown else None

    def refresh(self) -> None:
        self.form.refresh()
        earlier, self._settings = self._settings, self.form.settings
        if earlier != self._settings and not self.starter.running:
            self._last = None
        try:
            planned = self.form.sweep()
        except InputError as error:
            self.starter.offer(str(error))
            planned = None
        if planned:
            self._offer(planned)
        self._shown = self._last or (self._known(planned) if planned else self._shown)
        self.stale_mark.setVisible(
            bool(self.trial and self._shown and self._shown.sweep != planned)
        )
        self.run_actions.refresh()
        self._show_verdicts()
        if self._shown and (drawn := self._shown) != self._drawn:
            self._drawn = drawn
            plots = sweep_plots(self._shown.sweep, self._shown.trials)
            self.figures.arrange_evenly(list(plots))
            self.draw(plots)
            self.ranking.show_rows([Cell("Values"), Cell("Validation", 0)], _ranked(self._shown))

    def _offer(self, planned: Sweep) -> None:
        if planned.budget:
            middle = planned.at([each.values[len(each.values) // 2] for each in planned.ranges])
            forecast = self.session.forecast([middle] * planned.size, 60 * planned.budget.minutes)
        else:
            time = self.session.forecast(self.session.untried(planned.grid()))
            forecast = f"{counted(planned.size, 'trial')}, {time}"
        self.starter.offer(
            forecast * bool(self.session.data), "Search" if planned.budget else "Sweep"
        )

    def _known(self, sweep: Sweep) -> _Shown:
        known, planned = self.session.trials, () if sweep.budget else sweep.grid()
        return _Shown(sweep, tuple(known[setting] for setting in planned if setting in known))

    def _show_verdicts(self) -> None:
        best, shown, data = self.trial, self._shown, self.session.data
        tested = self.session.trials.get(best.setting, best).test if best else None
        score = best.validation if best else None
        self.validation.setText(f"{score.balanced_accuracy:.1%}" if score else "–")
        self.test.setText(f"{tested.balanced_accuracy:.1%}" if tested else "–")
        images = counted(len(data.reserved.test), "image") if data else "Images"
        looks = f"{counted(self.session.looks, 'look')} so far."
        hints = [*_interval(tested), f"{images} that no trial saw."]
        hints.append(looks if tested else "Only the chosen one is scored.")
        self._test_hint.setText("\n".join(hints))
        lines = _interval(score)
        if best and shown:
            lines += [f"{p} = {show_value(best.setting.values[p])}" for p in shown.sweep.paths]
            if (ties := len(ties_of(shown.trials))) > 1:
                lines.append(f"{ties:,} trials tie. Ties go to the default, then to the cheaper.")
        if not (tested or self.starter.running):
            lines.append(f"Press {self.starter.button.text()} to {'resume' if best else 'begin'}.")
        failed = failures(shown.trials if shown else ())
        self._failures.setText(failed)
        self._failures.setToolTip(tip(failed))
        self._failures.setVisible(bool(failed))
        self.ranking.setVisible(bool(best) and len(self._settings.ranges) < 3)
        self.choice.setText("\n".join(lines))

    def _job(self) -> Job:
        sweep = self.form.sweep()
        self._last = self._known(sweep)

        def follow(update: Update) -> None:
            if (shown := _Shown(sweep, update.trials)) != self._last:
                self._last = shown
                self.changed.emit()

        return Job(lambda tuner: tuner.sweep(sweep), self, follow)

    def _forget(self) -> None:
        self._last = self._shown = None

    def _point(self, changes: Changes) -> None:
        if changes.get("run"):
            self.run_asked.emit(changes["run"])

    def _command(self) -> str:
        assert self.session.data is not None
        assert self._shown is not None
        return sweep_command(self.session.data, self._shown.sweep)

    def _export(self) -> None:
        if self._shown:
            self.export([self.session.trials[trial.setting] for trial in self._shown.trials])


def _interval(score: Score | None) -> list[str]:
    return (
        [f"95% interval: {ends[0]:.1%} to {ends[1]:.1%}"]
        if score and (ends := score.interval)
        else []
    )


def _ranked(shown: _Shown) -> list[Row]:
    scored = [(trial.setting, trial.validation) for trial in shown.trials if trial.validation]
    rows, ties = [], {trial.setting for trial in ties_of(shown.trials)}
    for setting, score in sorted(scored, key=lambda pair: -pair[1].balanced_accuracy):
        values = ", ".join(show_value(setting.values[path]) for path in shown.sweep.paths)
        text = "tie  " * (len(ties) > 1 and setting in ties) + f"{score.balanced_accuracy:.1%}"
        cell = Cell(text, score.balanced_accuracy, help=score.text)
        rows.append(Row(setting, [Cell(values), cell]))
    return rows
