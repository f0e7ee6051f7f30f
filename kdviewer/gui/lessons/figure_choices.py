"""The table in which a step's figures are shown, lit and hidden by clicking."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QGridLayout, QWidget

from kdviewer.gui.widgets.basics import Button, eliding_label, label
from kdviewer.workspace.lessons.steps import MOST_SHOWN, Step

_COLUMNS = {  # Icon and help
    "Show": ("eye-outline", f"Show this figure. A step shows up to {MOST_SHOWN}."),
    "Light": ("lightbulb-outline", "Draw the eye to this figure"),
    "Hide": ("eye-off-outline", "Cover this figure while the question is asked"),
}


class FigureChoices(QWidget):
    chosen = pyqtSignal(Step)

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[tuple[str, str], Button] = {}
        self._names: Mapping[str, str] = {}
        self._step: Step | None = None
        self._asking = False
        self._table = QGridLayout(self)
        self._table.setContentsMargins(0, 0, 0, 0)
        self._table.setSpacing(1)
        self._table.setColumnStretch(0, 1)

    def show_step(self, step: Step, asking: bool, names: Mapping[str, str]) -> None:
        """`names` are those of the figures on the page of the question, or else of the answer."""
        self._step, self._asking = step, asking
        if names != self._names:
            self._build(names)
        shot = (step.asked_on or step.shot) if asking else step.shot
        chosen = {"Show": shot.show, "Light": (step.focus,), "Hide": step.hide}
        for (column, key), button in self.buttons.items():
            button.setChecked(key in chosen[column] and (column != "Hide" or asking))
            button.setEnabled({"Show": True, "Light": not asking, "Hide": asking}[column])

    def _build(self, names: Mapping[str, str]) -> None:
        self._names, self.buttons = names, {}
        while item := self._table.takeAt(0):
            item.widget().hide()
            item.widget().deleteLater()
        for place, column in enumerate(["Figure", *_COLUMNS] if names else ()):
            self._table.addWidget(label(column, "hint"), 0, place)
        for line, (key, name) in enumerate(names.items(), 1):
            self._table.addWidget(eliding_label(name, "small"), line, 0)
            for place, (column, (icon, help)) in enumerate(_COLUMNS.items(), 1):
                button = Button("", icon, partial(self._toggle, column, key), help, "toggle")
                button.setAccessibleName(f"{column} {name}")
                self.buttons[column, key] = button
                self._table.addWidget(button, line, place)

    def _toggle(self, column: str, key: str) -> None:
        step = self._step
        assert step is not None
        if column == "Light":
            step = replace(step, focus=key * (key != step.focus))
        elif column == "Hide":
            step = replace(step, hide=_toggled(step.hide, key))
        else:
            shot = (step.asked_on or step.shot) if self._asking else step.shot
            shot = replace(shot, show=_toggled(shot.show, key)[-MOST_SHOWN:], enlarged="")
            step = replace(step, asked_on=shot) if self._asking else replace(step, shot=shot)
        self.chosen.emit(step)


def _toggled(keys: tuple[str, ...], key: str) -> tuple[str, ...]:
    return tuple(other for other in keys if other != key) if key in keys else (*keys, key)
