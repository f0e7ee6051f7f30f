"""The one place where the state changes, with undo."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, Generic, TypeVar

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QUndoCommand, QUndoStack

from kdviewer.errors import InputError
from kdviewer.pages.settings import DEFAULTS, AppSettings, paper_values
from kdviewer.params.declare import declaration
from kdviewer.params.image import READING_PATHS
from kdviewer.workspace.state import State

Value = TypeVar("Value")

_UNDO_LIMIT = 500


class Store(QObject):
    changed = pyqtSignal()
    refused = pyqtSignal(str)

    def __init__(self, state: State, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = state
        self.history = QUndoStack(self)
        self.history.setUndoLimit(_UNDO_LIMIT)

    def set(self, changes: Mapping[str, Any], gesture: Hashable = None, text: str = "") -> None:
        """Change parameters. Changes with the same `gesture`, such as a drag, undo as one."""
        try:
            for path, value in changes.items():
                declared = declaration(AppSettings, path)
                declared.check(value, declared.label)
                text = text or declared.label
            self.push(self.state.with_values(changes), text, gesture)
        except InputError as error:
            self.refused.emit(str(error))

    def set_lab(self, text: str, gesture: Hashable = None, **changes: Any) -> None:
        self.push(replace(self.state, lab=self.state.lab.replace(**changes)), text, gesture)

    def use_paper_values(self) -> None:
        self.set(paper_values(), text="Paper values")

    def use_defaults(self) -> None:
        reading = {path: self.state.settings.get(path) for path in READING_PATHS}
        self.push(self.state.with_inputs(settings=DEFAULTS.updated(reading)), "Reset all")

    def push(self, state: State, text: str, gesture: Hashable = None) -> None:
        if state != self.state:
            self.history.push(Change(self.enter, (self.state, state), text, gesture))

    def show_page(self, page: str) -> None:
        """Going to a page is not undone, but an undo returns to the page of its change."""
        self.enter(replace(self.state, page=page))

    def enter(self, state: State) -> None:
        if state != self.state:
            self.state = state
            self.changed.emit()


class Change(QUndoCommand, Generic[Value]):
    """A move between two values. Those of one `gesture` merge, if they have the same `enter`."""

    def __init__(
        self,
        enter: Callable[[Value], None],
        ends: tuple[Value, Value],
        text: str,
        gesture: Hashable,
    ) -> None:
        super().__init__(text)
        self._enter, (self._before, self._after), self._gesture = enter, ends, gesture

    def redo(self) -> None:
        self._enter(self._after)

    def undo(self) -> None:
        self._enter(self._before)

    def id(self) -> int:
        return -1 if self._gesture is None else 1

    def mergeWith(self, other: QUndoCommand | None) -> bool:
        assert isinstance(other, Change)
        if (other._enter, other._gesture) != (self._enter, self._gesture):
            return False
        self._after = other._after
        self.setObsolete(self._after == self._before)
        return True
