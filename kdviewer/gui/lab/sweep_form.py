"""The choices that make a sweep or a search."""

from collections.abc import Hashable
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QFrame, QWidget

from kdviewer.errors import InputError
from kdviewer.features.methods import METHODS, paths_used
from kdviewer.gui.lab.range_row import RangeRow, parse_range, usual_range
from kdviewer.gui.lab.settings_panel import leading_paths
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import Button, column, combo_box, frame, label, row
from kdviewer.gui.widgets.control import LiveBox
from kdviewer.params.tuning import Budget
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Candidate
from kdviewer.workspace.lab import RangeSettings, SweepSettings

_MOST_IN_GRID, _MOST_IN_SEARCH = 2, 4
_UNCHOSEN = RangeSettings(path="")  # `_fitted` chooses its parameter.


class SweepForm(QFrame):
    def __init__(self, store: Store, starter: QWidget) -> None:
        super().__init__()
        self.setObjectName("card")
        self._store = store
        self.method = combo_box("Method", METHODS, lambda i: self._edit("method", [*METHODS][i]))
        self.grid = self._mode("Grid", False, "Try every value of one or two parameters")
        self.search = self._mode("Search", True, "Let good trials guide the next")
        self.trials = LiveBox("Most trials", 44, partial(self._edit, "trials"))
        self.minutes = LiveBox("Most minutes", 36, partial(self._edit, "minutes"))
        limits = label("up to"), self.trials, label("trials or"), self.minutes, label("min")
        self._budget = frame(row(*limits, spacing=5))
        self.add = Button("Parameter", "plus", self._add_range, "Vary one more parameter", "flat")
        self.rows = [
            RangeRow("and" if index else "Vary", partial(self._change_range, index))
            for index in range(_MOST_IN_SEARCH)
        ]
        name = label("Method")
        name.setFixedWidth(50)
        modes_row = row(self.grid, self.search, spacing=3)
        top = row(name, self.method, modes_row, self._budget, self.add, (starter, 1))
        self.setLayout(column(top, *self.rows, spacing=4, margins=(10, 6)))
        self.refresh()

    @property
    def settings(self) -> SweepSettings:
        return _fitted(self._store.state.lab.sweep)

    def sweep(self) -> Sweep:
        """Raises `InputError` if what is typed makes no sweep."""
        settings, budget = self.settings, None
        if settings.search:
            limits = {"trials": settings.trials, "minutes": settings.minutes}
            if not (limits := {name: text for name, text in limits.items() if text.strip()}):
                raise InputError("A search needs a number of trials or of minutes.")
            budget = Budget.parse(limits)
        base = Candidate.of(settings.method, self._store.state.settings)
        return Sweep(base, tuple(map(parse_range, settings.ranges)), budget)

    def refresh(self) -> None:
        settings = self.settings
        ranges, paths = settings.ranges, paths_used(settings.method)
        self.method.setCurrentText(settings.method)
        (self.search if settings.search else self.grid).setChecked(True)
        self.trials.show_text(settings.trials)
        self.minutes.show_text(settings.minutes)
        self._budget.setVisible(settings.search)
        self.add.setVisible(len(ranges) < _most_ranges(settings))
        for each, shown in zip(self.rows, ranges, strict=False):
            each.show_range(shown, paths)
            each.stepping.setVisible(not settings.search)
            each.remove.setVisible(len(ranges) > 1)
        for index, each in enumerate(self.rows):
            each.setVisible(index < len(ranges))

    def _mode(self, text: str, search: bool, help: str) -> Button:
        button = Button(text, "", partial(self._edit, "search", search), help, "chip-button")
        button.setAutoExclusive(True)
        return button

    def _edit(self, name: str, value: Any, gesture: Hashable = None) -> None:
        if (edited := _fitted(self.settings.replace(**{name: value}))) != self.settings:
            self._store.set_lab("Sweep settings", gesture, sweep=edited)

    def _add_range(self) -> None:
        self._edit("ranges", (*self.settings.ranges, _UNCHOSEN))

    def _change_range(self, index: int, changed: RangeSettings | None, gesture: Hashable) -> None:
        ranges = list(self.settings.ranges)
        ranges[index : index + 1] = [changed] if changed else []
        self._edit("ranges", tuple(ranges), gesture)


def _most_ranges(settings: SweepSettings) -> int:
    most = _MOST_IN_SEARCH if settings.search else _MOST_IN_GRID
    return min(most, len(paths_used(settings.method)))


def _fitted(settings: SweepSettings) -> SweepSettings:
    """The settings, with an unused parameter in place of each one that the method lacks."""
    if settings.method not in METHODS:
        settings = settings.replace(method=SweepSettings().method)
    paths = paths_used(settings.method)
    ranges = settings.ranges[: _most_ranges(settings)] or (_UNCHOSEN,)
    taken = {each.path for each in ranges}
    unused = (path for path in dict.fromkeys([*leading_paths(paths), *paths]) if path not in taken)
    fitted = [each if each.path in paths else usual_range(next(unused)) for each in ranges]
    return settings.replace(ranges=tuple(fitted))
