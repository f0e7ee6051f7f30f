"""One varied parameter: which it is, and its list or range of values."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import get_args

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from kdviewer.features.params import MethodParams
from kdviewer.gui.widgets.basics import STRETCH, Button, combo_box, frame, label, row, tip
from kdviewer.gui.widgets.control import LiveBox
from kdviewer.params.declare import declaration, show_value
from kdviewer.tuning.ranges import Range
from kdviewer.workspace.lab import RangeScale, RangeSettings

_SCALES = get_args(RangeScale)


def usual_range(path: str) -> RangeSettings:
    return typed_range(Range.usual(path))


def typed_range(varied: Range) -> RangeSettings:
    return RangeSettings(
        path=varied.path,
        scale="list" if varied.listed else "log" if varied.log else "linear",
        low=show_value(varied.values[0]),
        high=show_value(varied.values[-1]),
        values=", ".join(f"{v:g}" if type(v) is float else str(v) for v in varied.values),
    )


def parse_range(typed: RangeSettings) -> Range:
    if typed.scale == "list":
        return Range.of(typed.path, typed.values)
    return Range.between(typed.path, typed.low, typed.high, typed.steps, typed.scale == "log")


class RangeRow(QWidget):
    """Reports each edit to `change`, as the new range, or as None if the row is removed."""

    _shown: RangeSettings

    def __init__(self, word: str, change: Callable[[RangeSettings | None, Hashable], None]) -> None:
        super().__init__()
        self._change = change
        self._paths: Sequence[str] = ()
        self.parameter = combo_box("Parameter to vary", (), self._choose_parameter)
        self.parameter.setMinimumWidth(150)
        self.parameter.setMaximumWidth(310)
        kinds = "Log range", "Linear range", "List"
        self.scale = combo_box("Kind of range", kinds, lambda i: self._edit("scale", _SCALES[i]))
        self.low = LiveBox("From", 56, partial(self._edit, "low"))
        self.high = LiveBox("To", 56, partial(self._edit, "high"))
        self.steps = LiveBox("Steps", 40, partial(self._edit, "steps"))
        self.values = LiveBox("Values, separated by commas", 260, partial(self._edit, "values"))
        self.values.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.remove = Button("", "close", lambda: change(None, None), "Do not vary this", "flat")
        self.stepping = frame(row(label("in"), self.steps, label("steps")))
        self._span = frame(row(label("from"), self.low, label("to"), self.high, self.stepping))
        first = label(word)
        first.setFixedWidth(50)
        parts = first, (self.parameter, 99), self.scale, self._span, self.values, self.remove
        self.setLayout(row(*parts, STRETCH))

    def show_range(self, shown: RangeSettings, paths: Sequence[str]) -> None:
        self._shown = shown
        if paths != self._paths:
            self._paths = paths
            self.parameter.clear()
            for index, path in enumerate(paths):
                declared = declaration(MethodParams, path)
                self.parameter.addItem(f"{declared.label}  ({path})")
                self.parameter.setItemData(index, tip(declared.help), Qt.ItemDataRole.ToolTipRole)
        self.parameter.setCurrentIndex(paths.index(shown.path))
        self.scale.setCurrentIndex(_SCALES.index(shown.scale))
        self.scale.setEnabled(not declaration(MethodParams, shown.path).choices)
        for name in "low", "high", "steps", "values":
            getattr(self, name).show_text(getattr(shown, name))
        listed = shown.scale == "list"
        (self._span if listed else self.values).hide()  # First, or the two would widen the window.
        (self.values if listed else self._span).show()

    def _choose_parameter(self, index: int) -> None:
        self._change(usual_range(self._paths[index]).replace(steps=self._shown.steps), None)

    def _edit(self, name: str, value: str, gesture: Hashable = None) -> None:
        self._change(self._shown.replace(**{name: value}), gesture)
