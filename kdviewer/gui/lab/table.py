"""A read-only table of plain text that sorts by value."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QHeaderView, QTableView

from kdviewer.gui.theme import look, theme
from kdviewer.gui.widgets.basics import tip

_Role = Qt.ItemDataRole
_NARROWEST = 100  # For a column of long text, before the table scrolls instead


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None  # A number sorts by this, and is aligned to the right.
    color: str = ""  # Also makes it bold
    help: str = ""


@dataclass(frozen=True)
class Row:
    key: Any
    cells: Sequence[Cell]


def number_cell(value: float, format: str = "{:,}") -> Cell:
    return Cell(format.format(value), value)


class _Model(QAbstractTableModel):
    headers: Sequence[Cell] = ()
    rows: Sequence[Row] = ()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal and section < len(self.headers)
        return _shown(self.headers[section], role) if across else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        return _shown(self.rows[index.row()].cells[index.column()], role)


class Table(QTableView):
    chosen = pyqtSignal()

    def __init__(self, name: str, when_empty: str = "") -> None:
        super().__init__()
        self._when_empty = when_empty
        self._model = _Model(self)
        self._given: tuple[Sequence[Cell], Sequence[Row]] = (), ()
        self._order: tuple[str, bool] | None = None  # A column's title, and whether it descends
        self._filling = False
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setObjectName("table")
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.header, numbers = QHeaderView(Qt.Orientation.Horizontal), self.verticalHeader()
        self.setHorizontalHeader(self.header)
        self.header.setSectionsClickable(True)
        self.header.setResizeContentsPrecision(30)
        self.header.sectionClicked.connect(self._sort_by)
        numbers.hide()
        numbers.setDefaultSectionSize(24)
        look().changed.connect(self._fit)

    @property
    def rows(self) -> Sequence[Row]:
        """In the order shown."""
        return self._model.rows

    @property
    def key(self) -> Any:
        selected = self.selectedIndexes()
        return self.rows[selected[0].row()].key if selected else None

    def show_rows(self, headers: Sequence[Cell], rows: Sequence[Row], key: Hashable = None) -> None:
        if (headers, rows) != self._given or key != self.key:
            self._given = headers, rows
            self._fill(key)

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if not self._filling:
            self.chosen.emit()

    def paintEvent(self, event: Any) -> None:
        super().paintEvent(event)
        if not self.rows and (viewport := self.viewport()):
            with QPainter(viewport) as painter:
                painter.setPen(theme().color("muted"))
                painter.drawText(viewport.rect(), Qt.AlignmentFlag.AlignCenter, self._when_empty)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit()

    def _sort_by(self, column: int) -> None:
        header = self._given[0][column]
        first = header.text, header.value is not None  # Numbers start with the largest.
        self._order = (header.text, not first[1]) if self._order == first else first
        self._fill(self.key)

    def _fill(self, key: Hashable) -> None:
        headers, rows = list(self._given[0]), list(self._given[1])
        for column, header in enumerate(headers):
            if self._order and header.text == self._order[0]:
                descending = self._order[1]
                rows.sort(key=lambda row: _rank(row.cells[column]), reverse=descending)
                rows.sort(key=lambda row: not row.cells[column].text)  # Blanks come last.
                title = f"{header.text} {'↓' if descending else '↑'}"
                headers[column] = Cell(title, header.value, help=header.help)
        self._filling = True
        model = self._model
        same_shape = (len(headers), len(rows)) == (len(model.headers), len(model.rows))
        if same_shape:  # A reset would lose the press of a click in progress.
            model.headers, model.rows = headers, rows
            model.layoutChanged.emit()
        else:
            model.beginResetModel()
            model.headers, model.rows = headers, rows
            model.endResetModel()
        if key != self.key:
            self.clearSelection()
            for place in (place for place, row in enumerate(rows) if row.key == key):
                self.selectRow(place)
        self._filling = False
        self._fit()

    def _fit(self) -> None:
        """Columns as wide as their text, and any spare room shared among them."""
        self.resizeColumnsToContents()
        widths = [self.columnWidth(column) for column in range(len(self._model.headers))]
        spare = self.header.width() - sum(widths)
        for column, width in enumerate(widths):
            if spare >= 0:
                self.setColumnWidth(column, width + spare // len(widths))
            elif column == widths.index(max(widths)) and width + spare >= _NARROWEST:
                self.setColumnWidth(column, width + spare)


def _rank(cell: Cell) -> tuple[float, str]:
    return float("-inf") if cell.value is None else cell.value, cell.text.casefold()


def _shown(cell: Cell, role: int) -> Any:
    match role:
        case _Role.DisplayRole:
            return cell.text
        case _Role.ToolTipRole if cell.help or cell.text:
            return tip(cell.help or cell.text)
        case _Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignLeft if cell.value is None else Qt.AlignmentFlag.AlignRight
            return side | Qt.AlignmentFlag.AlignVCenter
        case _Role.ForegroundRole if cell.color:
            return theme().color(cell.color)
        case _Role.FontRole if cell.color:
            return theme().font(12, bold=True)
    return None
