"""Methods side by side: every run on these images, and the mistakes of the chosen one."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kdviewer.errors import InputError
from kdviewer.features.methods import METHODS
from kdviewer.figures.elements import Changes
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.actions import RunActions
from kdviewer.gui.lab.pager import Pager
from kdviewer.gui.lab.session import Job, Session
from kdviewer.gui.lab.tab import Figures, Starter, Tab
from kdviewer.gui.lab.table import Cell, Row, Table, number_cell
from kdviewer.gui.widgets.basics import STRETCH, Button, column, flow, frame, label, row
from kdviewer.io.dataset.names import counted
from kdviewer.io.formats import write_rows
from kdviewer.pages.lab import mistakes
from kdviewer.pages.lab.albums import Album
from kdviewer.params.declare import show_value
from kdviewer.tuning.commands import sweep_command
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Candidate, Trial, differing_paths, highest_of, ties_of
from kdviewer.workspace.lab import LabSettings

_SCORES = (
    Cell("Method"),
    Cell(
        "Validation",
        0,
        help="Mean accuracy per class, with its 95% interval. Ties differ only by chance.",
    ),
    Cell("Test", 0, help="Accuracy on the reserved images. Press Test to score a run on them."),
)
_EARLIER = "Run before the images, labels, groups or kdviewer changed, so its scores do not compare"
_COSTS = (
    Cell("Time", 0, help="Time that the run took. Cached features add nothing to it."),
    Cell("Per image", 0, help="Time to label one new image on one core"),
    Cell("Features", 0, help="Length of an image's feature vector"),
)


class RunsTab(Tab):
    def __init__(self, session: Session, context: Context) -> None:
        super().__init__(session, context)
        self._chosen: Candidate | None = None  # With None, the highest run is shown.
        self._cell: mistakes.Cell | None = None
        self._shown_cell: mistakes.Cell | None = None
        self._drawn: object = None
        self._part = "validation"
        chip = partial(Button, action=self._choose_methods, role="chip-button")
        self.chips = {name: chip(name, help=f"Run {name}") for name in METHODS}
        self.join = chip("+", help="Join the chosen methods into one")
        self.starter = Starter(self, "Run", lambda: self._job(self._candidates(self.methods)))
        self.starter.setFixedWidth(222)
        self.table = Table("Runs", "No runs yet. Choose methods above, and press Run.")
        self.figures = Figures(("confusion",) * 5 + ("images",) * 2)
        self.pager = Pager(self, 6, "Click an image to see why.", self._explain)
        self.run_actions = RunActions(self, self._command, self._export)
        self.test = Button(
            "Test", "lock-open-outline", self._test, "Score this run on the reserved test images"
        )
        self.parts = {
            part: chip(
                part.capitalize(),
                action=partial(self._show_part, part),
                help=f"Show the {part} images",
            )
            for part in ("validation", "test")
        }
        self.export_images = Button(
            "Images…", "table", self._export_images, "Save this run's result for each image, as CSV"
        )
        self.choice = label(role="hint", wrap=True)
        chips = flow(*self.chips.values(), self.join, spacing=(3, 3))
        bar = frame(row((frame(chips), 1), self.starter, margins=(10, 6)), "card")
        *first, export = self.run_actions.buttons
        buttons = row(self.test, *first, STRETCH, export, spacing=4)
        runs = frame(column((self.table, 1), self.choice, buttons, margins=(8, 8)), "card")
        parts = frame(row(*self.parts.values(), STRETCH, self.export_images, spacing=3))
        right = column(parts, (self.figures, 1), self.pager, spacing=2)
        self.setLayout(column(bar, (row((runs, 4), (right, 3)), 1)))
        self.surroundings = bar, runs, parts, self.pager
        self.table.chosen.connect(lambda: self.choose(self.table.key))
        self.figures.pointed.connect(self._point)
        session.data_changed.connect(self._forget)

    @property
    def methods(self) -> Sequence[str]:
        lab = self.store.state.lab
        names = [name for name in METHODS if name in lab.methods]
        return ["+".join(names)] if names and lab.join else names

    @property
    def trial(self) -> Trial | None:
        trials = self.session.trials
        return trials.get(self._chosen) if self._chosen in trials else highest_of(trials.values())

    def first_job(self) -> Job:
        """Runs the default methods, since the chosen ones may be slow."""
        return self._job(self._candidates(LabSettings().methods))

    def _job(self, candidates: Sequence[Candidate]) -> Job:
        if not candidates:
            raise InputError("Choose at least one method to run.")

        def show_best() -> None:
            known = self.session.trials
            best = highest_of(known[each] for each in candidates)
            self.choose(best.setting if best else candidates[0])

        return Job(lambda tuner: tuner.score(candidates), self, on_done=show_best)

    def choose(self, candidate: Candidate | None) -> None:
        self._chosen = candidate
        self.changed.emit()

    def refresh(self) -> None:
        for name, chip in self.chips.items():
            chip.setChecked(name in self.store.state.lab.methods)
        self.join.setChecked(self.store.state.lab.join)
        candidates, trial = self._candidates(self.methods), self.trial
        time = self.session.forecast(self.session.untried(candidates))
        forecast = f"{counted(len(candidates), 'run')}, {time}"
        self.starter.offer(forecast if candidates and self.session.data else "")
        self.run_actions.refresh()
        untested = trial and trial.validation and not trial.test
        self.test.setEnabled(bool(untested) and not self.session.progress)
        self.export_images.setEnabled(bool(trial and trial.validation))
        self.parts["test"].setEnabled(is_tested := bool(trial and trial.test))
        part = self._part if is_tested else "validation"
        for name, chip in self.parts.items():
            chip.setChecked(name == part)
        if (drawn := (self.session.trials, trial, self._cell, part)) != self._drawn:
            self._drawn = drawn
            self._show_runs(trial)
            self._show_mistakes(trial, part)

    def _show_runs(self, trial: Trial | None) -> None:
        trials, earlier = list(self.session.trials.values()), self.session.earlier
        paths, ties = differing_paths([*trials, *earlier]), {t.setting for t in ties_of(trials)}
        headers = [*_SCORES, *(Cell(path, 0) for path in paths), *_COSTS]
        rows = [
            _row(each, paths, trial, is_tied=len(ties) > 1 and each.setting in ties)
            for each in reversed(trials)
        ]
        for number, each in enumerate(reversed(earlier)):
            what = "version" if each.is_outdated else "data"
            name = Cell(f"{each.setting.method} (earlier {what})", help=_EARLIER)
            rows.append(Row(number, [name, *_row(each, paths, None, is_tied=False).cells[1:]]))
        self.table.show_rows(headers, rows, trial.setting if trial else None)
        notes = trial.validation.notes if trial and trial.validation else ()
        self.choice.setText(" ".join(notes))
        self.choice.setVisible(bool(notes))

    def _show_part(self, part: str) -> None:
        self._part, self._cell = part, None
        self.refresh()

    def _choose_methods(self) -> None:
        names = tuple(name for name, chip in self.chips.items() if chip.isChecked())
        self.store.set_lab("Choose methods", methods=names, join=self.join.isChecked())

    def _candidates(self, methods: Sequence[str]) -> list[Candidate]:
        return [Candidate.of(method, self.store.state.settings) for method in methods]

    def _show_mistakes(self, trial: Trial | None, part: str) -> None:
        data = self.session.data
        if not (data and trial and trial.validation):
            title = f"Failed: {trial.error}" if trial else "Run a method to see its mistakes"
            classes = data.folder.classes if data else ("",)
            self.draw({"confusion": mistakes.blank_confusion(classes, title)})
            self.pager.show_album(Album("Images of the chosen cell"))
            return
        score = getattr(trial, part)
        counts = mistakes.confusion_of(data.folder, score)
        self._shown_cell = cell = self._cell or mistakes.worst_cell(counts)
        title = f"{trial.setting.method} on {part}, % of each class"
        self.draw({"confusion": mistakes.confusion_plot(data.folder.classes, counts, cell, title)})
        self.pager.show_album(mistakes.cell_album(data.folder, score, cell))

    def _point(self, changes: Changes) -> None:
        if "cell" in changes:
            self._cell = changes["cell"]
            self.refresh()

    def _explain(self, path: Path) -> None:
        """Open the image under the very model that gave it this label."""
        data, trial = self.session.data, self.trial
        if data and trial and trial.validation and self._shown_cell:
            is_test = self.parts["test"].isChecked()
            own = data, trial.validation, self._shown_cell, path
            self.run_actions.classify("test" if is_test else mistakes.split_showing(*own), path)

    def _forget(self) -> None:
        self._cell = self._drawn = None
        self.pager.forget()

    def _test(self) -> None:
        if trial := self.trial:
            self.session.start(Job(lambda tuner: tuner.test(trial.setting), self))

    def _command(self) -> str:
        assert self.session.data is not None
        assert self.trial is not None
        return sweep_command(self.session.data, Sweep(self.trial.setting))

    def _export(self) -> None:
        known = self.session.trials
        self.export([known[row.key] for row in self.table.rows if row.key in known])

    def _export_images(self) -> None:
        if (data := self.session.data) and (trial := self.trial):
            self.save_table("images.csv", lambda path: write_rows(path, data.image_rows(trial)))


def _row(trial: Trial, paths: Sequence[str], chosen: Trial | None, is_tied: bool) -> Row:
    """Values that differ from the chosen run's are highlighted."""
    own, others = trial.setting.values, chosen.setting.values if chosen else {}
    cells = [
        Cell(trial.setting.method),
        Cell("Failed", -np.inf, "danger", trial.error),
        Cell(),
    ]
    cells += [_value(own[p], others.get(p, own[p])) if p in own else Cell() for p in paths]
    if trial.test:
        cells[2] = Cell(trial.test.text, trial.test.balanced_accuracy)
    if (score := trial.validation) is None:
        return Row(trial.setting, [*cells, *[Cell()] * len(_COSTS)])
    cells[1] = Cell("tie  " * is_tied + score.text, score.balanced_accuracy)
    costs = (
        number_cell(score.seconds, "{:,.1f} s"),
        number_cell(1000 * score.image_seconds, "{:,.1f} ms"),
        number_cell(score.n_features),
    )
    return Row(trial.setting, [*cells, *costs])


def _value(value: Any, other: Any) -> Cell:
    return Cell(
        show_value(value), 0 if isinstance(value, str) else value, "accent" * (value != other)
    )
