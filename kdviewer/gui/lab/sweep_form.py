"""The choices that make a sweep or a search."""

from PyQt6.QtCore import QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QButtonGroup, QComboBox, QFrame, QWidget

from kdviewer.errors import InputError
from kdviewer.features.methods import METHODS, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.gui.lab.range_row import RangeRow, text_box
from kdviewer.gui.lab.settings_panel import leading_paths
from kdviewer.gui.widgets.basics import Button, column, frame, label, row
from kdviewer.params.tuning import Budget
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Candidate

_MOST_IN_GRID, _MOST_IN_SEARCH = 2, 4


class SweepForm(QFrame):
    edited = pyqtSignal()

    def __init__(self, starter: QWidget) -> None:
        super().__init__()
        self.setObjectName("card")
        self.rows: list[RangeRow] = []
        self.method = QComboBox()
        self.method.setAccessibleName("Method")
        self.method.addItems(METHODS)
        self.method.setCurrentText("kdes-g")
        self.method.setMaxVisibleItems(len(METHODS))
        self.grid = Button(
            "Grid", help="Try every value of one or two parameters", role="chip-button"
        )
        self.search = Button("Search", help="Let good trials guide the next", role="chip-button")
        modes = QButtonGroup(self)
        for mode in self.grid, self.search:
            mode.setCheckable(True)
            modes.addButton(mode)
        self.grid.setChecked(True)
        self.trials, self.minutes = (
            text_box("Most trials", "20", 44),
            text_box("Most minutes", "5", 36),
        )
        self._budget = frame(
            row(
                label("up to"),
                self.trials,
                label("trials or"),
                self.minutes,
                label("min"),
                spacing=5,
            )
        )
        self.add = Button("Parameter", "plus", self._add_row, "Vary one more parameter", "flat")
        name = label("Method")
        name.setFixedWidth(50)
        modes_row = row(self.grid, self.search, spacing=3)
        top = row(name, self.method, modes_row, self._budget, self.add, (starter, 1))
        self._layout = column(top, spacing=4, margins=(10, 6))
        self.setLayout(self._layout)
        self.method.activated.connect(self._arrange)
        modes.buttonClicked.connect(self._arrange)
        for box in self.trials, self.minutes:
            box.textEdited.connect(self.edited)
        self._add_row()

    def sweep(self, params: MethodParams) -> Sweep:
        budget = None
        if self.search.isChecked():
            limits = {"trials": self.trials.text(), "minutes": self.minutes.text()}
            if not (limits := {name: text for name, text in limits.items() if text.strip()}):
                raise InputError("A search needs a number of trials or of minutes.")
            budget = Budget.parse(limits)
        ranges = tuple(each.range() for each in self.rows)
        return Sweep(Candidate.of(self.method.currentText(), params), ranges, budget)

    def _add_row(self) -> None:
        self.rows.append(added := RangeRow(self._remove_row))
        added.edited.connect(self.edited)
        self._layout.addWidget(added)
        self._arrange()

    def _remove_row(self, removed: RangeRow) -> None:
        self._discard(removed)
        self._arrange()

    def _discard(self, removed: RangeRow) -> None:
        self.rows.remove(removed)
        removed.hide()
        removed.deleteLater()

    def _arrange(self) -> None:
        searching, paths = self.search.isChecked(), paths_used(self.method.currentText())
        most = min(_MOST_IN_SEARCH if searching else _MOST_IN_GRID, len(paths))
        for extra in self.rows[most:]:
            self._discard(extra)
        for each in self.rows:
            taken = [other.path for other in self.rows]
            unused = [path for path in [*leading_paths(paths), *paths] if path not in taken]
            with QSignalBlocker(each):
                each.offer(paths, unused[0] if unused else paths[0])
            each.show_steps(not searching)
            each.word.setText("Vary" if each is self.rows[0] else "and")
            each.remove.setVisible(len(self.rows) > 1)
        self._budget.setVisible(searching)
        self.add.setVisible(len(self.rows) < most)
        self.edited.emit()
