"""One parameter's control, made from its declaration."""

import math
from collections.abc import Callable, Hashable
from typing import Any

from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent
from PyQt6.QtWidgets import QButtonGroup, QFrame, QLineEdit, QSlider, QStyle, QWidget

from kdviewer.features.attributes import KINDS
from kdviewer.gui.store import Store
from kdviewer.gui.theme import theme
from kdviewer.gui.widgets.basics import Button, ComboBox, column, eliding_label, frame, row, tip
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import declaration, show_value

_TICKS = 200
_LEAST_LOG = 0.001  # Where a logarithmic slider starts if its range starts at zero
_SPELLINGS = {
    **{name: kind.label for name, kind in KINDS.items()},
    "dct": "DCT",
    "kmeans": "k-means",
    "cksvd": "CKSVD",
    "rgb": "RGB",
    "bow": "Bag of words",
}


def make_control(store: Store, path: str) -> "Control":
    declared = declaration(AppSettings, path)
    if declared.text:
        return TextControl(store, path)
    return _Choice(store, path) if declared.choices else NumberControl(store, path)


class Control(QFrame):
    """A name, an editor, and a reset that shows while the value differs from the default."""

    def __init__(self, store: Store, path: str) -> None:
        super().__init__()
        self.path, self.declared, self._store = path, declaration(AppSettings, path), store
        self.setObjectName("control")
        self.setToolTip(tip(f"{self.declared.help} (--{path})"))
        self._name = eliding_label(self.declared.label)
        default = self.declared.default
        self.reset = Button(
            icon="restore",
            action=lambda: self._set(default),
            help=f"Reset {self.declared.label} to {show_value(default)}",
            role="flat",
        )
        policy = self.reset.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.reset.setSizePolicy(policy)

    @property
    def value(self) -> Any:
        return self._store.state.settings.get(self.path)

    def refresh(self) -> None:
        self.reset.setVisible(self.value != self.declared.default)

    def _set(self, value: Any, gesture: Hashable = None) -> None:
        self._store.set({self.path: value}, gesture)
        self.refresh()

    def _arrange(self, beside: QWidget | None, *below: Any) -> None:
        top = row((self._name, 1), self.reset, spacing=4)
        if beside:
            top.addWidget(beside)
        self.setLayout(column(top, *below, spacing=2, margins=(6, 3)))
        for editor in self.findChildren(QWidget):
            if editor.focusPolicy() != Qt.FocusPolicy.NoFocus and not editor.accessibleName():
                editor.setAccessibleName(self.declared.label)


class _Choice(Control):
    """Buttons for a few short choices, and a list for more."""

    def __init__(self, store: Store, path: str) -> None:
        super().__init__(store, path)
        choices = self.declared.choices
        names = [_SPELLINGS.get(choice, show_value(choice).capitalize()) for choice in choices]
        self.buttons, self.list = QButtonGroup(self), ComboBox(self)
        self.list.addItems(names)
        self.list.activated.connect(self._choose)
        self.buttons.idClicked.connect(self._choose)
        if len("".join(names)) + 3 * len(names) > 36:
            self._arrange(None, self.list)
            return
        self.list.hide()
        buttons = [Button(name, role="segment") for name in names]
        for index, button in enumerate(buttons):
            self.buttons.addButton(button, index)
        segments = frame(row(*buttons, spacing=3))
        if self.declared.kind is bool:
            segments.setFixedWidth(theme().size(76))
            self._arrange(segments)
        else:
            self._arrange(None, segments)

    def refresh(self) -> None:
        super().refresh()
        index = self.declared.choices.index(self.value)
        self.list.setCurrentIndex(index)
        if button := self.buttons.button(index):
            button.setChecked(True)

    def _choose(self, index: int) -> None:
        self._set(self.declared.choices[index])


class Slider(QSlider):
    """Jumps to where it is pressed. It ignores the wheel until it has the focus."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.gesture = object()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.gesture = object()
        half = 7  # Of the handle's width
        place = round(event.position().x()) - half
        span = self.minimum(), self.maximum()
        here = QStyle.sliderPositionFromValue(*span, self.value(), self.width() - 2 * half)
        if abs(place - here) > half:
            self.setValue(QStyle.sliderValueFromPosition(*span, place, self.width() - 2 * half))
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def show_tick(self, tick: int) -> None:
        if not self.isSliderDown():
            self.blockSignals(True)
            self.setValue(tick)
            self.blockSignals(False)


class TextBox(QLineEdit):
    def __init__(self, name: str, width: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedWidth(width)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)

    def show_text(self, text: str) -> None:
        """Follow the store, without disturbing the cursor or text that is yet to be entered."""
        if not self.isModified() and text != self.text():
            self.setText(text)

    def event(self, event: QEvent | None) -> bool:
        # Unless the box holds text that is yet to be entered, Undo and Redo go to the window.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            keys = QKeySequence.StandardKey
            if not self.isModified() and (event.matches(keys.Undo) or event.matches(keys.Redo)):
                return False
        return super().event(event)


class LiveBox(TextBox):
    """Passes on each keystroke, with a gesture that lasts until Enter or until the focus leaves."""

    def __init__(self, name: str, width: int, edit: Callable[[str, Hashable], None]) -> None:
        super().__init__(name, width)
        self._edit, self._gesture = edit, object()
        self.textEdited.connect(self._typed)
        self.editingFinished.connect(self._end_gesture)

    def _typed(self, text: str) -> None:
        self.setModified(False)
        self._edit(text, self._gesture)

    def _end_gesture(self) -> None:
        self._gesture = object()


class TextControl(Control):
    """A box to type the value in."""

    def __init__(self, store: Store, path: str, *below: QWidget) -> None:
        super().__init__(store, path)
        self.box = TextBox(self.declared.label, theme().size(62))
        self.box.editingFinished.connect(self._typed)
        self._arrange(self.box, *below)

    def refresh(self) -> None:
        super().refresh()
        self.box.show_text(show_value(self.value))

    def _typed(self) -> None:
        if self.box.isModified():
            self.box.setModified(False)
            self._set(self.declared.read(self.box.text()))


class NumberControl(TextControl):
    """A slider, and a box that takes any exact value in the parameter's range."""

    def __init__(self, store: Store, path: str) -> None:
        super().__init__(store, path, slider := Slider())
        self.slider = slider
        self.slider.valueChanged.connect(self._slid)
        self.adapt(None, None)

    def adapt(self, end: float | None, auto: float | None) -> None:
        """Let a page set where the slider ends, and which value auto stands for."""
        declared = self.declared
        self._auto = auto or declared.usual
        self._low = max(declared.low, _LEAST_LOG) if declared.log else declared.low
        self._high = end or declared.slider_high or declared.high
        whole_steps = declared.kind is int and not declared.log
        self.slider.blockSignals(True)
        self.slider.setMaximum(int(self._high - self._low) if whole_steps else _TICKS)
        self.slider.blockSignals(False)

    def refresh(self) -> None:
        super().refresh()
        # Neighbouring ticks can round to one value; snapping back would trap the arrow keys.
        if self.value != self._value_at(self.slider.value()):
            number = self._auto if isinstance(self.value, str) else self.value
            self.slider.show_tick(self._tick_of(min(max(number, self._low), self._high)))

    def _tick_of(self, value: float) -> int:
        warp = math.log if self.declared.log else float
        share = (warp(value) - warp(self._low)) / (warp(self._high) - warp(self._low) or 1)
        return round(share * self.slider.maximum())

    def _value_at(self, tick: int) -> float:
        share = tick / (self.slider.maximum() or 1)
        if self.declared.log:
            value = float(f"{self._low * (self._high / self._low) ** share:.2g}")
        else:
            value = round(self._low + share * (self._high - self._low), 4)
        value = self._high if share == 1 else min(max(value, self._low), self._high)
        return round(value) if self.declared.kind is int else value

    def _slid(self, tick: int) -> None:
        self._set(self._value_at(tick), self.slider.gesture)
