"""The buttons that apply, try, save, repeat and export a run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from kdviewer.gui.files import dialogs
from kdviewer.gui.lab.session import Job
from kdviewer.gui.lab.tab import Tab
from kdviewer.gui.widgets.basics import Button
from kdviewer.io.image.sources import file_photo
from kdviewer.pages.sources import ModelRecipe


class RunActions:
    def __init__(self, tab: Tab, command: Callable[[], str], export: Callable[[], object]) -> None:
        self._tab = tab
        self.apply = Button("Apply", "check", self._apply, "Use these parameters on every page")
        saving = "Train with these parameters on the whole folder except test/, and save the model"
        self.save = Button("Save model", "content-save-outline", self._save, saving)
        copying = "Copy the terminal command that repeats this"
        self.copy = Button(
            "Copy command", "console-line", lambda: tab.copy_command(command()), copying
        )
        self.export = Button("CSV", "table-arrow-down", export, "Export all these trials as CSV")
        self.use = Button("Classify", "tag-outline", self.classify, "Label images with this run")
        self.buttons = self.apply, self.use, self.save, self.copy, self.export

    def refresh(self) -> None:
        trial = self._tab.trial
        for button in self.buttons:
            button.setEnabled(trial is not None)
        self.use.setEnabled(bool(trial and trial.validation))
        self.save.setEnabled(bool(trial and trial.validation) and not self._tab.session.progress)

    def classify(self, split: int | Literal["test"] = 0, image: Path | None = None) -> None:
        """Go to the Classify page, with the run's model for one split."""
        store, trial = self._tab.store, self._tab.trial
        if trial is None:
            return
        run, images = trial.setting, store.state.page_inputs.labelled
        state = store.state.with_model(ModelRecipe(run.method, run.items, images, split))
        state = state.with_photo(file_photo(image)) if image and image.is_file() else state
        store.push(replace(state.with_inputs(to_label=None), page="classify"), "Classify")

    def _apply(self) -> None:
        if trial := self._tab.trial:
            self._tab.store.set(trial.setting.values, text="Apply run")
            self._tab.told.emit(
                f"Every page now has the parameters of this {trial.setting.method} run."
            )

    def _save(self) -> None:
        tab, trial = self._tab, self._tab.trial
        name = f"{trial.setting.method}.npz" if trial else ""
        if trial and (path := dialogs.file_to_save(tab, "Save model", name)):
            say = partial(tab.told.emit, f"Saved {path}")
            tab.session.start(Job(lambda tuner: tuner.save_model(trial.setting, path), on_done=say))
