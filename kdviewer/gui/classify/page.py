"""The Classify page: its figures, with the choice of model, the stages and the folder's buttons."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QWidget

from kdviewer.errors import InputError, message_for
from kdviewer.figures.elements import Changes
from kdviewer.gui.classify.model_panel import ModelPanel
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import Context, FigurePage
from kdviewer.gui.widgets.basics import STRETCH, Button, column, frame, label, row
from kdviewer.gui.widgets.page_turner import PageTurner
from kdviewer.io.image.sources import file_photo
from kdviewer.io.writing import refuse_overwriting
from kdviewer.lab.verdicts import write_verdicts
from kdviewer.pages.classify.figures import STRIP_LENGTH
from kdviewer.pages.classify.labelling import Labelled
from kdviewer.pages.classify.page import first_shown
from kdviewer.pages.classify.stages import Stage, stages_of
from kdviewer.pages.classify.subject import photo_on_show, subject_of
from kdviewer.pages.page import Frame, Page
from kdviewer.pages.patch_places import textured_places


class ClassifyPage(FigurePage):
    def __init__(self, page: Page, name: str, context: Context) -> None:
        super().__init__(page, name, context)
        self.models = ModelPanel(context)
        self.panel = frame(column(self.models, self.form, spacing=4))
        self._gesture: object = None
        self._chains: list[list[Stage]] = []
        self.stages: dict[str, Button] = {}
        self._strip = row(spacing=2)
        self.unbrush = Button("Clear the brush", "eraser", self._unbrush, role="flat")
        self.turner = PageTurner(self._turn, "Less sure images", "Surer images")
        self.save = Button(
            "Save CSV", "table-arrow-down", self._save, "Save the labels so far", "chip-button"
        )
        self.save.setCheckable(False)
        self._header = frame(row(self._strip, STRETCH, self.unbrush))
        self.body.insertWidget(0, self._header)
        self._pager = frame(row(self.turner, self.save, spacing=4))
        self.footer.addWidget(self._pager)
        self.grid.enlarged_changed.connect(self._show_header)

    @property
    def labelled(self) -> Labelled | None:
        return self.controller.learned

    def refresh(self) -> None:
        super().refresh()
        self.models.refresh()
        self.unbrush.setVisible(bool(self._store.state.inputs.strokes))
        self._show_folder()

    def point(self, changes: Changes, gesture: Any) -> None:
        state, is_new = self._store.state, gesture is not self._gesture
        self._gesture = gesture
        if "brush" in changes:
            strokes = state.inputs.strokes
            if is_new or not strokes:
                strokes = (*strokes, (state.settings.classify.brush / 200, ()))
            *earlier, (radius, path) = strokes
            longer = radius, (*path, changes["brush"])
            self._store.push(state.with_inputs(strokes=(*earlier, longer)), "Brush", gesture)
        elif "open" not in changes:
            super().point(changes, gesture)
        elif is_new and changes["open"].is_file():
            self._store.push(state.with_photo(file_photo(changes["open"])), "Open image")

    def _show_frame(self, frame: Frame) -> None:
        super()._show_frame(frame)
        self._show_folder()
        if labelled := self.labelled:
            self._show_stages(stages_of(labelled.loaded, self._store.state.settings.view.kind))

    def _show_header(self) -> None:
        self._header.setVisible(self.grid.is_whole)
        self._pager.setVisible(self.grid.is_whole or "folder" in self.grid.in_front())

    def _show_stages(self, chains: list[list[Stage]]) -> None:
        if chains == self._chains and self._strip.count():
            return
        self._chains, self.stages = chains, {}
        while item := self._strip.takeAt(0):
            item.widget().deleteLater()
        parts: list[QWidget] = [label("Open a stage:" if chains else "", "hint")]
        for chain in chains:
            for stage in chain:
                button = Button(
                    stage.name, "", partial(self._open_stage, stage), stage.help, "link"
                )
                self.stages[stage.name] = button
                parts += [button, label("→", "hint")]
            parts.append(label("Score    ", "hint"))
        for part in parts:
            self._strip.addWidget(part)

    def _open_stage(self, stage: Stage) -> None:
        if labelled := self.labelled:
            state, loaded = self._store.state, labelled.loaded
            photo = photo_on_show(state.page_inputs, loaded)
            state = state.with_inputs(photo=photo, photo_is_chosen=True).following(loaded)
            pixels = subject_of(loaded, photo).judged.pixels
            state = state.with_values({**textured_places(pixels), **stage.changes})
            self._store.push(replace(state, page=stage.page), "Open a stage")
            self.figure_asked.emit(stage.figure)

    def _unbrush(self) -> None:
        self._store.push(self._store.state.with_inputs(strokes=()), "Clear the brush")

    def _show_folder(self) -> None:
        labelled = self.labelled
        count = len(labelled.verdicts) if labelled else 0
        first = first_shown(self._store.state.inputs, labelled) if labelled else 0
        more_to_come = bool(labelled and not labelled.is_complete)
        self.turner.show_place(first, STRIP_LENGTH, count, more_to_come)
        self.save.setEnabled(count > 0)

    def _turn(self, pages: int) -> None:
        if labelled := self.labelled:
            now = first_shown(self._store.state.inputs, labelled) // STRIP_LENGTH + 1
            self._store.set({"classify.page": now + pages})

    def _save(self) -> None:
        labelled = self.labelled
        if not (labelled and (path := dialogs.file_to_save(self, "Save labels", "labels.csv"))):
            return
        state, count = self._store.state, len(labelled.verdicts)
        tables = labelled.loaded.dataset.tables if labelled.loaded.dataset else ()
        try:
            refuse_overwriting(path, [*labelled.paths, *tables, *state.inputs.files()])
            write_verdicts(path, labelled.loaded.model, labelled.verdicts)
        except (InputError, OSError) as error:
            self.failed.emit(message_for(error))
        else:
            self.told.emit(f"Saved {count:,} of {len(labelled.paths):,} labels in {path}")


VIEW = ClassifyPage
