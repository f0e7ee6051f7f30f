"""What the folder holds: classes, their images, groups, copies and skipped files."""

import os
from collections.abc import Callable

import numpy as np

from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.pager import Pager
from kdviewer.gui.lab.session import Session
from kdviewer.gui.lab.tab import Figures, Tab
from kdviewer.gui.lab.table import Cell, Row, Table, number_cell
from kdviewer.gui.widgets.basics import Button, column, eliding_label, frame, label, row
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.folder import image_name
from kdviewer.io.dataset.groups import members_of
from kdviewer.io.dataset.names import counted, some_of
from kdviewer.pages.lab.albums import Album, folder_album
from kdviewer.tuning.data import Data

_PARTS = {
    "Training": "Images to train on, in each validation split",
    "Validation": "Images that are scored to compare settings",
    "Test": "Reserved images, scored only for the run that you choose",
}


class DataTab(Tab):
    def __init__(self, session: Session, context: Context, go_on: Callable[[], object]) -> None:
        super().__init__(session, context)
        self.figures = Figures(("images",))
        self.pager = Pager(
            self, 28, "Click an image to open it in the other pages.", self.documents.open
        )
        self.classes, self.problems = Table("Classes"), Table("Groups, copies and skipped files")
        self.summary, self._verdict = eliding_label(), label(role="heading")
        self.go_on = Button("Compare methods", "arrow-right", go_on, role="primary")
        self.again = Button(
            "Read again", "refresh", lambda: session.start(None), "Look for changed files"
        )
        self.notes = label(role="hint", wrap=True)
        self._shown: Data | bool | None = False
        top = row((self.summary, 1), self.again, self.go_on)
        bar = frame(column(top, self.notes, spacing=4, margins=(10, 6)), "card")
        classes = frame(column(self.classes, margins=(6, 6)), "card")
        self._problems = frame(column(self._verdict, self.problems, margins=(10, 8)), "card")
        self._left = column((classes, 3), self._problems)
        left = frame(self._left)
        right = column((self.figures, 1), self.pager, spacing=2)
        self.setLayout(column(bar, (row((left, 5), (right, 6)), 1)))
        self.surroundings = bar, left
        self.classes.chosen.connect(self._show_class)
        self.problems.chosen.connect(self._show_copies)

    def refresh(self) -> None:
        data, root = self.session.data, self.session.root
        self.go_on.setEnabled(data is not None)
        self.again.setEnabled(self.session.progress is None)
        if data is None:
            waiting = self.session.progress is not None
            self.summary.setText(
                f"Reading {root.name}…"
                if waiting
                else "Choose or drop a folder of images, with class folders or a table of labels."
            )
        self.notes.setText("\n".join(f"•  {note}" for note in self.session.notes))
        self.notes.setVisible(bool(self.session.notes))
        if data is self._shown:
            return
        self._shown = data
        self.pager.forget()
        self._problems.setVisible(data is not None)
        parts = (Cell(name, 0, help=help) for name, help in _PARTS.items())
        headers = [Cell("Class"), Cell("Images", 0), *parts]
        self.classes.show_rows(headers, _class_rows(data) if data else [], -1)
        self._show_class()
        if data:
            self._describe(data)

    def _describe(self, data: Data) -> None:
        folder = data.folder
        sides = folder.sizes.max(axis=1)
        size = f"{sides.min():,}" + f" to {sides.max():,}" * int(sides.max() > sides.min())
        self.summary.setText(
            f"{folder.root.name}: {len(folder.paths):,} images in {len(folder.classes):,} classes, "
            f"{size} pixels on the longer side"
        )
        skipped, groups = _skipped_rows(folder), _group_rows(folder)
        rows = skipped + groups
        found = [f"{counted(len(groups), 'group')} of several images"] * bool(groups)
        found += [counted(len(skipped), "skipped file")] * bool(skipped)
        self._verdict.setText(", ".join(found) or "No groups, copies or skipped files")
        self.problems.show_rows([Cell("File"), Cell("Finding")], rows)
        self.problems.setVisible(bool(rows))
        self._left.setStretch(1, 2 * bool(rows))

    def _show_class(self) -> None:
        data, label = self.session.data, self.classes.key
        own = None if label in (None, -1) else label
        self.pager.show_album(folder_album(data.folder, own) if data else Album("Images"))

    def _show_copies(self) -> None:
        if (data := self.session.data) and isinstance(group := self.problems.key, tuple):
            entries = [(data.folder.paths[i], image_name(data.folder, i)) for i in group]
            self.pager.show_album(Album("One group, kept on one side of every split", entries))


def _class_rows(data: Data) -> list[Row]:
    counts = data.class_counts().values()
    rows = [Row(-1, [Cell("All classes"), *(number_cell(sum(part)) for part in counts)])]
    for index, name in enumerate(data.folder.classes):
        rows.append(Row(index, [Cell(name), *(number_cell(part[index]) for part in counts)]))
    return rows


def _skipped_rows(folder: Dataset) -> list[Row]:
    return [
        Row(
            file.path,
            [Cell(os.path.relpath(file.path, folder.root)), Cell(f"Skipped: {file.reason}")],
        )
        for file in folder.skipped
    ]


def _group_rows(folder: Dataset) -> list[Row]:
    """Those that need attention come first."""
    assert folder.copies is not None
    rows = []
    for group in members_of(folder.groups.ids):
        copies = [group[own] for own in members_of(folder.copies[group])]
        are_copies = len(copies) == 1 and len(copies[0]) == len(group)
        text = f"Group of {len(group):,}"
        if are_copies:
            text = f"Same as {some_of([folder.paths[index].name for index in group[1:]])}"
        troubles = ["Conflicting labels"] * any(np.ptp(folder.labels[own]) for own in copies)
        troubles += ["Crosses the split"] * int(folder.crosses_split[group].any())
        finding = Cell(". ".join([*troubles, text]), color="danger" * bool(troubles))
        rows.append(Row(tuple(group.tolist()), [Cell(image_name(folder, group[0])), finding]))
    return sorted(rows, key=lambda row: not row.cells[1].color)
