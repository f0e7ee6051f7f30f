"""The lab's side bar: which images, how they are split, and the methods' parameters."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from kdviewer.errors import InputError
from kdviewer.features.methods import paths_used
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.session import BUNDLED
from kdviewer.gui.widgets.basics import (
    STRETCH,
    Button,
    column,
    combo_box,
    eliding_label,
    frame,
    label,
    row,
    tip,
)
from kdviewer.gui.widgets.control import TextBox
from kdviewer.gui.widgets.form import Form
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.pages.page import Controls
from kdviewer.params.declare import AUTO, declaration
from kdviewer.params.tuning import Holdout

_LEADING = (
    "gradient.gamma",
    "shape.gamma",
    "color.gamma",
    "hmp.n_nonzero",
    "hmp.layers",
    "svm.c",
    "kpca.n_components",
    "words.count",
    "image.max_size",
)
_MOST_MAIN = 5


def leading_paths(paths: Sequence[str]) -> list[str]:
    """Those of `paths` that are most worth tuning, the most important first."""
    return [path for path in _LEADING if path in paths]


@lru_cache(1)
def reading_choices(folder: Dataset) -> tuple[str, ...]:
    """The parameters that pick among these files' channels and planes."""
    offered = {
        "image.channels": any(contents.channels for contents in folder.contents),
        "image.plane": any(contents.n_planes > 1 for contents in folder.contents),
    }
    return tuple(path for path, is_offered in offered.items() if is_offered)


@cache
def controls_for(methods: tuple[str, ...], choices: tuple[str, ...] = ()) -> Controls:
    paths = paths_used("+".join(methods)) if methods else []
    main = (*choices, *leading_paths(paths))[:_MOST_MAIN] if paths else ()
    return Controls(main, tuple(path for path in paths if path not in main))


class SettingsPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._store = context.store
        self.sets = combo_box("Images", map(str.capitalize, BUNDLED.values()), self._choose_set)
        self.sets.setMinimumWidth(60)
        browse = context.documents.browse_folder
        self.browse = Button("Folder…", "folder-open-outline", browse, "Open labelled images")
        choosing = "Take the classes from a CSV table, in place of folders (--labels)"
        self.choose_labels = Button("Labels…", "table", self._browse_labels, choosing)
        self.clear_labels = Button(
            "", "close", partial(self._use_labels, None), "Stop using this table"
        )
        self.labels = eliding_label(role="hint")
        self.quick = Button("Quick subset", "", self._toggle_subset, role="chip-button")
        self.boxes: dict[str, TextBox] = {}
        self.rows = {}
        for name in "groups", "subset", "splits", "seed":
            declared = declaration(Holdout, name)
            self.boxes[name] = box = TextBox(declared.label, 130 if name == "groups" else 62)
            box.editingFinished.connect(partial(self._typed, name))
            title = (
                [self.quick, label("per class")] if name == "subset" else [label(declared.label)]
            )
            self.rows[name] = frame(row(*title, STRETCH, box, margins=(6, 2)), "control")
            self.rows[name].setToolTip(tip(f"{declared.help} (--{name})"))
        self.form = Form(self._store)
        self._parameters = label("PARAMETERS", "section")
        heading = row(label("IMAGES", "section"), margins=(6, 2))
        images = row((self.sets, 1), self.browse, spacing=4, margins=(6, 2))
        labels = row(
            (self.labels, 1), self.clear_labels, self.choose_labels, spacing=4, margins=(6, 2)
        )
        parameters = row(self._parameters, margins=(6, 2)), self.form
        self.setLayout(column(heading, images, labels, *self.rows.values(), *parameters, spacing=2))
        self._parameters.setContentsMargins(0, 10, 0, 0)

    def refresh(self, controls: Controls, folder: Dataset | None) -> None:
        root = self._store.state.page_inputs.labelled.folder
        self.sets.setPlaceholderText(root.name)
        self.sets.setCurrentIndex(list(BUNDLED).index(root) if root in BUNDLED else -1)
        self.sets.setToolTip(tip(str(root)))
        self._show_labels(folder)
        self._show_holdout()
        # A set's own validation images are the only split.
        self.rows["splits"].setEnabled(folder is None or folder.is_validation is None)
        self._parameters.setVisible(bool(controls.main))
        self.form.show_controls(controls)

    def _choose_set(self, index: int) -> None:
        self._store.push(self._store.state.with_folder(list(BUNDLED)[index]), "Open folder")

    def _show_labels(self, folder: Dataset | None) -> None:
        chosen = self._store.state.labels
        tables = [chosen] if chosen else folder.tables if folder else []
        names = ", ".join(table.name for table in tables)
        self.labels.setText(names or "Classes from folders" * (folder is not None))
        self.labels.setToolTip(tip(", ".join(map(str, tables))) if tables else "")
        self.clear_labels.setVisible(chosen is not None)

    def _browse_labels(self) -> None:
        if path := dialogs.file_to_open(self, "Open a table of labels", "Tables (*.csv *.tsv)"):
            self._use_labels(path)

    def _use_labels(self, table: Path | None) -> None:
        text = "Choose labels" if table else "Clear labels"
        self._store.push(replace(self._store.state, labels=table), text)

    def _show_holdout(self) -> None:
        holdout = self._store.state.lab.holdout
        self.quick.setChecked(holdout.subset != AUTO)
        self.boxes["subset"].setEnabled(holdout.subset != AUTO)
        for name, box in self.boxes.items():
            box.show_text(holdout.groups if name == "groups" else str(holdout.or_usual(name)))

    def _toggle_subset(self) -> None:
        self._set("subset", self.boxes["subset"].text() if self.quick.isChecked() else AUTO)

    def _typed(self, name: str) -> None:
        if (box := self.boxes[name]).isModified():
            self._set(name, box.text())

    def _set(self, name: str, text: str) -> None:
        self.boxes[name].setModified(False)
        try:
            holdout = self._store.state.lab.holdout.updated({name: text})
            self._store.set_lab(declaration(Holdout, name).label, holdout=holdout)
        except InputError as error:
            self._store.refused.emit(str(error))
        self._show_holdout()
