"""What the folder holds: classes, their images, and skipped or duplicate files."""

from collections.abc import Callable, Sequence

from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.pager import Pager
from kdviewer.gui.lab.session import Session
from kdviewer.gui.lab.tab import Figures, Tab
from kdviewer.gui.lab.table import Cell, Row, Table, number_cell
from kdviewer.gui.widgets.basics import Button, column, eliding_label, frame, label, row
from kdviewer.io.dataset.names import counted
from kdviewer.pages.lab.mistakes import Album, folder_album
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
        self.pager = Pager(self, 28)
        self.classes, self.problems = Table("Classes"), Table("Skipped files and duplicates")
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
        if data is self._shown:
            return
        self._shown = data
        self.pager.forget()
        self.show_notes(data.folder.notes if data else ())
        self._problems.setVisible(data is not None)
        parts = (Cell(name, 0, help=help) for name, help in _PARTS.items())
        headers = [Cell("Class"), Cell("Images", 0), *parts]
        self.classes.show_rows(headers, _class_rows(data) if data else [], -1)
        self._show_class()
        if data:
            self._describe(data)

    def show_notes(self, notes: Sequence[str]) -> None:
        self.notes.setText("\n".join(f"•  {note}" for note in notes))
        self.notes.setVisible(bool(notes))

    def _describe(self, data: Data) -> None:
        folder = data.folder
        sides = folder.sizes.max(axis=1)
        size = f"{sides.min():,}" + f" to {sides.max():,}" * int(sides.max() > sides.min())
        self.summary.setText(
            f"{folder.root.name}: {len(folder.paths):,} images in {len(folder.classes):,} classes, "
            f"{size} pixels on the longer side"
        )
        rows = _problem_rows(data)
        skipped, copies = counted(len(folder.skipped), "skipped file"), len(data.duplicates)
        found = f"{skipped}, {counted(copies, 'set')} of identical images"
        self._verdict.setText(found if rows else "No skipped files and no duplicates")
        self.problems.show_rows([Cell("File"), Cell("Problem")], rows)
        self.problems.setVisible(bool(rows))
        self._left.setStretch(1, 2 * bool(rows))

    def _show_class(self) -> None:
        data, label = self.session.data, self.classes.key
        own = None if label in (None, -1) else label
        self.pager.show_album(folder_album(data.folder, own) if data else Album("Images"))

    def _show_copies(self) -> None:
        if (data := self.session.data) and isinstance(group := self.problems.key, tuple):
            paths = [data.folder.paths[index] for index in group]
            entries = [(path, f"{path.parent.name}/{path.name}") for path in paths]
            self.pager.show_album(Album("Identical images", entries))


def _class_rows(data: Data) -> list[Row]:
    counts = data.class_counts().values()
    rows = [Row(-1, [Cell("All classes"), *(number_cell(sum(part)) for part in counts)])]
    for index, name in enumerate(data.folder.classes):
        rows.append(Row(index, [Cell(name), *(number_cell(part[index]) for part in counts)]))
    return rows


def _problem_rows(data: Data) -> list[Row]:
    folder = data.folder
    rows = []
    for file in folder.skipped:
        name = str(file.path.relative_to(folder.root))
        rows.append(Row(file.path, [Cell(name), Cell(f"Skipped: {file.reason}")]))
    for group in data.duplicates:
        first, *others = (str(folder.paths[index].relative_to(folder.root)) for index in group)
        same = f"Same as {', '.join(others)}"
        cells = Cell(first), Cell(same, help=f"{same}. They stay on one side of every split.")
        rows.append(Row(tuple(group), cells))
    return rows
